"""Measures the tasks that arrive on standard input, on the one implementation that it can see."""

import os
import pickle
import signal
import sys
import warnings

import pyopencl as cl
from timing import Outcome

# The alarm ends a process whose task hangs.
TASK_SECONDS = 900


def open_queue(context: cl.Context) -> cl.CommandQueue:
    """A queue whose compiler is loaded, so that the first task does not pay for that."""
    queue = cl.CommandQueue(context)
    program = cl.Program(queue.context, "kernel void nothing() {}").build()
    cl.enqueue_nd_range_kernel(queue, program.nothing, (1,), None).wait()
    return queue


def main() -> None:
    # An implementation may print, so answers go through a descriptor of their own.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    warnings.simplefilter("ignore", cl.CompilerWarning)
    # Intel's runtime forgets a context that only a queue refers to.
    kind = cl.device_type.GPU if sys.argv[1:] == ["--gpu"] else cl.device_type.CPU
    context = cl.Context(cl.get_platforms()[0].get_devices(kind)[:1])
    queue = open_queue(context)
    tasks = os.fdopen(0, "rb")
    while tasks.peek(1):
        task, method = pickle.load(tasks)
        signal.alarm(TASK_SECONDS)
        outcome: Outcome
        try:
            outcome = task.measure(queue, method)
        except (cl.Error, RuntimeError) as error:
            print(error, file=sys.stderr)
            outcome = "FAILED"
        signal.alarm(0)
        pickle.dump(outcome, answers)
        answers.flush()


if __name__ == "__main__":
    main()
