"""The Khronos OpenCL-CTS, from the folder in which it was built."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from runner import Test

# Removed when the runner exits.
VERDICT_FOLDER = tempfile.TemporaryDirectory(prefix="crosscl-cts-")


def judge_from(report: Path, name: str) -> Callable[[str], str | None]:
    def judge(_output: str) -> str | None:
        if not report.exists():
            return None
        verdict: str | None = json.loads(report.read_text())["results"].get(name)
        report.unlink()
        return verdict

    return judge


def find(
    folder: Path, is_wanted: Callable[[str], bool], arguments: list[str]
) -> list[Test]:
    """Each sub-test of each suite that is wanted. A group is a suite's folder."""
    root = folder / "test_conformance"
    tests = []
    for program in sorted(root.glob("**/test_*")):
        group = str(program.parent.relative_to(root))
        if program.suffix or not program.is_file() or not is_wanted(group):
            continue
        listing = subprocess.run(
            [program, "--list"], capture_output=True, text=True, check=True
        )
        for name in [
            line.strip() for line in listing.stdout.splitlines() if line[:1] == "\t"
        ]:
            report = Path(VERDICT_FOLDER.name) / f"{len(tests)}.json"
            variables = {"CL_CONFORMANCE_RESULTS_FILENAME": str(report)}
            # This suite has one test, and takes any name for that of a single conversion.
            selection = [] if group == "conversions" else [name]
            command = [str(program), *selection, *arguments]
            judge = judge_from(report, name)
            tests.append(Test(group, name, command, program.parent, judge, variables))
    return tests
