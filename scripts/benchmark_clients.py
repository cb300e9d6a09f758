"""For the benchmark: the programs of cases/other, and what watching a command costs."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ENVIRONMENTS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cushrink" / "clients"
TURNS = 50
COMPILES = 10
CLIENT = f"""import ctypes, sys
nvrtc = ctypes.CDLL(sys.argv[1])
for number in range({COMPILES}):
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), b"__global__ void k(int *p) {{ *p = %d; }}" % number, b"k.cu", 0, None, None)
    assert nvrtc.nvrtcCompileProgram(program, 0, None) == 0
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
"""


def environment_with(packages: list[str]) -> Path:
    prefix = ENVIRONMENTS / "-".join(packages).replace("=", "").replace("*", "")
    if not prefix.exists():
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run(["micromamba", "create", "-qy", "-p", str(prefix), *channel, *packages], check=True)
    return prefix


def prepared(folder: Path, case: dict[str, Any], copy: Path) -> tuple[Path, dict[str, str]]:
    """A built copy of the case, and the variables of a conda environment that has what it needs."""
    prefix = environment_with([f"cuda-version={case['toolkit']}", *case["conda"]])
    environment = {
        **os.environ,
        **dict.fromkeys(("PREFIX", "CUDA_HOME", "CONDA_PREFIX"), str(prefix)),
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": f"{prefix}/lib:{prefix}/nvvm/lib64",
    }
    shutil.copytree(folder, copy)
    subprocess.run(case.get("build", ":"), shell=True, cwd=copy, env=environment, check=True)
    return copy, environment


def compare_in_turns(command: list[str]) -> None:
    """Runs under `launch`. Short runs take turns with and without the watching, so that drift cancels out."""
    plain = {**os.environ, "CUSHRINK_CAPTURE": ""}
    ratios = []
    for _ in range(TURNS):
        seconds = []
        for environment in (plain, None):
            start = time.monotonic()
            subprocess.run(command, env=environment, check=True)
            seconds.append(time.monotonic() - start)
        ratios.append(seconds[1] / seconds[0])
    print(f"{statistics.median(ratios) - 1:.1%}")


def print_overheads(cushrink: Path, scratch: Path) -> None:
    listed = subprocess.run([cushrink, "toolkits"], capture_output=True, text=True, check=True).stdout
    root = Path(listed.split()[-1]).parents[1]
    (scratch / "client.py").write_text(CLIENT)
    (scratch / "k.cu").write_text("__global__ void k() {}\n")
    (scratch / "k.c").write_text("int f(int a) { return a + 1; }\n")
    commands = {
        "500 gcc compiles": ["sh", "-c", "for _ in $(seq 10); do gcc -O2 -c k.c; done"],
        "20,000 runs of true": ["sh", "-c", "for _ in $(seq 400); do /bin/true; done"],
        "500 NVRTC compiles": ["python3", "client.py", str(next(root.glob("lib*/libnvrtc.so.*")))],
        "50 nvcc compiles": [str(root / "bin/nvcc"), "-c", "k.cu"],
    }
    for name, command in commands.items():
        words = [str(cushrink), "launch", "--", sys.executable, __file__, *command]
        added = subprocess.run(words, cwd=scratch, check=True, capture_output=True, text=True).stdout
        print(f"Watching adds {added.strip()} to {name}.")


if __name__ == "__main__":
    compare_in_turns(sys.argv[1:])
