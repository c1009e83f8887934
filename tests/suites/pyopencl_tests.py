"""PyOpenCL's own tests, from its unpacked source distribution.

The Python that runs this must have PyOpenCL of the same version, pytest and Mako.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from runner import Test

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]

# PyOpenCL keeps program binaries by the driver's version, which does not tell two builds apart.
CACHE_FOLDER = tempfile.TemporaryDirectory(prefix="crosscl-pyopencl-")


def judge(output: str) -> str | None:
    summary = re.search(r"^(\d+ .*) in [\d.]+s", output, re.MULTILINE)
    if not summary:
        return None
    if re.search(r"\d+ (failed|error)", summary[1]):
        return "fail"
    return "pass" if re.search(r"\d+ x?passed", summary[1]) else "skip"


def find(
    folder: Path, is_wanted: Callable[[str], bool], arguments: list[str]
) -> list[Test]:
    """A group is a file, such as `wrapper`. A test is a function, with all its parameters."""
    tests = []
    variables = {"XDG_CACHE_HOME": CACHE_FOLDER.name}
    for file in sorted(folder.glob("test/test_*.py")):
        group = file.stem.removeprefix("test_")
        if not is_wanted(group):
            continue
        collect = [*PYTEST, "--collect-only", file.name]
        listing = subprocess.run(
            collect, cwd=file.parent, capture_output=True, text=True, check=False
        )
        if listing.returncode != 0:
            sys.exit(listing.stdout + listing.stderr)
        for name in dict.fromkeys(re.findall(r"\.py::(\w+)", listing.stdout)):
            command = [*PYTEST, f"{file.name}::{name}", *arguments]
            tests.append(Test(group, name, command, file.parent, judge, variables))
    return tests
