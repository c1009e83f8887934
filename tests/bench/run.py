"""Times crosscl beside the other OpenCL implementations for this CPU, and checks every result."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import catalogue
import outside
from chart import chart
from implementations import (
    NVIDIA_LIBRARY,
    Implementation,
    Worker,
    installed_peers,
    peer,
)
from report import Row, by_set, heading, summary
from timing import KernelTask, Method

# Each of these folders has a program of its own.
PROGRAMS = ["fixed_costs", "math"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    add = parser.add_argument
    add(
        "only",
        nargs="*",
        help="kernels, areas, sets, outside, fixed_costs or math (default: all but outside)",
    )
    add("--library", type=Path, required=True, help="crosscl's library")
    add(
        "--peer",
        action="append",
        default=[],
        metavar="NAME[=LIBRARY]",
        help="compare with this one, and not with all that are installed",
    )
    add("--alone", action="store_true", help="compare with no peer")
    add(
        "--avx2",
        action="store_true",
        help="limit crosscl and Intel's runtime to AVX2, and leave out the other peers",
    )
    add(
        "--gpu",
        action="store_true",
        help="use the GPU, beside NVIDIA's OpenCL, with 16 times the yardstick's data",
    )
    add("--small", action="store_true", help="use a 64th of the data")
    add("--rounds", type=int, default=3, help="the best one counts (default: 3)")
    add(
        "--seconds",
        type=float,
        default=0.2,
        help="the least time for a round's repeats (default: 0.2)",
    )
    add(
        "--cpu-time",
        action="store_true",
        help="count CPU time, on one core: for a busy machine",
    )
    add("--chart", type=Path, metavar="SVG", help="draw the speed-ups")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not arguments.library.is_file():
        parser.error(f"there is no library {arguments.library}")
    return arguments


def choose_implementations(arguments: argparse.Namespace) -> list[Implementation]:
    ours = Implementation("crosscl", str(arguments.library.resolve()))
    installed = {found.name: found for found in installed_peers()}
    if arguments.gpu:
        installed = {"nvidia": peer("nvidia", NVIDIA_LIBRARY)}
    peers = []
    for choice in arguments.peer or (["intel"] if arguments.avx2 else installed):
        name, _, library = choice.partition("=")
        if not library and name not in installed:
            sys.exit(f"no peer {name} is installed: give --peer {name}=LIBRARY")
        peers.append(peer(name, library) if library else installed[name])
    if arguments.avx2:
        ours.variables["CROSSCL_DEVICES"] = "cpu:target=x86_64-v3"
        for other in peers:
            if "intelocl" not in other.library:
                sys.exit(f"--avx2 cannot limit {other.name}")
            other.variables["CL_CONFIG_CPU_TARGET_ARCH"] = "core-avx2"
    if arguments.cpu_time:
        # On one busy core a variant from the background may come after the last repeat.
        device = (os.environ | ours.variables).get("CROSSCL_DEVICES", "cpu")
        if "variants=" not in device:
            ours.variables["CROSSCL_DEVICES"] = f"{device}:variants=eager"
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        # PoCL counts the machine's cores, and not those that it may use.
        os.environ["POCL_CPU_MAX_CU_COUNT"] = "1"
    return [ours] if arguments.alone else [ours, *peers]


def measure_kernel(
    case: catalogue.Case, workers: dict[str, Worker], rounds: int, scale: float
) -> Row:
    row = Row(case.name, case.groups[0], {name: [] for name in workers})
    source, job = case.path.read_text(), case.job(scale)
    for number in range(rounds):
        for name, worker in workers.items():
            row.outcomes[name].append(
                worker.measure(KernelTask(case.name, source, job, number))
            )
    return row


def measure_outside(program: str, workers: dict[str, Worker], rounds: int) -> Row:
    row = Row(program, "outside", {name: [] for name in workers})
    task = outside.TASKS[program]
    # These repeat their kernels for many seconds by themselves.
    for _ in range(1 if program.startswith(("clpeak", "hashcat")) else rounds):
        for name, worker in workers.items():
            # These programs keep what they have built, so each round needs a new process.
            worker.stop()
            row.outcomes[name].append(worker.measure(task))
    return row


def compare(
    names: list[str],
    cases: dict[str, catalogue.Case],
    workers: dict[str, Worker],
    rounds: int,
    scale: float,
) -> list[Row]:
    print(heading(list(workers)), flush=True)
    rows = []
    for name in names:
        if name in cases:
            rows.append(measure_kernel(cases[name], workers, rounds, scale))
        else:
            rows.append(measure_outside(name, workers, rounds))
        print(rows[-1], flush=True)
    for worker in workers.values():
        worker.stop()
    for name, members in by_set(rows).items():
        print(f"\n{name}\n  kernel:     {summary(members, 'run')}")
        print(f"  cold build: {summary(members, 'build')}", flush=True)
    return rows


def main() -> None:
    arguments = parse_arguments()
    cases = {case.name: case for case in catalogue.cases()}
    groups = {name: case.groups for name, case in cases.items()} | dict.fromkeys(
        PROGRAMS, ()
    )
    groups |= {name: ("outside", name.partition("_")[0]) for name in outside.TASKS}
    programs = ["fixed_costs"] if arguments.gpu else PROGRAMS
    chosen = catalogue.choose(groups, arguments.only or [*cases, *programs])
    implementations = choose_implementations(arguments)
    libraries = [f"{each.name}={each.library}" for each in implementations]
    print(*libraries, sep="\n", flush=True)

    method = Method(arguments.seconds, arguments.cpu_time, arguments.gpu)
    workers = {each.name: Worker(each, method) for each in implementations}
    names = [name for name in chosen if name not in PROGRAMS]
    scale = 1 / 64 if arguments.small else 16 if arguments.gpu else 1
    rows = compare(names, cases, workers, arguments.rounds, scale) if names else []
    if arguments.chart:
        title = (
            f"Speed-up of crosscl over the fastest of: {', '.join(list(workers)[1:])}"
        )
        arguments.chart.write_text(chart(rows, title))
    if failed := [row.name for row in rows if row.failed]:
        sys.exit(f"crosscl gave no right result for {', '.join(failed)}")
    for name in PROGRAMS:
        command = [sys.executable, str(catalogue.HERE / name / "run.py"), *libraries]
        command += ["--gpu"] * arguments.gpu
        if name in chosen and subprocess.call(command):
            sys.exit(f"{name} failed")


if __name__ == "__main__":
    main()
