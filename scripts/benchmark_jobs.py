"""How the search scales with -j, on any machine: cicc is replaced by a script that sleeps for its measured time."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

# The first time that it sees an input, it runs cicc and keeps the result and the CPU time.
STAND_IN = """#!/bin/bash
flags= last=
for word; do
  case $last in -o) output=$word ;; esac
  case $word in *.ii) input=$word ;; */* | *.*) ;; *) flags+=" $word" ;; esac
  last=$word
done
read -r key _ < <(md5sum - <<<"$flags" | cat - "$input" | md5sum)
kept={cache}/$key
if [ -e "$kept.status" ]; then
  read -r status seconds <"$kept.status"
  sleep "$seconds"
  [ "$status" = 0 ] && cp "$kept.ptx" "$output"
else
  [[ $input != /* ]] && echo >>{cache}/misses
  TIMEFORMAT='%U %S'
  {{ time {cicc} "$@" >"$kept.log" 2>&1; }} 2>"$kept.time"
  status=$?
  [ $status = 0 ] && cp "$output" "$kept.ptx"
  # Only a test of the search has a relative path, and needs none of cicc's other files.
  [[ $input != /* ]] &&
    echo "$status $(tail -n 1 "$kept.time" | awk '{{ print $1 + $2 }}')" >"$kept.status"
fi
cat "$kept.log" >&2
exit "$status"
"""


def sleeping_toolkit(nvcc: Path, scratch: Path) -> Path:
    """The nvcc of a toolkit of links to that of `nvcc`, but for its cicc."""
    root = nvcc.resolve().parents[1]
    mirror = scratch / "toolkit"
    shutil.copytree(root, mirror, symlinks=True, copy_function=os.symlink)
    (scratch / "cache").mkdir()
    for name in ("bin/nvcc", "nvvm/bin/cicc"):
        (mirror / name).unlink()
    shutil.copy(root / "bin/nvcc", mirror / "bin/nvcc")
    cicc = mirror / "nvvm/bin/cicc"
    cicc.write_text(STAND_IN.format(cache=scratch / "cache", cicc=root / "nvvm/bin/cicc"))
    cicc.chmod(0o755)
    return mirror / "bin/nvcc"
