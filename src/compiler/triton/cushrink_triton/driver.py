"""Runs a file that compiles a kernel, as `python FILE` does, with the flags before it as overriding options."""

from __future__ import annotations

import ast
import os
import runpy
import sys
import traceback
from typing import Any

from cushrink_python import warm


def override(triton: Any, settings: dict[str, str]) -> None:
    architecture = settings.pop("arch", "")
    values = {name: ast.literal_eval(value) for name, value in settings.items()}
    # What is switched off is a hint on a loop; the rest are options of the launch.
    hints = {name for name, value in values.items() if value is False}
    compile_kernel, start_range = triton.compile, triton.language.range.__init__

    def compile_with(source: Any, target: Any = None, options: dict[str, Any] | None = None) -> Any:
        if architecture.startswith("sm_"):
            target = type(target)("cuda", int(architecture.removeprefix("sm_")), 32)
        given = {name: value for name, value in values.items() if name not in hints}
        return compile_kernel(source, target=target, options={**(options or {}), **given})

    def start_without_hints(*arguments: Any, **keywords: Any) -> None:
        start_range(*arguments, **{name: value for name, value in keywords.items() if name not in hints})

    triton.compile, triton.language.range.__init__ = compile_with, start_without_hints


def main() -> None:
    *flags, file = sys.argv[1:]
    override(
        warm.load_triton(), {name: value for name, _, value in (flag[1:].partition("=") for flag in flags)}
    )
    warm.wait_for(file)
    status = 0
    try:
        runpy.run_path(file, run_name="__main__")
    except Exception as error:
        # A plain run has none of the frames of this file and of runpy.
        ours = (__file__, runpy.run_path.__code__.co_filename)
        shown = traceback.TracebackException.from_exception(error)
        shown.stack[:] = [frame for frame in shown.stack if frame.filename not in ours]
        sys.stdout.flush()
        sys.stderr.writelines(shown.format())
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    # Python's own tidying takes longer than a small compile.
    os._exit(status)
