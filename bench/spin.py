"""flushproof beside Spin, and the targets for its speed."""

import csv
import re
import shlex
import statistics
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path

from timing import Failure, Flushproof, Timing, row, summarise, table, time_process

# The limit that the baselines give Spin.
SPIN_SECONDS = 90
# Each must hold within so many seconds and MiB.
PROOFS = [
    ("riscv-icache --memory sc --cpus 6", 60, 4096),
    ("riscv-icache --memory sc --cpus 4 --tree TREE", 10, None),
    ("riscv-icache --variant fenced --cpus 5", 60, 4096),
    ("x86-shootdown --cpus 8", 60, 4096),
    ("x86-pcid --cpus 3", 60, 4096),
    ("arm64-asid --memory sc --cpus 3 -D MMS=5", 600, None),
]
# The same for these, but a violation will do too.
VERDICTS = [
    *((protocol, 5, 4096)
      for protocol in ("arm64-asid", "riscv-gup", "riscv-icache", "riscv-tlb", "x86-pcid", "x86-shootdown")),
    *((f"linux --arch {arch} --tree TREE", 300, 4096) for arch in ("riscv", "x86", "arm64")),
]


@dataclass(frozen=True)
class Comparison:
    name: str
    spin: Timing
    ours: Timing

    @property
    def agrees(self) -> bool:
        return self.spin.verdict == self.ours.verdict and not self.ours.is_cut_short

    @property
    def speedup(self) -> float:
        return self.spin.wall / self.ours.wall

    @property
    def cpu_speedup(self) -> float:
        return self.spin.cpu / self.ours.cpu


def read_cases(baselines: Path) -> list[dict[str, str]]:
    with open(baselines / "cases.tsv", encoding="utf-8-sig") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    columns = ("name", "check_arguments", "run_arguments")
    if not cases or not all(case.get(column) for case in cases for column in columns):
        raise Failure(f"{baselines / 'cases.tsv'}: expected rows of {', '.join(columns)}")
    return cases


def start_up_seconds(runner: Path) -> float:
    """What the script that runs Spin takes for itself, which is none of Spin's time."""

    def once() -> float:
        began = time.perf_counter()
        subprocess.run([runner, "--help"], stdout=subprocess.DEVNULL, check=False)
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(3))


def time_spin(runner: Path, arguments: str, start_up: float) -> Timing:
    run = time_process([str(runner), *shlex.split(arguments)])
    cpu = run.result["build_seconds"] + run.result["search_seconds"]
    # Its steps run in turn on one core, so they can't have taken less than their CPU time.
    return replace(run, wall=max(run.wall - start_up, cpu), cpu=cpu, mib=run.result["peak_mib"])


def compare(flushproof: Flushproof, baselines: Path, wanted: re.Pattern[str]) -> list[Comparison]:
    cases = [case for case in read_cases(baselines) if wanted.search(case["name"])]
    if not cases:
        raise Failure(f"--cases {wanted.pattern}: no case has such a name")
    runner = baselines.resolve() / "run"
    start_up = start_up_seconds(runner)
    table("Case", "Verdict", "Strategy", "Spin wall s:", "CPU s:", "MiB:",
          "flushproof wall s:", "CPU s:", "MiB:", "Times faster:", "By CPU:")
    comparisons = []
    for case in cases:
        spin, ours = [], []
        # In alternation, so that a change in the machine's load bears on both.
        for _ in range(flushproof.repeats):
            spin.append(time_spin(runner, case["run_arguments"], start_up))
            ours.append(flushproof.once(shlex.split(case["check_arguments"]), SPIN_SECONDS))
        both = Comparison(case["name"], summarise(spin), summarise(ours))
        verdict, ratios = both.ours.verdict, [f"{both.speedup:.1f}", f"{both.cpu_speedup:.1f}"]
        if not both.agrees:
            verdict, ratios = f"**Spin: {both.spin.verdict}; flushproof: {verdict}**", ["", ""]
        row(f"`{both.name}`", verdict, both.ours.stat("strategy"), *both.spin.cells(),
            *both.ours.cells(), *ratios)
        comparisons.append(both)
    print("\nBoth times include compiling. Spin's memory is that of its search alone.")
    return comparisons


def target(text: str, measured: str, is_met: bool | None) -> None:
    row(text, measured, {True: "met", False: "**missed**", None: "not judged"}[is_met])


def judge_comparisons(comparisons: list[Comparison], names: list[str]) -> None:
    """`names` are those of all cases. A target is met only if all that it speaks of were run."""

    def for_all(text: str, measured: str, each: list[bool]) -> None:
        if len(each) < len(names):
            measured += f"; only {len(each)} of {len(names)} cases were run"
        is_met = all(each)
        target(text, measured, is_met if len(each) == len(names) or not is_met else None)

    def memory_used(both: Comparison) -> float:
        return both.ours.mib / (2 * both.spin.mib + 200)

    agree = [both.agrees for both in comparisons]
    for_all("The verdicts agree", f"{sum(agree)} do", agree)
    if not all(agree):
        return
    worst = min(comparisons, key=lambda both: both.speedup)
    for_all("Every case is 3 times as fast as Spin", f"at worst {worst.speedup:.2f} times as fast (`{worst.name}`)",
            [both.speedup >= 3 for both in comparisons])
    worst = max(comparisons, key=memory_used)
    for_all("None takes over twice Spin's memory plus 200 MiB",
            f"at worst {memory_used(worst):.0%} of that (`{worst.name}`)",
            [memory_used(both) <= 1 for both in comparisons])

    large = [both for both in comparisons if both.name.endswith("-large")]
    is_whole = bool(large) and len(large) == sum(name.endswith("-large") for name in names)
    mean = statistics.geometric_mean([both.speedup for both in large] or [1])
    by_cpu = statistics.geometric_mean([both.cpu_speedup for both in large] or [1])
    measured = f"{mean:.1f} ({by_cpu:.1f} by CPU time), over {len(large)}" if large else "none was run"
    target("The large cases' geometric mean is 30 times faster", measured, mean >= 30 if is_whole else None)


def judge_proofs(flushproof: Flushproof, wanted: re.Pattern[str], tree: Path | None) -> None:
    for command, seconds, mib in PROOFS + VERDICTS:
        must_hold = (command, seconds, mib) in PROOFS
        text = f"`{command}` {'holds' if must_hold else 'is settled'} in under {seconds} s" + (f" and {mib:,} MiB" if mib else "")
        if not wanted.search(command) or ("TREE" in command and not tree):
            target(text, "not run", None)
            continue
        run = flushproof.check([str(tree) if word == "TREE" else word for word in command.split()], seconds)
        is_settled = run.verdict == "holds" or (not must_hold and run.verdict.startswith("violated"))
        target(text, f"{run.verdict}, {run.wall:.2f} s, {run.mib:,.0f} MiB",
               is_settled and run.wall < seconds and (mib is None or run.mib < mib))
