"""Runs the tests of an outside suite, each in its own process, and keeps their verdicts."""

import json
import os
import re
import signal
import subprocess
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

EXPECTED_FAILURES = Path(__file__).with_name("expected_failures.toml")
VERDICTS = [
    "pass",
    "skip",
    "expected failure",
    "fail",
    "crash",
    "timeout",
    "unexpected pass",
]
ACCEPTED = VERDICTS[:3]


@dataclass
class Test:
    """One process. `judge` turns its output into "pass", "skip", "fail", or None for no verdict."""

    group: str
    name: str
    command: list[str]
    folder: Path
    judge: Callable[[str], str | None]
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def full_name(self) -> str:
        return f"{self.group}/{self.name}"


def execute(test: Test, log: Path, seconds: float) -> str:
    with log.open("wb") as output:
        process = subprocess.Popen(
            test.command,
            cwd=test.folder,
            env=os.environ | test.variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            return "timeout"
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
    # A process that dies after it has given its verdict has still crashed.
    verdict = test.judge(log.read_text(errors="replace"))
    return verdict if verdict and process.returncode >= 0 else "crash"


def against_expectation(verdict: str, is_expected_to_fail: bool) -> str:
    if not is_expected_to_fail:
        return verdict
    return {"fail": "expected failure", "pass": "unexpected pass"}.get(verdict, verdict)


def run(
    suite: str, tests: list[Test], results: Path, seconds: float, resume: bool
) -> bool:
    """Runs the tests, prints a table of counts, and says whether every verdict is acceptable."""
    expected = tomllib.loads(EXPECTED_FAILURES.read_text()).get(suite, {})
    results.mkdir(parents=True, exist_ok=True)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for test in tests:
        stem = re.sub(r"[^\w.+-]", "_", test.full_name)
        record, log = results / f"{stem}.json", results / f"{stem}.log"
        is_expected_to_fail = test.full_name in expected
        verdict = None
        if resume and record.exists():
            earlier = json.loads(record.read_text())["verdict"]
            verdict = against_expectation(earlier, is_expected_to_fail)
        if verdict not in ACCEPTED:
            start = time.monotonic()
            outcome = execute(test, log, seconds)
            taken = round(time.monotonic() - start, 2)
            record.write_text(json.dumps({"verdict": outcome, "seconds": taken}) + "\n")
            verdict = against_expectation(outcome, is_expected_to_fail)
        if verdict not in ACCEPTED:
            print(f"{verdict}: {test.full_name}: see {log}", flush=True)
        counts[test.group][verdict] += 1

    print("| Group | Tests |", " | ".join(VERDICTS), "|")
    for group, count in counts.items():
        cells = [group, count.total(), *(count[verdict] for verdict in VERDICTS)]
        print("|", " | ".join(map(str, cells)), "|")
    return all(verdict in ACCEPTED for count in counts.values() for verdict in count)
