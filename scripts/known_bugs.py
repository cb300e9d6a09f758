#!/usr/bin/env python3
"""Writes data/known-bugs.json and docs/known-bugs.md, by running cases/small on every toolkit installed.

scripts/known_bugs.py [CUSHRINK]
"""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CUSHRINK = str(Path(sys.argv[1]).resolve()) if sys.argv[1:] else str(ROOT / "build/cushrink")
# Enough to tell a hang or a runaway of these small files from a compile.
LIMITS = ["--timeout", "4", "--memory-limit", "1G"]
INTRODUCTION = """# Known bugs

Compiler bugs that cushrink names when it meets them. `scripts/known_bugs.py` makes this page and `data/known-bugs.json` by compiling
each example with CUDA {releases}. A workaround here was verified on the example only. The releases also include any
that the public report names.
"""


def ask(arguments: list[str], folder: Path = ROOT) -> Any:
    done = subprocess.run(
        [CUSHRINK, arguments[0], "--json", *arguments[1:]], cwd=folder, capture_output=True, check=False
    )
    return json.loads(done.stdout)


def release_of(version: str) -> str:
    return ".".join(version.split(".")[:2])


def entry_for(folder: Path, versions: list[str]) -> dict[str, Any] | None:
    case = json.loads((folder / "case.json").read_text())
    if case["kind"] in ("wrong-code", "diagnostic"):
        return None
    call = [*LIMITS, "--", *case["command"]]
    own = ask(["sweep", "--toolkit", case["toolkit"], "--toolkits", case["toolkit"], *call], folder)
    failure = own["failure"]
    seen = {version: ask(["check", "--toolkit", version, *call], folder) for version in versions}
    signatures = {
        version: report["failure"]["signature"]
        for version, report in seen.items()
        # In one step, a file this small meets one bug, whatever shape that takes in each release.
        if report["failure"] and report["failure"]["stage"] == failure["stage"]
    }
    later = versions[versions.index(list(signatures)[-1]) + 1 :]
    sources = "".join(file.read_text() for file in sorted(folder.iterdir()) if file.name != "case.json")
    links = case.get("public_report", [])
    return {
        "id": folder.name,
        "stage": failure["stage"],
        "kind": failure["kind"],
        "reason": failure["reason"],
        "message": re.sub(r"\S*/cushrink-\S*/", "", failure["message"]),
        "signatures": signatures,
        "affected": sorted({*map(release_of, signatures), *case.get("reported_on", [])}),
        "fixed_in": release_of(later[0])
        if later and all(seen[v].get("result") == "compiles" for v in later)
        else None,
        "links": [links] if isinstance(links, str) else links,
        "workaround": next((each["description"] for each in own["workarounds"]), ""),
        "words": sorted(set(re.findall(r"[A-Za-z_]\w*", re.sub(r"//.*", "", sources)))),
    }


def section_for(bug: dict[str, Any]) -> str:
    lines = [
        f"\n## {bug['id']}\n\n```text\n{bug['message']}\n```\n",
        f"- {bug['stage']}, {bug['kind']}. Example: [cases/small/{bug['id']}](../cases/small/{bug['id']}).",
        f"- Seen with CUDA {', '.join(bug['affected'])}."
        + (f" Compiles from {bug['fixed_in']} on." if bug["fixed_in"] else ""),
        *([f"- Workaround: {bug['workaround']}."] if bug["workaround"] else []),
        *(f"- Public report: <{link}>" for link in bug["links"]),
    ]
    return "\n".join(lines) + "\n"


def main() -> None:
    versions = [toolkit["version"] for toolkit in ask(["toolkits"])["toolkits"]]
    with ThreadPoolExecutor(2) as pool:
        bugs = [
            bug
            for bug in pool.map(
                lambda folder: entry_for(folder, versions), sorted((ROOT / "cases/small").iterdir())
            )
            if bug
        ]
    entries = ",\n".join(json.dumps(bug) for bug in bugs)
    (ROOT / "data/known-bugs.json").write_text(f'{{"schema": 1, "bugs": [\n{entries}\n]}}\n')
    releases = ", ".join(dict.fromkeys(map(release_of, versions)))
    (ROOT / "docs/known-bugs.md").write_text(
        INTRODUCTION.format(releases=releases) + "".join(map(section_for, bugs))
    )


if __name__ == "__main__":
    main()
