"""Notes each of a program's compiles in a journal of the session, as compiler_calls.cpp does for NVRTC."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from cushrink_python.warm import objection_to

from . import capture
from .standalone import Obstacle

numbers = itertools.count()


def entry(tag: str, value: str | bytes) -> bytes:
    """As `encodeMessage` writes a pair of strings."""

    def sized(data: bytes) -> bytes:
        return struct.pack("=Q", len(data)) + data

    return sized(sized(tag.encode()) + sized(os.fsencode(value)))


def entries_for(source: Any, target: Any, options: dict[str, Any] | None) -> Iterator[tuple[str, str]]:
    triton = sys.modules["triton"]
    yield from [("function", "triton"), ("call", "triton.compile"), ("library", sys.executable)]
    yield from [("folder", os.getcwd()), ("name", str(getattr(source, "name", "")))]
    try:
        if objection := objection_to(triton.__version__):
            raise Obstacle(objection)
        target = target or triton.runtime.driver.active.get_current_target()
        yield "source", capture.source_of(source, target, options or {})
        yield "architecture", f"sm_{target.arch}" if target.backend == "cuda" else str(target.arch)
        yield from (("setting", each) for each in capture.tool_settings())
    except Obstacle as obstacle:
        yield "obstacle", str(obstacle)
    except Exception as error:
        yield "obstacle", f"Triton {triton.__version__} is not built as cushrink expects ({error!r})"


def name_of_this_process() -> str:
    started = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    return f"{os.getpid()}-{started}"


def watched(compile_kernel: Any, session: Path) -> Any:
    @functools.wraps(compile_kernel)
    def compile_and_note(src: Any, target: Any = None, options: Any = None, *more: Any, **named: Any) -> Any:
        name = f"{name_of_this_process()}-triton{next(numbers)}"
        journal, running = session / "calls" / name, session / "running" / name
        # The session may have ended, or its disk be full; the program must not notice.
        with contextlib.suppress(OSError):
            journal.write_bytes(b"".join(entry(*each) for each in entries_for(src, target, options)))
            (session / "called").touch()
            os.link(journal, running)
        try:
            compiled = compile_kernel(src, target, options, *more, **named)
            # A search for wrong code will ask which compile has made the code of a launch.
            with contextlib.suppress(OSError, KeyError):
                if (session / "ptx").exists():
                    (session / "made" / name).write_bytes(
                        journal.read_bytes() + entry("cubin", compiled.asm["cubin"])
                    )
            return compiled
        except Exception as error:
            with contextlib.suppress(OSError):
                running.unlink()
                is_rejected = isinstance(error, sys.modules["triton"].CompilationError)
                with journal.open("ab") as file:
                    file.write(entry("rejected" if is_rejected else "raised", type(error).__name__))
                subprocess.run([session / "cushrink", "--examine-call", session, journal], check=False)
            # The program's traceback is as it would have been.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        finally:
            for each in (running, journal):
                with contextlib.suppress(OSError):
                    each.unlink()

    return compile_and_note


def start(session: str) -> None:
    """Called as Triton loads its library, which is before `triton.compiler` is whole."""

    class Importing(ModuleType):
        def __setattr__(self, name: str, value: Any) -> None:
            # Python binds a package in its parent as soon as it has been imported.
            if name == "compiler":
                value.compile = value.compiler.compile = watched(value.compile, Path(session))
                self.__class__ = ModuleType  # type: ignore[assignment]
            ModuleType.__setattr__(self, name, value)

    sys.modules["triton"].__class__ = Importing
