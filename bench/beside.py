"""This build beside another, on every check that the sections have timed."""

import shlex

from timing import Failure, Flushproof, row, summarise, table


def report(flushproof: Flushproof) -> None:
    table("`check ...`", "Other: wall s:", "CPU s:", "MiB:", "This: wall s:", "CPU s:", "MiB:",
          "Wall, this/other:", "CPU:", "Same counts")
    ratios: dict[str, float] = {}
    differing = []
    for arguments, pairs in flushproof.pairs.items():
        command = shlex.join(arguments)
        other, ours = (summarise(runs) for runs in zip(*pairs))
        cells = ["", "", "cut short"]
        if not other.is_cut_short and not ours.is_cut_short:
            ratios[command] = ours.wall / other.wall
            same = other.result["stats"] == ours.result["stats"]
            cells = [f"{ratios[command]:.2f}", f"{ours.cpu / other.cpu:.2f}", "yes" if same else "**no**"]
            if other.verdict != ours.verdict:
                differing.append(command)
        elif other.is_cut_short != ours.is_cut_short:
            cells[-1] = f"**only {'this' if ours.is_cut_short else 'the other'} was cut short**"
        row(f"`{command}`", *other.cells(), *ours.cells(), *cells)
    if ratios:
        worst = max(ratios, key=lambda command: ratios[command])
        print(f"\nOf {len(ratios)} checks that both finished, the worst takes {ratios[worst]:.2f} times "
              f"as long: `{worst}`.")
    if differing:
        raise Failure(f"the two programs give different verdicts: {'; '.join(differing)}")
