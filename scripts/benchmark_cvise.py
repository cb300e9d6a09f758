"""Runs C-Vise in its best set-up: the preprocessed file, named .ii, with only the failing step as its test."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

TOKEN = re.compile(
    r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|\d[\w.\']*|\w+|<<=|>>=|\.\.\.|->\*?|::|\+\+|--|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|\S'
)


def nvcc_of(cushrink: Path, release: str) -> str:
    listed = json.loads(
        subprocess.run([cushrink, "toolkits", "--json"], capture_output=True, check=True).stdout
    )
    return str(next(each["path"] for each in listed["toolkits"] if each["version"].startswith(release + ".")))


def count_tokens(text: str) -> int:
    return len(TOKEN.findall(re.sub(r"^# \d.*", "", text, flags=re.MULTILINE)))


def prepare(cushrink: Path, work: Path, case: dict[str, Any]) -> str:
    """Writes test.sh beside the preprocessed file, and returns that file's name."""
    command = [nvcc_of(cushrink, case["toolkit"]), *case["command"][1:], "--keep", "-v"]
    output = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False).stderr
    lines = [line[3:] for line in output.splitlines() if line.startswith("#$ ")]
    settings = [
        line.split("=", 1) for line in lines if re.match(r"(PATH|CICC_PATH|NVVMIR_LIBRARY_DIR)=", line)
    ]
    steps = lines[-2:] if case["stage"] == "ptxas" else lines[-1:]
    if "--gen_module_id_file" not in steps[0]:
        steps[0] += " --gen_module_id_file"
    verdict = f"grep -qF {shlex.quote(case['message'])} log" if "message" in case else "[ $? = 139 ]"
    script = [
        "#!/bin/sh",
        "ulimit -c 0",
        *(f"export {name}={shlex.quote(value)}" for name, value in settings),
    ]
    (work / "test.sh").write_text("\n".join([*script, f"({' && '.join(steps)}) >log 2>&1", verdict, ""]))
    (work / "test.sh").chmod(0o755)
    return next(word for word in shlex.split(steps[0]) if word.endswith(".ii"))


def run(cushrink: Path, folder: Path, case: dict[str, Any], seconds: float) -> list[tuple[float, int]]:
    """The size in tokens over time, until C-Vise ends or the time is up."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch) / "case"
        shutil.copytree(folder, work)
        name = prepare(cushrink, work, case)
        # Counting takes a core, so the texts are kept and counted afterwards.
        texts = [(0.0, (work / name).read_text())]
        start = time.monotonic()
        words = ["cvise", "--n", str(os.cpu_count()), "--tidy", "./test.sh", name]
        environment = {**os.environ, "TMPDIR": scratch}
        with subprocess.Popen(
            words,
            cwd=work,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as cvise:
            while cvise.poll() is None and time.monotonic() - start < seconds:
                time.sleep(seconds / 40)
                texts.append((time.monotonic() - start, (work / name).read_text() or texts[-1][1]))
            if cvise.poll() is None:
                os.killpg(cvise.pid, signal.SIGKILL)
            elif cvise.returncode != 0:
                raise RuntimeError(f"C-Vise failed on {folder.name}")
        time.sleep(1)
        counts = {text: count_tokens(text) for text in {text for _, text in texts}}
        return [(moment, counts[text]) for moment, text in texts]
