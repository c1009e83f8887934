"""Estimates, and not measurements, of what NEON gains over scalar code on two ARM processors.

Time under qemu means nothing, so qemu only counts how often each block of a kernel's code runs, for a
slice of its launch. llvm-mca gives each block's cycles as the body of a loop. Its model has every
access hit the cache and every branch predicted.
"""

import argparse
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import catalogue
import numpy as np
import pyopencl as cl
from job import Array, Job, agrees
from timing import Launcher

# These have small buffers. qemu logs the copying of buffers too, which takes long.
KERNELS = "sgemm_naive sgemm_tiled nbody sha1 mri_samples"
ITERATIONS = 20


@dataclass
class Processor:
    name: str
    target: str
    triple: str


PROCESSORS = [
    Processor("cortex-a9", "cortex-a9", "armv7a-linux-gnueabihf"),
    Processor("cortex-a53", "aarch64", "aarch64-linux-gnu"),
]


def run_slice(source: str, job: Job, variables: dict[str, str]) -> tuple[int, Array]:
    """Runs a few hundred work-items from the middle of `job`, and returns their number and `out`."""
    os.environ.update(variables)
    context = cl.Context(cl.get_platforms()[0].get_devices())
    launcher = Launcher(cl.CommandQueue(context), source, job)
    size = job.local_size or [(256,), (64, 4), (64, 2, 2)][len(job.global_size) - 1]
    middle = tuple(
        whole // 2 // part * part for whole, part in zip(job.global_size, size)
    )
    launcher.launch(size, None if "get_group_id" in source else middle)
    return int(np.prod(size)), launcher.read()


def executed_blocks(log: Path) -> list[tuple[int, list[str]]]:
    """Each block of the library that was loaded last: how often it ran, and its instructions."""
    code = range(0)
    blocks: dict[int, list[str]] = {}
    runs: Counter[int] = Counter()
    block: list[str] = []
    with log.open(errors="replace") as lines:
        for line in lines:
            if line.startswith("Trace"):
                if (address := int(line.split("/", 2)[1], 16)) in code:
                    runs[address] += 1
            elif line.startswith("IN:"):
                block = []
            elif found := re.match(r"0x(\w+):\s+[0-9a-f]{8}\s+(.*)", line):
                if not block:
                    blocks[int(found[1], 16)] = block
                block.append(found[2])
            elif found := re.search(r"mmap2?\(0x(\w+),(\d+),PROT_EXEC", line):
                start = int(found[1], 16)
                code, runs = range(start, start + int(found[2])), Counter()
    return [(count, blocks[address]) for address, count in runs.items()]


def cycles(blocks: list[tuple[int, list[str]]], processor: Processor) -> float:
    def region(instructions: list[str]) -> str:
        # Where a jump leads is of no account. The model charges a call 100 cycles, for the callee.
        text = re.sub(
            r"^((?:b|cb|tb|adr|ldr)\S* +(?:[^[\n]*, )?)#0x\w{6,}$",
            r"\1.",
            "\n".join(instructions),
            flags=re.MULTILINE,
        )
        text = re.sub(r"^bl ", "b ", text, flags=re.MULTILINE)
        return f"// LLVM-MCA-BEGIN\n{text}\n// LLVM-MCA-END\n"

    command = ["llvm-mca-22", f"-mtriple={processor.triple}", f"-mcpu={processor.name}"]
    command += [
        "-mattr=+neon",
        f"-iterations={ITERATIONS}",
        "-all-views=false",
        "-summary-view",
    ]
    # The Cortex-A9's model has no timing for long lists of registers, as in a prologue.
    command.append("-skip-unsupported-instructions=lack-sched")
    text = "".join(region(instructions) for _, instructions in blocks)
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False
    )
    totals = re.findall(r"Total Cycles: +(\d+)", done.stdout)
    if not blocks or len(totals) != len(blocks) or "error:" in done.stderr:
        sys.exit(
            f"llvm-mca did not read the kernel's {len(blocks)} blocks:\n{done.stderr}"
        )
    return (
        sum(count * int(total) for (count, _), total in zip(blocks, totals))
        / ITERATIONS
    )


def estimate(
    case: catalogue.Case, job: Job, processor: Processor, variables: dict[str, str]
) -> list[float]:
    """The cycles per work-item of scalar code and of NEON code."""
    figures, results = [], []
    for target in (f"{processor.target}-scalar", processor.target):
        device = {"CROSSCL_DEVICES": f"emulated:{target}:threads=1:variants=off"}
        # The runtime reads its settings once per process.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            items, result = pool.apply(
                run_slice, (case.path.read_text(), job, variables | device)
            )
        figures.append(
            cycles(executed_blocks(Path(variables["QEMU_LOG_FILENAME"])), processor)
            / items
        )
        results.append(result)
    if not agrees(results[0], results[1], job.tolerance):
        sys.exit(f"{case.name}: scalar and NEON code disagree on {processor.name}")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/bench estimates", description=__doc__)
    parser.add_argument(
        "only", nargs="*", default=KERNELS.split(), help="kernels, areas or sets"
    )
    parser.add_argument("--library", type=Path, required=True, help="crosscl's library")
    arguments = parser.parse_args()
    cases = {case.name: case for case in catalogue.cases()}
    names = catalogue.choose(
        {name: case.groups for name, case in cases.items()}, arguments.only
    )

    print("Estimated cycles per work-item, by llvm-mca: scalar, NEON, and their ratio")
    print(f"{'':20}" + "".join(f"{processor.name:>30}" for processor in PROCESSORS))
    ratios: dict[str, list[float]] = {processor.name: [] for processor in PROCESSORS}
    with tempfile.TemporaryDirectory() as folder:
        for processor in PROCESSORS:
            scalar = f'extends = "{processor.target}"\ndescription = "Scalar"\nvector-bits = 0\n'
            Path(folder, f"{processor.target}-scalar.toml").write_text(scalar)
        Path(folder, "only.icd").write_text(f"{arguments.library.resolve()}\n")
        variables = dict.fromkeys(
            ("OCL_ICD_VENDORS", "CROSSCL_TARGET_PATH", "CROSSCL_CACHE_DIR"), folder
        )
        variables |= {
            "QEMU_LOG": "strace,in_asm,exec,nochain",
            "QEMU_LOG_FILENAME": f"{folder}/log",
        }
        for name in names:
            job, line = cases[name].job(), f"{name:20}"
            for processor in PROCESSORS:
                slow, fast = estimate(cases[name], job, processor, variables)
                ratios[processor.name].append(slow / fast)
                line += f"{slow:11.1f}{fast:10.1f}{slow / fast:8.2f}x"
            print(line, flush=True)
    means = (statistics.geometric_mean(each) for each in ratios.values())
    print(f"{'geometric mean':20}" + "".join(f"{mean:29.2f}x" for mean in means))


if __name__ == "__main__":
    main()
