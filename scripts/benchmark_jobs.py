"""How the search scales with -j, on any machine: cicc is replaced by a script that sleeps for its measured time."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

# The first time that it sees an input, it runs cicc and keeps the result and the CPU time. After that it starts one process, so that
# sixteen of it fit on two cores.
STAND_IN = """#!/bin/bash
pause() {{ read -r -t "$1" <>{cache}/silent; }}
flags= last=
for word; do
  case $last in -o) output=$word ;; esac
  case $word in *.ii) input=$word ;; */* | *.*) ;; *) flags+=" $word" ;; esac
  last=$word
done
key=$(md5sum - "$input" <<<"$flags")
key=${{key:0:16}}${{key#*$'\\n'}}
kept={cache}/${{key:0:48}}
if [ -e "$kept.status" ]; then
  read -r status seconds <"$kept.status"
  pause "$seconds"
  [ "$status" = 0 ] && {{ read -r -d '' text <"$kept.ptx"; echo "$text" >"$output"; }}
else
  # A test that is always cancelled is never kept, and should not take a core while it waits for that.
  [ -e {cache}/warm ] && pause 0.1
  [[ $input != /* ]] && echo >>{cache}/misses
  TIMEFORMAT='%U %S'
  {{ time {cicc} "$@" >"$kept.log" 2>&1; }} 2>"$kept.time"
  status=$?
  [ $status = 0 ] && cp "$output" "$kept.ptx"
  # Only a test of the search has a relative path, and needs none of cicc's other files.
  [[ $input != /* ]] &&
    echo "$status $(tail -n 1 "$kept.time" | awk '{{ print $1 + $2 }}')" >"$kept.status"
fi
read -r -d '' text <"$kept.log"
echo "$text" >&2
exit "$status"
"""


def sleeping_toolkit(nvcc: Path, scratch: Path) -> Path:
    """The nvcc of a toolkit of links to that of `nvcc`, but for its cicc."""
    root = nvcc.resolve().parents[1]
    mirror = scratch / "toolkit"
    shutil.copytree(root, mirror, symlinks=True, copy_function=os.symlink)
    (scratch / "cache").mkdir()
    os.mkfifo(scratch / "cache/silent")
    for name in ("bin/nvcc", "nvvm/bin/cicc"):
        (mirror / name).unlink()
    shutil.copy(root / "bin/nvcc", mirror / "bin/nvcc")
    cicc = mirror / "nvvm/bin/cicc"
    cicc.write_text(STAND_IN.format(cache=scratch / "cache", cicc=root / "nvvm/bin/cicc"))
    cicc.chmod(0o755)
    return mirror / "bin/nvcc"
