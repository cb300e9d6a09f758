"""How the search scales with -j, on any machine: cicc is replaced by a program that sleeps for its measured time."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path


def sleeping_toolkit(nvcc: Path, scratch: Path) -> Path:
    """The nvcc of a toolkit of links to that of `nvcc`, but for its cicc."""
    root = nvcc.resolve().parents[1]
    mirror = scratch / "toolkit"
    shutil.copytree(root, mirror, symlinks=True, copy_function=os.symlink)
    (scratch / "cache").mkdir()
    for name in ("bin/nvcc", "nvvm/bin/cicc"):
        (mirror / name).unlink()
    shutil.copy(root / "bin/nvcc", mirror / "bin/nvcc")
    places = [f'-DCACHE="{scratch / "cache"}"', f'-DCICC="{root / "nvvm/bin/cicc"}"']
    source = Path(__file__).with_name("sleeping_cicc.c")
    subprocess.run(["cc", "-O2", "-static", *places, source, "-o", mirror / "nvvm/bin/cicc"], check=True)
    return mirror / "bin/nvcc"
