"""Checks that a folder of src/ or include/ includes only from itself and from those below it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ORDER = "system process syntax failure language compiler records logs capture input search reduction explain report rescue investigation job batch cli".split()  # noqa: E501, SIM905
# For a folder: the headers below it in that order which it must still do without.
PARTICULAR = r"compiler/(nvcc|ptxas|clang|nvrtc|nvvm|nvjitlink|library|triton)/|language/\w+/"
UNKNOWN_TO = {
    "logs": "records/",
    "capture": "logs/",
    "search": PARTICULAR,
    "reduction": PARTICULAR,
    "explain": PARTICULAR,
    "report": PARTICULAR,
    "job": PARTICULAR + r"|investigation/\w+/",
    "batch": PARTICULAR,
    "cli": PARTICULAR + r"|investigation/\w+/",
}


def main() -> int:
    faults = [
        f"{file.relative_to(ROOT)} must not include {used}"
        for top in (ROOT / "src", ROOT / "include/cushrink")
        for file in top.rglob("*.*")
        for folder in file.relative_to(top).parts[:1]
        for used in re.findall(r'#include "cushrink/(.+)"', file.read_text())
        if ORDER.index(used.split("/")[0]) > ORDER.index(folder)
        or re.match(UNKNOWN_TO.get(folder, "$"), used)
    ]
    sys.stdout.writelines(f"{fault}\n" for fault in faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
