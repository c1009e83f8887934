#!/usr/bin/env python3
"""Runs an outside test suite on crosscl. CROSSCL_DEVICES chooses the device, as always.

    run.py cts BUILD api 'basic/vload_*' --pass=--wimpy
    run.py piglit /usr/lib/x86_64-linux-gnu/piglit api custom build
    run.py pyopencl pyopencl-2026.1.5 wrapper enqueue_copy
    run.py clblast /usr/bin 'routines/xgemm*'

It fails if a test fails, crashes or runs out of time, unless expected_failures.toml lists the failure,
and if a test that is listed there passes.
"""

import argparse
import os
import shlex
import sys
from fnmatch import fnmatchcase
from pathlib import Path

sys.dont_write_bytecode = True

import clblast
import cts
import piglit
import pyopencl_tests
import runner

SUITES = {"clblast": clblast, "cts": cts, "piglit": piglit, "pyopencl": pyopencl_tests}
TARGET = Path(__file__).resolve().parents[2] / "target"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("suite", choices=SUITES)
    add("folder", type=Path, help="where the suite is")
    add(
        "patterns",
        nargs="*",
        metavar="GROUP[/TEST]",
        help="with wildcards; all by default",
    )
    add("--except", dest="excluded", action="append", default=[], metavar="GROUP/TEST")
    add(
        "--library",
        type=Path,
        default=TARGET / "release/libcrosscl.so",
        help="%(default)s",
    )
    add(
        "--results",
        type=Path,
        help="for logs and verdicts; target/suites/SUITE by default",
    )
    add(
        "--seconds",
        type=float,
        default=120,
        help="the limit for each test (%(default)s)",
    )
    add(
        "--resume",
        action="store_true",
        help="keep the acceptable verdicts of an earlier run",
    )
    add(
        "--pass",
        dest="passed",
        action="append",
        default=[],
        help="an argument for each test",
    )
    add("--emulator", default="", help="the command that runs the suite's programs")
    return parser.parse_intermixed_args()


def main() -> int:
    arguments = parse_arguments()
    if not arguments.library.is_file():
        sys.exit(f"{arguments.library} does not exist: build it, or pass --library")
    os.environ["OCL_ICD_VENDORS"] = str(arguments.library.resolve())

    patterns = [
        each if "/" in each else f"{each}/*" for each in arguments.patterns or ["*"]
    ]

    def is_wanted(group: str) -> bool:
        return any(
            fnmatchcase(group, pattern.rpartition("/")[0]) for pattern in patterns
        )

    def matches(test: runner.Test, patterns: list[str]) -> bool:
        return any(fnmatchcase(test.full_name, pattern) for pattern in patterns)

    found = SUITES[arguments.suite].find(
        arguments.folder.resolve(), is_wanted, arguments.passed
    )
    for pattern in patterns:
        if not any(matches(test, [pattern]) for test in found):
            sys.exit(f"no test in {arguments.folder} matches {pattern}")
    tests = [
        t for t in found if matches(t, patterns) and not matches(t, arguments.excluded)
    ]
    for test in tests:
        test.command[:0] = shlex.split(arguments.emulator)

    results = arguments.results or TARGET / "suites" / arguments.suite
    is_clean = runner.run(
        arguments.suite, tests, results, arguments.seconds, arguments.resume
    )
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
