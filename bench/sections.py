"""The tables that need nothing but flushproof."""

import csv
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from timing import COST_COLUMNS, Failure, Flushproof, Timing, row, table

ROOT = Path(__file__).resolve().parent.parent
MOST_CPUS = 16
# Each holds, from so many CPUs on.
CORRECT = {
    "riscv-icache --memory sc": 2,
    "riscv-icache --memory weak --variant fenced": 2,
    "x86-shootdown --memory sc": 2,
    "riscv-gup --memory sc": 2,
    "arm64-asid --memory sc": 1,
}


def matching(commands: Iterable[str], wanted: re.Pattern[str]) -> list[str]:
    return [command for command in commands if wanted.search(command)]


def rows_of(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def expected_rows() -> Iterator[tuple[str, dict[str, str]]]:
    """Each row of each main protocol's table, with the protocol."""
    for path in sorted(ROOT.glob("protocols/*/expected.tsv")):
        for each in rows_of(path):
            yield path.parent.name, each


def require(verdicts: tuple[str, ...], run: Timing, command: str) -> Timing:
    if run.verdict not in verdicts and run.result["verdict"] not in verdicts:
        raise Failure(f"{command}: {run.verdict}, expected {' or '.join(verdicts)}")
    return run


def checks(flushproof: Flushproof, wanted: re.Pattern[str], tree: Path | None) -> None:
    table("`flushproof ...`", "Verdict", "Strategy", "States:", *COST_COLUMNS)
    for command in matching((ROOT / "bench/cases").read_text().splitlines(), wanted):
        words = shlex.split(command)[1:]
        if "TREE" in words and not tree:
            continue
        run = flushproof.check([str(tree) if word == "TREE" else word for word in words])
        row(f"`{command}`", run.verdict, run.stat("strategy"), run.stat("states"), *run.cells())


def growth(flushproof: Flushproof, wanted: re.Pattern[str]) -> None:
    table("`check ...`", "CPUs:", "Verdict", "Strategy", "States:", *COST_COLUMNS)
    for command in matching(CORRECT, wanted):
        for cpus in range(CORRECT[command], MOST_CPUS + 1):
            run = flushproof.check([*command.split(), "--cpus", str(cpus)])
            verdict = f"stopped by `{run.result['stopped_by']}`" if run.result["stopped_by"] else run.verdict
            row(f"`{command}`" if cpus == CORRECT[command] else "", cpus, verdict, run.stat("strategy"),
                "" if run.is_cut_short else run.stat("states"), *run.cells())
            if run.verdict != "holds":
                break


def random_runs(flushproof: Flushproof, wanted: re.Pattern[str]) -> None:
    table("`check ... --engine random`", "Runs:", *COST_COLUMNS, "Runs per second:", "Per CPU second:")
    for command in matching(CORRECT, wanted):
        run = flushproof.check([*command.split(), "--engine", "random"])
        runs = require(("not-found", "inconclusive"), run, command).result["stats"]["runs"]
        row(f"`{command}`", f"{runs:,}", *run.cells(), f"{runs / run.wall:,.0f}", f"{runs / run.cpu:,.0f}")


def bugs(flushproof: Flushproof, wanted: re.Pattern[str]) -> None:
    """The violations that the main protocols' tables expect."""
    table("`check ...`", "Violation", "Exhaustive: wall s:", "CPU s:", "Steps:",
          "Random: wall s:", "CPU s:", "Steps:", "In run:")
    for protocol, each in expected_rows():
        command = f"{protocol} {each['options']}".strip()
        is_bug = each["verdict"].startswith("violated") and "--engine" not in command
        if not is_bug or not wanted.search(command):
            continue
        searched = require((each["verdict"], "inconclusive"), flushproof.check(shlex.split(command)), command)
        sampled = flushproof.check([*shlex.split(command), "--engine", "random"])
        cells = [cell for run in (searched, sampled)
                 for cell in (*run.cells()[:2], len(run.result["trace"]) or "not found")]
        row(f"`{command}`", searched.verdict.partition(":")[2], *cells,
            sampled.stat("runs") if sampled.result["trace"] else "")
    print("\nEach time covers compiling, finding, minimising, and finding what the bug depends on.")


def known_bugs(flushproof: Flushproof, wanted: re.Pattern[str]) -> None:
    """In CPU seconds."""
    table("Bug", "To find it:", "To prove the fix:")
    for name in matching(sorted(each["name"] for each in rows_of(ROOT / "protocols/known-bugs/index.tsv")), wanted):
        broken = require(("violated",), flushproof.check([name, "--variant", "broken"]), name)
        fixed = require(("holds",), flushproof.check([name]), name)
        row(f"`{name}`", f"{broken.cpu:.2f}", f"{fixed.cpu:.2f}")
