"""What finding a wrong launch costs beside the plain run, and what its reduction takes. Needs a GPU."""

import json
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

# What cushrink says once it has the launch, and once it has reduced the PTX.
FOUND = "is the first that was seen to go wrong"
GOES_ON = "The PTX is reduced"


def seconds_of(words: list[str], folder: Path) -> float:
    start = time.monotonic()
    subprocess.run(words, cwd=folder, capture_output=True, check=False)
    return time.monotonic() - start


def plain_seconds(case: dict[str, Any], folder: Path) -> float:
    """Of a second run, whose framework has filled its caches; for a call of nvcc, of its build and run."""
    command: list[str] = case["command"]
    if command[0] == "nvcc":
        program = ["./program", *shlex.split(case.get("run_args", ""))]
        return seconds_of(command, folder) + seconds_of(program, folder)
    seconds_of(command, folder)
    return seconds_of(command, folder)


def measure(cushrink: Path, case: dict[str, Any], folder: Path) -> list[object]:
    subprocess.run(case.get("build", "true"), shell=True, cwd=folder, capture_output=True, check=True)
    plain = plain_seconds(case, folder)
    options = ["--time-budget", "300", *(["--run-args", case["run_args"]] if "run_args" in case else [])]
    words = [
        str(cushrink),
        "reduce",
        "--wrong-code",
        "--no-sweep",
        "-o",
        "out",
        *options,
        "--",
        *case["command"],
    ]
    marks: dict[str, float] = {}
    start = time.monotonic()
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as running:
        for line in running.stderr or []:
            for mark in (FOUND, GOES_ON):
                if mark.encode() in line:
                    marks.setdefault(mark, time.monotonic() - start)
    whole = time.monotonic() - start
    if running.returncode != 0:
        return [f"{plain:.1f}", f"{whole:.1f}", f"exit status {running.returncode}", "", "", ""]
    repro = json.loads((folder / "out/report.json").read_text())["repro"]
    instructions = re.findall(r"^ +[a-z@].*;$", (folder / "out/repro.ptx").read_text(), re.MULTILINE)
    source = [repro["tokens"], f"{whole - marks[FOUND]:.1f}"] if repro["file"] == "repro.cu" else ["", ""]
    ptx = [len(instructions), f"{marks.get(GOES_ON, whole) - marks[FOUND]:.1f}"]
    return [f"{plain:.1f}", f"{marks[FOUND]:.1f}", *ptx, *source]


def print_table(cushrink: Path, cases: Path, names: list[str]) -> None:
    print(
        "| Case | Plain run, seconds | To the verdict | PTX instructions | Seconds | Source tokens | Seconds |"
    )
    print("|---|---:|---:|---:|---:|---:|---:|")
    for file in sorted(cases.glob("*/*/case.json")):
        case = json.loads(file.read_text())
        if case.get("stage") == "runtime" and (not names or file.parent.name in names):
            with tempfile.TemporaryDirectory() as scratch:
                cells = measure(cushrink, case, Path(shutil.copytree(file.parent, Path(scratch) / "case")))
            print("| " + " | ".join(map(str, [file.parent.name, *cells])) + " |", flush=True)
