"""Times flushproof as whole processes, compiling included, and prints Markdown tables.

Each time is the median of several runs, and each memory figure their peak. The exit status is 1 if
a verdict is wrong or differs from Spin's, and 2 for bad usage. A missed target is only printed.

sections:
  spin        beside Spin, on each case of bench/promela/cases.tsv
  targets     whether the targets for speed are met; those beside Spin need that section too
  checks      each line of bench/cases; those that name TREE are left out without LINUX_TREE
  reviews     each edit of --edits as a patch to its tree; left out without --edits
  growth      time and memory as CPUs are added, until a check reaches --seconds
  random      random runs per second
  bugs        the time to find and minimise each bug of the main protocols, with both engines
  known-bugs  CPU seconds to find each known bug, and to prove its fix
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import beside
import reviews
import sections
import spin
from timing import Failure, Flushproof, table

TITLES = {
    "spin": "Beside Spin",
    "targets": "Targets",
    "checks": "Single checks",
    "reviews": "Reviews",
    "growth": "Growth with CPUs",
    "random": "Random runs",
    "bugs": "Finding bugs",
    "known-bugs": "Known bugs, in CPU seconds",
}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text}: expected a whole number above 0")
    return int(text)


def section_names(text: str) -> list[str]:
    if unknown := [name for name in text.split(",") if name not in TITLES]:
        raise argparse.ArgumentTypeError(f"{unknown[0]}: expected one of {', '.join(TITLES)}")
    return text.split(",")


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text}: {error}") from None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", usage="%(prog)s [LINUX_TREE...] [OPTIONS]", description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("folders", nargs="*", type=Path, metavar="FOLDER",
        help="Linux trees: the first is TREE. Also other models for Spin, with `run` and `cases.tsv`")
    add("--edits", type=Path, metavar="FILE.toml", help="edits to review: see bench/reviews.py")
    add("--only", type=section_names, action="extend", metavar="SECTION,...", help="default: all")
    add("--cases", type=pattern, default="", metavar="REGEX", help="only the rows whose first column matches")
    add("--repeats", type=positive, default=3, metavar="N", help="default 3")
    add("--seconds", type=positive, default=60, metavar="N", help="for a check outside spin and targets; default 60")
    add("--jobs", type=positive, metavar="N", help="passed to flushproof")
    add("--strategy", metavar="NAME", help="passed to its exhaustive engine")
    add("--program", type=Path, metavar="FILE", help="time this one, in place of building build/flushproof")
    add("--beside", type=Path, metavar="FILE", help="run each check with this build too, and compare the two")
    options = parser.parse_intermixed_args()

    options.baselines = sections.ROOT / "bench/promela"
    options.trees = []
    for folder in options.folders:
        if (folder / "cases.tsv").is_file():
            options.baselines = folder
        elif (folder / "arch").is_dir():
            options.trees.append(folder.resolve())
        else:
            parser.error(f"{folder}: expected a Linux tree, or a folder with cases.tsv")
    options.tree = options.trees[0] if options.trees else None
    if "reviews" in (options.only or []) and not (options.edits and options.trees):
        parser.error("--only reviews needs --edits and a Linux tree")
    options.only = [name for name in TITLES
                    if name in (options.only or TITLES) and (name != "reviews" or options.edits)]
    return options


def prepare(options: argparse.Namespace) -> Flushproof:
    if "spin" in options.only and not shutil.which("spin"):
        subprocess.run([sections.ROOT / "scripts/setup", "spin"], check=True)
    if not options.program:
        subprocess.run([sections.ROOT / "scripts/build", "flushproof"], check=True)
    program = (options.program or sections.ROOT / "build/flushproof").resolve()
    return Flushproof(program, options.repeats, options.seconds, options.jobs, options.strategy,
                      options.beside and options.beside.resolve())


def describe_machine(options: argparse.Namespace) -> None:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    print(f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}, "
          f"with a load of {os.getloadavg()[0]:.1f} at the start. Runs of each command: {options.repeats}.")


def measure(options: argparse.Namespace) -> None:
    flushproof = prepare(options)
    comparisons: list[spin.Comparison] = []
    has_titles = len(options.only) > 1
    if has_titles:
        describe_machine(options)
    for name in options.only:
        if has_titles:
            print(f"\n## {TITLES[name]}\n")
        if name == "spin":
            comparisons = spin.compare(flushproof, options.baselines, options.cases)
        elif name == "targets":
            table("Target", "Measured", "Result")
            if comparisons:
                spin.judge_comparisons(comparisons, [case["name"] for case in spin.read_cases(options.baselines)])
            spin.judge_proofs(flushproof, options.cases, options.tree)
        elif name == "reviews":
            reviews.run(flushproof.program, options.edits, options.trees, options.cases)
        elif name == "checks":
            sections.checks(flushproof, options.cases, options.tree)
        else:
            run = {"growth": sections.growth, "random": sections.random_runs,
                   "bugs": sections.bugs, "known-bugs": sections.known_bugs}[name]
            run(flushproof, options.cases)
    if options.beside:
        print(f"\n## Beside {options.beside}\n")
        beside.report(flushproof)
    if differing := [both.name for both in comparisons if not both.agrees]:
        raise Failure(f"no verdict in common with Spin: {', '.join(differing)}")


def main() -> int:
    try:
        measure(parse_options())
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
