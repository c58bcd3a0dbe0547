"""Times whole processes, and prints Markdown tables."""

import json
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any


class Failure(Exception):
    """A program gave no result, or the wrong one, so its time would mean nothing."""


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    mib: float
    result: dict[str, Any]

    @property
    def verdict(self) -> str:
        kind = self.result.get("kind") or (self.result.get("violation") or {}).get("kind")
        return f"{self.result['verdict']}:{kind}" if kind else str(self.result["verdict"])

    @property
    def is_cut_short(self) -> bool:
        return self.verdict == "inconclusive"

    def stat(self, name: str) -> str:
        value = self.result["stats"].get(name)
        return f"{value:,}" if isinstance(value, (int, float)) and value else str(value or "")

    def cells(self) -> list[str]:
        return [f"{self.wall:.2f}", f"{self.cpu:.2f}", f"{self.mib:,.0f}"]


COST_COLUMNS = ["Wall s:", "CPU s:", "MiB:"]


def time_process(command: Sequence[str]) -> Timing:
    """Runs a command that prints one JSON object. The processes that it starts count too."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        began = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err) as child:
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
            child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        try:
            result = json.load(out)
        except ValueError:
            why = err.read().decode(errors="replace").strip()
            raise Failure(f"{shlex.join(command)}: exit {child.returncode}: {why}") from None
    return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, result)


def summarise(runs: Sequence[Timing]) -> Timing:
    """The median times, and the peak memory. One run that was cut short spoils them all."""
    if cut := [run for run in runs if run.is_cut_short]:
        return cut[0]
    if len(verdicts := {run.verdict for run in runs}) > 1:
        raise Failure(f"one command gave several verdicts: {', '.join(sorted(verdicts))}")
    return replace(
        runs[0],
        wall=statistics.median(run.wall for run in runs),
        cpu=statistics.median(run.cpu for run in runs),
        mib=max(run.mib for run in runs),
    )


@dataclass(frozen=True)
class Flushproof:
    program: Path
    repeats: int
    seconds: float
    jobs: int | None
    strategy: str | None
    # If set, it gets each check too, and `pairs` has its timings and ours.
    other: Path | None = None
    pairs: dict[tuple[str, ...], list[tuple[Timing, Timing]]] = field(default_factory=dict)

    def once(self, arguments: Sequence[str], seconds: float | None = None) -> Timing:
        """`arguments` follow `check`, and win over ours."""
        ours = ["--json", "--timeout", f"{seconds or self.seconds:g}"]
        if self.jobs:
            ours += ["--jobs", str(self.jobs)]
        if self.strategy and "--engine" not in arguments:
            ours += ["--strategy", self.strategy]
        words = ["check", *ours, *arguments]
        if not self.other:
            return time_process([str(self.program), *words])
        # In alternation, so that a change in the machine's load bears on both.
        other, own = (time_process([str(program), *words]) for program in (self.other, self.program))
        self.pairs.setdefault(tuple(arguments), []).append((other, own))
        return own

    def check(self, arguments: Sequence[str], seconds: float | None = None) -> Timing:
        runs = [self.once(arguments, seconds)]
        while len(runs) < self.repeats and not runs[-1].is_cut_short:
            runs.append(self.once(arguments, seconds))
        return summarise(runs)


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |", flush=True)


def table(*columns: str) -> None:
    """Begins a table. A column whose name ends in a colon is aligned to the right."""
    row(*(column.removesuffix(":") for column in columns))
    print("|" + "|".join("--:" if column.endswith(":") else "---" for column in columns) + "|")
