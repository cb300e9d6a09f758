"""Checks that a folder of src/ or include/ includes only from itself and from those below it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ORDER = "system process syntax failure language compiler gpu search capture target explain report batch cli".split()  # noqa: SIM905


def main() -> int:
    faults = [
        f"{file.relative_to(ROOT)} includes from {used}, which lies above it"
        for top in (ROOT / "src", ROOT / "include/cushrink")
        for file in top.rglob("*.*")
        for used in re.findall(r'#include "cushrink/(\w+)/', file.read_text())
        if ORDER.index(used) > ORDER.index(file.relative_to(top).parts[0])
    ]
    sys.stdout.writelines(f"{fault}\n" for fault in faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
