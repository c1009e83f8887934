"""An ordinary PyOpenCL script, which knows nothing of crosscl."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void square(global const float *in, global float *out) {
    size_t i = get_global_id(0);
    out[i] = in[i] * in[i] + 1.0f;
}
"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
values = np.arange(1000, dtype=np.float32)
given = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
squares = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, values.nbytes)
cl.Program(context, SOURCE).build().square(queue, values.shape, None, given, squares)

found = np.empty_like(values)
cl.enqueue_copy(queue, found, squares)
assert (found == values * values + 1).all()
print("all results are right")
