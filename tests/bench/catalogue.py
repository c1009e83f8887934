"""Finds the benchmarks.

A function `case_NAME` in `cases/SET.py` or `cases/SET/AREA.py` makes the job of `kernels/NAME.cl`.
"""

import inspect
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from job import Job

HERE = Path(__file__).resolve().parent


@dataclass
class Case:
    name: str
    # The set comes first, then the area if there is one.
    groups: tuple[str, ...]
    make: Callable[..., Job]

    @property
    def path(self) -> Path:
        return HERE / "kernels" / f"{self.name}.cl"

    def job(self, scale: float = 1) -> Job:
        """A case that takes a `scale` makes that many times the data."""
        parameter = inspect.signature(self.make).parameters.get("scale")
        if scale < 1 and not (parameter and parameter.annotation is float):
            raise SystemExit(f"{self.name} has no small form")
        return self.make(np.random.default_rng(1), *([scale] if parameter else []))


def cases() -> list[Case]:
    found = []
    for path in sorted(
        HERE.glob("cases/**/*.py"), key=lambda path: (len(path.parts), path)
    ):
        groups = path.relative_to(HERE / "cases").with_suffix("").parts
        for name, make in runpy.run_path(str(path)).items():
            if name.startswith("case_"):
                found.append(Case(name.removeprefix("case_"), groups, make))
    return found


def choose(groups: dict[str, tuple[str, ...]], words: list[str]) -> list[str]:
    """The names in `groups` that `words` pick, by themselves or by one of their groups."""
    known = {word for name, its in groups.items() for word in (name, *its)}
    if unknown := [word for word in words if word not in known]:
        raise SystemExit(
            f"there is no {unknown[0]}; there are {', '.join(sorted(known))}"
        )
    return [name for name, its in groups.items() if {name, *its} & set(words)]
