"""Gets Triton ready to compile one file, in a process that cushrink may copy for each further file."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

# Earlier releases describe a kernel's constants and hints in another way.
OLDEST_RELEASE = (3, 3)
PR_SET_NAME = 15


def objection_to(version: str) -> str:
    """Why this release cannot be used; empty if it can."""
    if tuple(int(part) for part in version.split(".")[:2]) >= OLDEST_RELEASE:
        return ""
    return "cushrink knows the internals of Triton from {}.{} on, and this is {}".format(
        *OLDEST_RELEASE, version
    )


def load_triton() -> Any:
    # conda's Triton looks for ptxas in PATH, as if its environment were active.
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ.get("PATH", "")
    os.environ["TRITON_CACHE_DIR"] = os.path.join(os.environ["TMPDIR"], "cache")
    import triton
    import triton.compiler.code_generator

    if objection := objection_to(triton.__version__):
        sys.exit(objection)
    # The cache is a new one, so its key need not hold a digest of all of Triton, which takes seconds.
    for name in ("triton.runtime.cache", "triton.compiler.compiler"):
        vars(sys.modules[name])["triton_key"] = str
    return triton


def wait_for(file: str) -> None:
    """Reads the file's first byte through C's `fopen`, which is where a checkpoint pauses the process."""
    libc = ctypes.CDLL(None)
    # A limit on one program goes by this name.
    libc.prctl(PR_SET_NAME, b"triton", 0, 0, 0)
    libc.fopen.restype = ctypes.c_void_p
    if stream := libc.fopen(os.fsencode(file), b"r"):
        libc.fgetc(ctypes.c_void_p(stream))
