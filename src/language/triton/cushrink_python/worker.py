"""Lists candidates: reads input.py and request.json in the current folder, and writes candidates.json."""

from __future__ import annotations

import importlib
import json
import os
import pkgutil
from pathlib import Path

from . import passes, warm
from .dead_code import DeadCode
from .text import Text
from .tracing import add_types

INPUT = "input.py"


def main() -> None:
    modules = {
        each.name: importlib.import_module(f"{passes.__name__}.{each.name}")
        for each in pkgutil.iter_modules(passes.__path__)
    }
    warm.load_triton()
    warm.wait_for(INPUT)
    request = json.loads(Path("request.json").read_bytes())
    text = Text(Path(INPUT).read_bytes())
    text.avoided_names = set(request["avoided_names"])
    add_types(text, INPUT)
    dead = DeadCode(text)
    listed = {
        name: list(modules[name.removeprefix("py-")].candidates(text, dead)) for name in request["passes"]
    }
    Path("candidates.json").write_text(json.dumps(listed))
    # Python's own tidying takes longer than the rest.
    os._exit(0)
