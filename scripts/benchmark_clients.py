"""For the benchmark: the programs of cases/other, and what watching a command costs."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

ENVIRONMENTS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cushrink" / "clients"
COMPILES = 200
CLIENT = f"""import ctypes, sys
nvrtc = ctypes.CDLL(sys.argv[1])
for number in range({COMPILES}):
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), b"__global__ void k(int *p) {{ *p = %d; }}" % number, b"k.cu", 0, None, None)
    assert nvrtc.nvrtcCompileProgram(program, 0, None) == 0
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
"""


def prepared(folder: Path, case: dict[str, Any], copy: Path) -> tuple[Path, dict[str, str]]:
    """A built copy of the case, and the variables of a conda environment that has what it needs."""
    prefix = ENVIRONMENTS / "-".join([case["toolkit"], *case["conda"]]).replace("=", "")
    if not prefix.exists():
        channel = ["--override-channels", "-c", "conda-forge"]
        packages = [f"cuda-version={case['toolkit']}", *case["conda"]]
        subprocess.run(["micromamba", "create", "-qy", "-p", str(prefix), *channel, *packages], check=True)
    environment = {
        **os.environ,
        **dict.fromkeys(("PREFIX", "CUDA_HOME", "CONDA_PREFIX"), str(prefix)),
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": f"{prefix}/lib:{prefix}/nvvm/lib64",
    }
    shutil.copytree(folder, copy)
    subprocess.run(case.get("build", ":"), shell=True, cwd=copy, env=environment, check=True)
    return copy, environment


def print_overheads(cushrink: Path, scratch: Path) -> None:
    """The best of three runs, plain and under `launch`."""
    listed = subprocess.run([cushrink, "toolkits"], capture_output=True, text=True, check=True).stdout
    root = Path(listed.split()[-1]).parents[1]
    (scratch / "client.py").write_text(CLIENT)
    (scratch / "k.cu").write_text("__global__ void k() {}\n")
    (scratch / "k.c").write_text("int f(int a) { return a + 1; }\n")
    commands = {
        "500 gcc compiles": ["sh", "-c", "for _ in $(seq 500); do gcc -O2 -c k.c; done"],
        "20,000 runs of true": ["sh", "-c", "for _ in $(seq 20000); do /bin/true; done"],
        f"{COMPILES} NVRTC compiles": ["python3", "client.py", str(next(root.glob("lib*/libnvrtc.so.*")))],
        "10 nvcc compiles": ["sh", "-c", 'for _ in $(seq 10); do "$0" -c k.cu; done', str(root / "bin/nvcc")],
    }
    for name, command in commands.items():
        best = [float("inf")] * 2
        for turn in range(6):
            start = time.monotonic()
            subprocess.run([str(cushrink), "launch", "--"] * (turn % 2) + command, cwd=scratch, check=True)
            best[turn % 2] = min(best[turn % 2], time.monotonic() - start)
        print(f"Watching adds {best[1] / best[0] - 1:.1%} to {name}, which take {best[0]:.1f} s.")
