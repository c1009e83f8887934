"""CLBlast's tests against a reference BLAS, from the folder that holds their programs."""

import re
from collections.abc import Callable
from pathlib import Path

from runner import Test

PREFIX = "clblast_test_"
COUNT = re.compile(r"(\d+) test\(s\) (passed|failed)")
# The mark of a case whose kernel did not compile, which CLBlast counts as skipped.
NOT_COMPILED = re.compile(r"\\\x1b\[0m(?! ->)")


def judge(output: str) -> str | None:
    counts = COUNT.findall(output)
    if not counts:
        return "skip" if "Unsupported precision" in output else None
    outcomes = {outcome for count, outcome in counts if int(count) > 0}
    if "failed" in outcomes or NOT_COMPILED.search(output):
        return "fail"
    return "pass" if outcomes else "skip"


def find(
    folder: Path, is_wanted: Callable[[str], bool], arguments: list[str]
) -> list[Test]:
    """The one group is `routines`. A test is a routine, in every precision."""
    programs = sorted(folder.glob(f"{PREFIX}x*")) if is_wanted("routines") else []
    names = {program.name.removeprefix(PREFIX): str(program) for program in programs}
    return [
        Test("routines", name, [program, "-q", *arguments], folder, judge)
        for name, program in names.items()
    ]
