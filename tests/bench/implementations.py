"""The OpenCL implementations on this machine, and a process in which each one is measured."""

import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from timing import Method, Outcome, Task

# How the libraries of well-known implementations are named.
NAMES = {"intelocl": "intel", "pocl": "pocl"}
NVIDIA_LIBRARY = "libnvidia-opencl.so.1"


@dataclass
class Implementation:
    name: str
    library: str
    variables: dict[str, str] = field(default_factory=dict)


def installed_peers() -> list[Implementation]:
    """Those that the system registers, and those in prefixes under the user's `crosscl-peers`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    prefixes = [Path("/"), *sorted(cache.glob("crosscl-peers/*"))]
    peers = {}
    for prefix in prefixes:
        for registration in sorted(prefix.glob("etc/OpenCL/vendors/*.icd")):
            library = registration.read_text().strip()
            for part, name in NAMES.items():
                if part in Path(library).name:
                    peers[name] = peer(name, library)
    return list(peers.values())


def peer(name: str, library: str) -> Implementation:
    path = Path(library)
    # Intel's runtime needs its prefix's libstdc++, which is newer than Debian's.
    needs_prefix = path.is_absolute() and "intelocl" in path.name
    variables = {"LD_LIBRARY_PATH": str(path.parents[1])} if needs_prefix else {}
    return Implementation(name, library, variables)


class Worker:
    """A process that sees one implementation, with empty caches. It is replaced if it dies."""

    def __init__(self, implementation: Implementation, method: Method) -> None:
        self.implementation, self.method = implementation, method
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        folder = tempfile.mkdtemp(dir=self.scratch.name)
        Path(folder, "only.icd").write_text(self.implementation.library + "\n")
        variables = os.environ | self.implementation.variables
        for name in (
            "OCL_ICD_VENDORS",
            "XDG_CACHE_HOME",
            "CROSSCL_CACHE_DIR",
            "POCL_CACHE_DIR",
            "CUDA_CACHE_PATH",
        ):
            variables[name] = folder
        # Some ICD loaders put the libraries that this names first.
        variables.pop("OCL_ICD_FILENAMES", None)
        variables["PYOPENCL_NO_CACHE"] = "1"
        command = [sys.executable, str(Path(__file__).with_name("worker.py"))]
        command += ["--gpu"] * self.method.gpu
        return subprocess.Popen(
            command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def measure(self, task: Task) -> Outcome:
        process = self.process = self.process or self.start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((task, self.method), process.stdin)
            process.stdin.flush()
            outcome: Outcome = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            outcome = "CRASHED"
        if isinstance(outcome, str):
            # A wrong kernel may have damaged the process's memory.
            self.stop()
        return outcome

    def stop(self) -> None:
        if self.process:
            self.process.communicate()
            self.process = None
