"""Prints how the time of a cold build grows with the length of a kernel."""

import argparse
import os
import time
from pathlib import Path

# A load, arithmetic, a divergent branch and a short loop.
STEP = """
    x = x * in[(i + {0}) % n] + sqrt(fabs(x));
    if (x > {0}) for (int k = 0; k < n % 7; k++) x = x * 0.5f - in[k];"""


def source(steps: int) -> str:
    body = "".join(STEP.format(step) for step in range(steps))
    return f"""kernel void k(global const float *in, global float *out, int n) {{
    int i = get_global_id(0);
    float x = in[i];{body}
    out[i] = x;
}}"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/bench growth", description=__doc__)
    parser.add_argument("--library", type=Path, required=True)
    library = str(parser.parse_args().library.resolve())
    os.environ |= {"OCL_ICD_VENDORS": library, "CROSSCL_CACHE_MIB": "0"}
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    for steps in 1, 10, 100, 1000:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            cl._cl._Program(context, source(steps))._build(b"", None)
            times.append(time.perf_counter() - start)
        print(f"{2 * steps + 5:5} lines {min(times) * 1000:8.0f} ms")


main()
