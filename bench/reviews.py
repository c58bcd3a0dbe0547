"""The time of a review, on each edit of a TOML file.

An [[edit]] has a `name`, an `arch` and what to `expect`: breaks, harmless or not-ok. It may have
`options`, and `linux`: the version of its tree, if that is not the first. Each of its [[edit.change]]
replaces the first `old` of a `file`, past the text `after` if there is one, with `new`.
"""

import difflib
import re
import shlex
import statistics
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from timing import COST_COLUMNS, Failure, row, table, time_process

JUDGEMENTS = {
    "breaks": {"new-violation"},
    "harmless": {"nothing-new"},
    "not-ok": {"new-violation", "undecided", "not-checked"},
}


def version_of(tree: Path) -> str:
    makefile = (tree / "Makefile").read_text(encoding="utf-8")
    return ".".join(re.findall(r"^(?:VERSION|PATCHLEVEL) = (\d+)", makefile, re.MULTILINE))


def patch_for(changes: list[dict[str, Any]], tree: Path) -> str:
    before = {each["file"]: (tree / each["file"]).read_text(encoding="utf-8") for each in changes}
    after = dict(before)
    for each in changes:
        text = after[each["file"]]
        start = text.find(each.get("after", ""))
        if start < 0 or each["old"] not in text[start:]:
            raise Failure(f"{tree / each['file']} has no {each['old']!r}")
        after[each["file"]] = text[:start] + text[start:].replace(each["old"], each["new"], 1)
    return "".join(line for name, text in before.items() for line in difflib.unified_diff(
        text.splitlines(True), after[name].splitlines(True), f"a/{name}", f"b/{name}"))


def run(program: Path, edits: Path, trees: list[Path], wanted: re.Pattern[str]) -> None:
    by_version = {version_of(tree): tree for tree in trees}
    table("Edit", "Linux", "Architecture", "Judgement", *COST_COLUMNS)
    walls = []
    for edit in tomllib.loads(edits.read_text(encoding="utf-8"))["edit"]:
        version = edit.get("linux", version_of(trees[0]))
        if not wanted.search(edit["name"]) or version not in by_version:
            row(f"`{edit['name']}`", version, edit["arch"], "not run", "", "", "")
            continue
        with tempfile.TemporaryDirectory() as folder:
            patch = Path(folder) / "edit.diff"
            patch.write_text(patch_for(edit["change"], by_version[version]), encoding="utf-8")
            timing = time_process([str(program), "review", "--json", "--tree", str(by_version[version]),
                                   "--patch", str(patch), "--arch", edit["arch"],
                                   *shlex.split(edit.get("options", ""))])
        judgement = timing.result["judgement"]
        if judgement not in JUDGEMENTS[edit["expect"]]:
            raise Failure(f"{edit['name']}: {judgement}, but it is listed as {edit['expect']}")
        row(f"`{edit['name']}`", version, edit["arch"], judgement, *timing.cells())
        walls.append(timing.wall)
    if walls:
        print(f"\nOf {len(walls)}, the median took {statistics.median(walls):.0f} s, and the longest {max(walls):.0f} s.")
