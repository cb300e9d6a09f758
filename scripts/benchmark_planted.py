"""For the benchmark: each program of cases/planted with each small bug of bugs.json in its kernel."""

from __future__ import annotations

import json
from pathlib import Path

from benchmark_clients import environment_with

TOOLKIT = "13.2"
FLAGS = ["-arch=sm_90", "-std=c++17", "--expt-relaxed-constexpr"]


def write_cases(planted: Path, scratch: Path, names: list[str]) -> list[Path]:
    """A name is `planted`, a program's, or that and a bug's, as in `cute-mma-switch`."""
    folders = []
    for file in sorted(planted.glob("*/library.json")):
        library = json.loads(file.read_text())
        for name, bug in json.loads((planted / "bugs.json").read_text()).items():
            folder = scratch / f"{file.parent.name}-{name}"
            if not {"planted", file.parent.name, folder.name} & set(names):
                continue
            prefix = environment_with(library["conda"]) if library["conda"] else ""
            source = file.with_name("input.cu").read_text()
            for part in ("declarations", "statements"):
                source = source.replace(f"// {part.upper()}", bug[part])
            flags = [flag.format(prefix=prefix) for flag in library["flags"]]
            case = {
                "command": ["nvcc", *FLAGS, *flags, "-c", "input.cu"],
                "toolkit": TOOLKIT,
                "kind": bug["kind"],
            }
            folder.mkdir()
            (folder / "input.cu").write_text(source)
            (folder / "case.json").write_text(json.dumps(case))
            folders.append(folder)
    return folders
