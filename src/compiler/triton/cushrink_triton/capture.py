"""One call of `triton.compile`, as a file that makes it again."""

from __future__ import annotations

import os
import shutil
import sys
import traceback
from typing import Any

from .standalone import Obstacle, Standalone, place_line

# These change what is compiled, but are not among the variables that Triton's cache heeds.
FURTHER_VARIABLES = ("TRITON_ALLOW_NON_CONSTEXPR_GLOBALS", "TRITON_OVERRIDE_ARCH", "PTXAS_OPTIONS")
TOOL_VARIABLES = ("TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH", "TRITON_LIBDEVICE_PATH")
# These only make Triton print more.
DUMP_WORDS = ("DUMP", "TIMING", "DEBUG_ONLY", "DIAGNOSTICS")


def is_plain_ptxas(path: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(shutil.which("ptxas") or "")


def tool_settings() -> list[str]:
    """Those that name a file of this machine, and so stay out of the source."""
    paths = {name: os.environ[name] for name in TOOL_VARIABLES if name in os.environ}
    return [f"{name}={path}" for name, path in paths.items() if not is_plain_ptxas(path)]


def environment_lines(module: Standalone) -> str:
    heeded = sys.modules["triton._C.libtriton"].get_cache_invalidating_env_vars()
    values = {
        name: module.literal(value)
        for name, value in os.environ.items()
        if (name in heeded or name in FURTHER_VARIABLES) and not any(word in name for word in DUMP_WORDS)
    }
    for name in TOOL_VARIABLES:
        if name in os.environ and is_plain_ptxas(os.environ[name]):
            values[name] = f'{module.literal(shutil)}.which("ptxas") or "ptxas"'
    return "".join(
        f'{module.literal(os)}.environ.setdefault("{name}", {value})\n' for name, value in values.items()
    )


def keywords(module: Standalone, values: dict[str, Any]) -> str:
    return "dict(" + ", ".join(f"{name}={module.literal(value)}" for name, value in values.items()) + ")"


def by_parameter(module: Standalone, kernel: str, names: list[str], values: dict[Any, Any], form: str) -> str:
    """Triton counts parameters. Here they are named, so that one can go without a change to the others."""
    whole = {names[path[0]]: value for path, value in values.items() if len(path) == 1}
    parts = [
        f'({kernel}.arg_names.index("{names[path[0]]}"), {", ".join(map(str, path[1:]))}): {module.literal(value)}'
        for path, value in values.items()
        if len(path) > 1
    ]
    named = form.replace("VALUES", keywords(module, whole))
    return f"{{**{named}, {', '.join(parts)}}}" if parts else named


def chosen_options(target: Any, options: dict[str, Any]) -> dict[str, Any]:
    backend = sys.modules["triton.compiler"].make_backend(target)
    usual = vars(backend.parse_options({}))
    return {name: value for name, value in options.items() if name in usual and value != usual[name]}


def call_place() -> str:
    """The innermost frame that is neither Triton's nor ours."""
    ours = (os.path.dirname(sys.modules["triton"].__file__ or ""), os.path.dirname(__file__))
    for frame, line in traceback.walk_stack(sys._getframe()):
        if not frame.f_code.co_filename.startswith(ours):
            return place_line("call", line, frame.f_code.co_filename)
    return ""


def import_order(line: str) -> tuple[bool, bool, str]:
    return "triton" in line, line.startswith("from"), line


def source_of(source: Any, target: Any, options: dict[str, Any]) -> str:
    if not hasattr(source, "fn"):
        raise Obstacle("it was given IR, and no Python")
    module = Standalone()
    settings = environment_lines(module)
    kernel = module.name_of(source.fn, source.fn.fn.__name__)
    names = source.fn.arg_names
    indexed = f"{{({kernel}.arg_names.index(name),): hint for name, hint in VALUES.items()}}"
    hints = {path: value for path, value in source.attrs.items() if value}
    # A subclass of the program's own is taken for the one of Triton's that it extends.
    kind = next(each for each in type(source).__mro__ if each.__module__.startswith("triton."))
    call = f"""source = {module.literal(kind)}(
    {kernel},
    signature={keywords(module, source.signature)},
    constexprs={by_parameter(module, kernel, names, source.constants, "VALUES")},
    attrs={by_parameter(module, kernel, names, hints, indexed)},
)
triton.compile(
    source,
    target={module.literal(type(target))}{module.literal((target.backend, target.arch, target.warp_size))},
    options={keywords(module, chosen_options(target, options))},
)
"""
    # An annotation may name what the program imports only for a type checker.
    imports = ["from __future__ import annotations\n", *sorted(module.imports, key=import_order)]
    return "".join([call_place(), *imports, settings, *module.definitions, call])
