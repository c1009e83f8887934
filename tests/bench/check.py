"""Launches each benchmark once on each device and checks its result, for devices too slow to time."""

import argparse
import os
import sys
from pathlib import Path

import catalogue


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/bench check", description=__doc__)
    parser.add_argument("only", nargs="+", help="kernels, areas or sets")
    parser.add_argument("--library", type=Path, required=True, help="crosscl's library")
    parser.add_argument("--devices", default="cpu", help="as in CROSSCL_DEVICES")
    arguments = parser.parse_args()
    os.environ.pop("OCL_ICD_FILENAMES", None)
    os.environ["OCL_ICD_VENDORS"] = str(arguments.library.resolve())
    os.environ["CROSSCL_DEVICES"] = arguments.devices

    # The loader reads the variables when it is imported.
    import pyopencl as cl
    from timing import KernelTask

    contexts = [cl.Context([device]) for device in cl.get_platforms()[0].get_devices()]
    if len(contexts) < len(arguments.devices.split(",")):
        sys.exit("a device is missing: `crosscl devices` says why")
    cases = {case.name: case for case in catalogue.cases()}
    groups = {name: case.groups for name, case in cases.items()}
    wrong = 0
    for name in catalogue.choose(groups, arguments.only):
        task = KernelTask(
            name, cases[name].path.read_text(), cases[name].job(), round=0
        )
        for context in contexts:
            work = task.work(cl.CommandQueue(context))
            work.launch()
            is_right = work.is_right()
            wrong += not is_right
            verdict = "right" if is_right else "WRONG"
            print(f"{name:20} {verdict} on {context.devices[0].name}", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
