"""Whether the slices of the files in a compile_commands.json compile. docs/benchmark.md has the method."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

CHECK = Path(
    os.environ.get("CUSHRINK_CHECK_SLICES", Path(__file__).resolve().parents[1] / "build/check_slices")
)
PROBES_OF_A_FILE = 3


def check(entry: dict[str, Any], keep: str) -> dict[str, Any]:
    words = entry.get("arguments") or shlex.split(entry["command"])
    done = subprocess.run(
        [str(CHECK), str(PROBES_OF_A_FILE), keep, *words], cwd=entry["directory"], capture_output=True
    )
    result: dict[str, Any] = json.loads(done.stdout or '{"error": "check_slices died"}')
    return result


def print_slices(databases: list[str], keep: str) -> None:
    """Names what each rejected slice lacked as it goes, and ends with a row for each database."""
    rows = []
    for database in databases:
        entries = [each for each in json.loads(Path(database).read_text()) if "nvcc" in str(each)]
        files, slices = 0, []
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for entry, result in zip(entries, pool.map(lambda each: check(each, keep), entries)):
                if "error" in result:
                    print(f"{entry['file']}: left out: {result['error']}", flush=True)
                    continue
                files += 1
                slices += result["slices"]
                for each in result["slices"]:
                    if each["complaints"]:
                        cure = ", ".join(each["lost"][:8]) + " and a margin" * (each["margin"] > 0)
                        print(
                            f"{entry['file']}: {each['probe'][:100] or 'the source file'}\n"
                            f"    {each['complaints'][0]}\n"
                            f"    {'compiles with ' + cure if each['compiles'] else 'not repaired'}"
                            f" ({len(each['complaints'])} rejected, {each['tokens']:,} of {result['tokens']:,} tokens)",
                            flush=True,
                        )
        first = sum(not each["complaints"] for each in slices)
        repaired = sum(each["compiles"] for each in slices)
        share = 100 * first / max(len(slices), 1)
        rows.append(f"| {database} | {files} | {len(slices)} | {first} ({share:.0f}%) | {repaired} |")
    print(
        "\n| Database | Files | Slices | Compile at once | Compile after repair |\n|---|---:|---:|---:|---:|"
    )
    print("\n".join(rows))
