"""Tables of times, and of crosscl's speed-up over the fastest peer."""

import math
import statistics
from dataclasses import dataclass
from typing import Literal

from timing import Outcome, Times

Figure = Literal["run", "build"]


@dataclass
class Row:
    name: str
    set: str
    # Each implementation's rounds. crosscl comes first.
    outcomes: dict[str, list[Outcome]]

    def best(self, figure: Figure) -> list[float | str]:
        """For each implementation, its least time, or why it has none."""
        cells: list[float | str] = []
        for rounds in self.outcomes.values():
            errors = [outcome for outcome in rounds if not isinstance(outcome, Times)]
            times = [getattr(outcome, figure, None) for outcome in rounds]
            cells.append(errors[0] if errors else min(filter(None, times), default="-"))
        return cells

    @property
    def failed(self) -> bool:
        return isinstance(self.best("run")[0], str)

    def speed_up(self, figure: Figure) -> float | None:
        ours, *peers = self.best(figure)
        rival = min(
            (time for time in peers if not isinstance(time, str)), default=math.inf
        )
        return None if isinstance(ours, str) or rival == math.inf else rival / ours

    def __str__(self) -> str:
        def half(figure: Figure, decimals: int) -> str:
            cells = [
                t if isinstance(t, str) else f"{t * 1e3:.{decimals}f}"
                for t in self.best(figure)
            ]
            ratio = self.speed_up(figure)
            return columns([*cells, f"{ratio:.2f}x" if ratio else "-"])

        return f"{self.name:20}{half('run', 3)}  |{half('build', 1)}"


def columns(cells: list[str]) -> str:
    return "".join(f"{cell:>10}" for cell in cells)


def heading(names: list[str]) -> str:
    half = columns([*names, "speed-up"])
    return f"{'':20}{'kernel, ms':>{len(half)}}  |{'cold build, ms':>{len(half)}}\n{'':20}{half}  |{half}"


def by_set(rows: list[Row]) -> dict[str, list[Row]]:
    return {row.set: [other for other in rows if other.set == row.set] for row in rows}


def summary(rows: list[Row], figure: Figure) -> str:
    ratios = {row.name: ratio for row in rows if (ratio := row.speed_up(figure))}
    if not ratios:
        return "nothing to compare"
    worst = min(ratios, key=ratios.__getitem__)
    mean = statistics.geometric_mean(ratios.values())
    return f"geometric mean {mean:.2f}x over {len(ratios)} of {len(rows)}, worst {ratios[worst]:.2f}x ({worst})"
