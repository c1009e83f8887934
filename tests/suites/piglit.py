"""piglit's `cl` profile, from the folder that holds its `bin` and `tests`."""

import ast
import gzip
import re
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from runner import Test

VERDICT = re.compile(r'^PIGLIT: \{"result": "(\w+)" *\}', re.MULTILINE)


def judge(output: str) -> str | None:
    found = VERDICT.findall(output)
    if not found:
        return None
    # A warning is piglit's pass with a remark.
    return {"pass": "pass", "warn": "pass", "skip": "skip"}.get(found[-1], "fail")


def find(
    folder: Path, is_wanted: Callable[[str], bool], arguments: list[str]
) -> list[Test]:
    """The groups are api, custom, interop, program, build and execute."""
    with gzip.open(folder / "tests/cl.xml.gz") as profile:
        entries = ElementTree.parse(profile).findall("Test")
    tests = []
    for entry in entries:
        full_name = re.sub(r"^program@(build|execute)@", r"\1@", entry.attrib["name"])
        group, name = full_name.replace(" ", "-").split("@", 1)
        options = {
            each.attrib["name"]: ast.literal_eval(each.attrib["value"])
            for each in entry
        }
        program, *rest = options.get("command") or [
            "cl-program-tester",
            options["filename"],
        ]
        command = [str(folder / "bin" / program), *rest, *arguments]
        variables = {"LD_LIBRARY_PATH": str(folder / "lib")}
        if is_wanted(group):
            tests.append(Test(group, name, command, folder, judge, variables))
    return sorted(tests, key=lambda test: test.full_name)
