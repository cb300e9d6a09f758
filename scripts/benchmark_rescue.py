"""Which of the corpus's crashes and internal errors `rescue` gets past, and what that costs."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import benchmark_cvise

KINDS = ("crash", "verifier", "internal-error")


def print_table(cushrink: Path, cases: list[Path]) -> None:

    print("\n| Case | Change | Failing compile, seconds | Rescued |\n|---|---|---:|---:|")
    ratios = []
    count = 0
    for folder in cases:
        case = json.loads((folder / "case.json").read_text())
        if case["kind"] not in KINDS or case["command"][0] != "nvcc":
            continue
        call = [benchmark_cvise.nvcc_of(cushrink, case["toolkit"]), *case["command"][1:]]
        rescuing = [str(cushrink), "rescue", "--json", "--", *call]
        seconds = []
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(folder, Path(scratch) / "case")
            environment = {**os.environ, "XDG_CACHE_HOME": scratch}
            for words in (call, rescuing):
                start = time.monotonic()
                done = subprocess.run(words, cwd=copy, env=environment, capture_output=True, check=False)
                seconds.append(time.monotonic() - start)
        changes = {each["change"] for each in json.loads(done.stdout)["rescued"]}
        cells = [folder.name, ", ".join(sorted(changes)) or "none", *(f"{each:.1f}" for each in seconds)]
        print("| " + " | ".join(cells) + " |", flush=True)
        count += 1
        if done.returncode == 0:
            ratios.append(seconds[1] / seconds[0])
    median = statistics.median(ratios)
    print(f"\n{len(ratios)} of {count} are rescued, in a median of {median:.1f} failing compiles.")
