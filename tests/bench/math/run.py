#!/usr/bin/env python3
"""Times each float and double math function, in cache and on one core.

    run.py crosscl=LIBRARY intel=LIBRARY [--only 'exp*']

The first implementation is compared with the fastest of the others on each function. The Python that
runs this needs PyOpenCL.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from functions import FUNCTIONS

# For each "TYPE NAME", the nanoseconds for one result, and the first results.
Figures = dict[str, tuple[float, list[float]]]


def measure(library: str, patterns: list[str], device: str) -> Figures:
    variables = {
        "OCL_ICD_VENDORS": library,
        "PYOPENCL_NO_CACHE": "1",
        "CROSSCL_DEVICES": device,
    }
    # Intel's runtime needs the newer libstdc++ that was installed with it.
    if Path(library).name.startswith("libintelocl"):
        variables["LD_LIBRARY_PATH"] = str(Path(library).parents[1])
    command = [sys.executable, "-B", Path(__file__).with_name("measure.py"), *patterns]
    done = subprocess.run(
        command, env=os.environ | variables, stdout=subprocess.PIPE, check=True
    )
    figures: Figures = json.loads(done.stdout)
    return figures


def report(figures: dict[str, Figures]) -> None:
    """Results are compared only roughly, to show that the same work was timed."""
    ours, *peers = figures.values()
    fast_forms = {function.name for function in FUNCTIONS if function.is_fast_form}
    groups: dict[str, dict[str, float]] = {}
    print(f"{'ns a result':22}", *(f"{name:>9}" for name in figures), " speed-up")
    for case, (time, results) in ours.items():
        peer_time, peer_results = min(peer[case] for peer in peers)
        real, name = case.split()
        group = "native_ and half_" if name in fast_forms else real
        groups.setdefault(group, {})[name] = peer_time / time
        pairs = zip(results, peer_results, strict=True)
        agree = all(math.isclose(*pair, rel_tol=1e-2, abs_tol=1e-3) for pair in pairs)
        times = (f"{each[case][0]:9.3f}" for each in figures.values())
        print(
            f"{case:22}",
            *times,
            f"{peer_time / time:8.2f}x",
            "" if agree else "results differ",
        )
    print()
    for group, ratios in groups.items():
        mean, worst = (
            geometric_mean(ratios.values()),
            min(ratios, key=ratios.__getitem__),
        )
        summary = f"geometric mean {mean:.2f}x, worst {ratios[worst]:.2f}x ({worst})"
        print(f"{group}, {len(ratios)} functions: {summary}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("implementations", nargs="+", metavar="NAME=LIBRARY")
    add("--only", default="*", help="names of functions, with commas and wildcards")
    add(
        "--device",
        default="cpu:variants=eager",
        help="for CROSSCL_DEVICES (%(default)s)",
    )
    arguments = parser.parse_args()
    libraries = dict(each.partition("=")[::2] for each in arguments.implementations)
    if len(libraries) < 2:
        parser.error("give at least two implementations")
    for name, library in libraries.items():
        if not Path(library).is_file():
            parser.error(f"{name}={library} names no file")
    patterns = arguments.only.split(",")
    report(
        {
            name: measure(os.path.abspath(library), patterns, arguments.device)
            for name, library in libraries.items()
        }
    )


if __name__ == "__main__":
    main()
