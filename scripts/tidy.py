"""Runs clang-tidy on the given files, in parallel, skipping those that have passed as they now are.

Library headers cost clang-tidy most of its time, so they are precompiled once, and the files of a folder are
checked as one, as they are built.
"""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FLAGS = [
    "-std=gnu++20",
    "-DNDEBUG",
    "-Iinclude",
    "-isystem/usr/lib/llvm-22/include",
    '-DCUSHRINK_VERSION="0"',
    '-DCUSHRINK_CRASH_HANDLER=""',
    *(
        f'-DCUSHRINK_{name}=""'
        for name in (
            "CASES",
            "WATCH_LIBRARY",
            "COMPILER_CALLS_LIBRARY",
            "CHECKPOINT_LIBRARY",
            "COMPILERS",
            "SHADOW_LIBRARY",
            "LAUNCH_DRIVER",
            "PYTHON_PACKAGES",
            "KNOWN_BUGS",
        )
    ),
    "-DPCRE2_CODE_UNIT_WIDTH=8",
]
HEADERS = [
    "filesystem",
    "map",
    "set",
    "mutex",
    "stop_token",
    "llvm/ADT/StringExtras.h",
    "llvm/Support/FormatVariadic.h",
]
PRECOMPILED = {
    "src/language/cuda/clang/": [
        *HEADERS,
        "clang/AST/AST.h",
        "clang/AST/TypeLoc.h",
        "clang/Basic/SourceManager.h",
    ],
    "tests/unit/": [*HEADERS, "nlohmann/json.hpp", "gmock/gmock.h"],
    "": [*HEADERS, "nlohmann/json.hpp", "llvm/ADT/StringMap.h"],
}
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cushrink" / "tidy"


def with_headers(path: Path, found: set[Path]) -> set[Path]:
    """The file and every header of the project that it includes."""
    if path.is_file() and path not in found:
        found.add(path)
        for name in re.findall(r'#include "(.+)"', path.read_text()):
            with_headers(Path(os.path.normpath(path.parent / name)), found)
            with_headers(Path("include") / name, found)
    return found


def units_of(sources: list[str]) -> list[tuple[str, ...]]:
    units: dict[str, list[str]] = {}
    for source in sources:
        # These define the same names as their neighbours do.
        alone = "/preload/" in source or "CUSHRINK_EMBED(" in Path(source).read_text()
        units.setdefault(source if alone else os.path.dirname(source), []).append(source)
    return sorted(map(tuple, units.values()), key=len, reverse=True)


def stamp_of(unit: tuple[str, ...], version: bytes) -> Path:
    files: set[Path] = set()
    for source in unit:
        with_headers(Path(source), files)
    digest = hashlib.sha256(version)
    for path in [Path(".clang-tidy"), Path(__file__), *sorted(files)]:
        digest.update(path.read_bytes())
    return PASSED / digest.hexdigest()


def precompile(headers: list[str], output: Path) -> None:
    source = output.with_suffix(".h")
    source.write_text("".join(f"#include <{header}>\n" for header in headers))
    subprocess.run(
        ["clang++-22", *FLAGS, "-fpch-instantiate-templates", "-xc++-header", source, "-o", output],
        check=True,
    )


def main() -> int:
    version = subprocess.run(["clang-tidy-22", "--version"], check=True, capture_output=True).stdout
    stamps = {unit: stamp_of(unit, version) for unit in units_of(sys.argv[1:])}
    groups = {
        unit: next(p for p in PRECOMPILED if unit[0].startswith(p))
        for unit in stamps
        if not stamps[unit].exists()
    }
    PASSED.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        compiled = {
            group: Path(scratch) / f"{number}.pch" for number, group in enumerate(set(groups.values()))
        }
        list(pool.map(lambda group: precompile(PRECOMPILED[group], compiled[group]), compiled))

        def passes(unit: tuple[str, ...]) -> bool:
            joined = Path(scratch) / f"{stamps[unit].name}.cpp"
            joined.write_text("".join(f'#include "{Path(source).resolve()}" // NOLINT\n' for source in unit))
            options = ["--quiet", "--config-file=.clang-tidy", f"--header-filter=^({os.getcwd()}/|include/)"]
            command = [
                "clang-tidy-22",
                *options,
                str(joined),
                "--",
                *FLAGS,
                "-include-pch",
                str(compiled[groups[unit]]),
            ]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode == 0:
                stamps[unit].touch()
            else:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        return 0 if all(list(pool.map(passes, groups))) else 1


if __name__ == "__main__":
    sys.exit(main())
