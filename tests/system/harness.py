"""What the system tests share: the program, the cases, and a fake compiler."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CUSHRINK = os.environ.get("CUSHRINK", str(ROOT / "build/cushrink"))

# For what no toolkit does on demand. Fails as `action` says while the source has `trigger` in it.
FAKE = """#!/bin/sh
for word; do
  case $word in
    --version) echo "Cuda compilation tools, release 6.0, V6.0.1"; exit ;;
    --dryrun) exit 1 ;;
    *.cu) source=$word ;;
  esac
done
{before}
grep -q trigger "$source" || exit 0
{action}
"""
FAKE_SOURCE = (
    "int unused(int a) { return a + 1; }\nstruct S { int x; };\nint trigger(S s) { return unused(s.x); }\n"
)
PHINODE = """echo 'PHINode should have one entry for each predecessor of its parent basic block!' >&2
echo "  %v$$ = phi float [ %a, %204 ]" >&2; echo 'Broken module found, compilation aborted!' >&2; exit 1"""


@functools.cache
def toolkits():
    listed = json.loads(
        subprocess.run([CUSHRINK, "toolkits", "--json"], capture_output=True, check=True).stdout
    )
    return {release_of(toolkit["version"]): toolkit["path"] for toolkit in listed["toolkits"]}


def release_of(version):
    return ".".join(version.split(".")[:2])


def case_folder(name):
    return next((ROOT / "cases").glob(f"*/{name}"))


def case(name):
    return json.loads((case_folder(name) / "case.json").read_text())


def source_of(name):
    return (case_folder(name) / "input.cu").read_text()


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("waited in vain")
        time.sleep(0.02)


LONG_RUN = "a further example of a path that has another test; CUSHRINK_ALL_TESTS=1 runs it"
long_run = unittest.skipUnless(os.environ.get("CUSHRINK_ALL_TESTS"), LONG_RUN)
TOOLS = Path(os.environ.get("XDG_DATA_HOME", Path.home() / ".local/share")) / "cushrink"


class Test(unittest.TestCase):
    maxDiff = None
    program = CUSHRINK

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cushrink-test-"))
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        self.out = self.folder / "out"
        start = time.monotonic()
        self.addCleanup(lambda: print(f"{time.monotonic() - start:.0f} s ", end="", file=sys.stderr))

    def need(self, present, what):
        if not present:
            (self.fail if os.environ.get("CI") else self.skipTest)(f"needs {what}")

    def nvcc(self, release):
        self.need(release in toolkits(), f"CUDA {release}: cushrink toolkits install {release}")
        return toolkits()[release]

    def write(self, name, content, executable=False):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(0o755 if executable else 0o644)
        return path

    def fake(self, action, before=""):
        self.write("input.cu", FAKE_SOURCE)
        return [
            self.write("bin/nvcc", FAKE.format(action=action, before=before), executable=True),
            "-c",
            "input.cu",
        ]

    def command_of(self, name):
        """Copies a case here and returns its command."""
        shutil.copytree(case_folder(name), self.folder, dirs_exist_ok=True)
        program, *arguments = case(name)["command"]
        return [Path(self.nvcc(case(name)["toolkit"])).with_name(program), *arguments]

    def call(self, *words, env=None, **options):
        environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
        options = {"cwd": self.folder, "env": environment, "capture_output": True, **options}
        return subprocess.run(
            [str(word) for word in words], text=True, errors="replace", check=False, **options
        )

    def cushrink(self, *words, status=0, **options):
        result = self.call(CUSHRINK, *words, **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def json_of(self, subcommand, *words, **options):
        return json.loads(self.cushrink(subcommand, "--json", *words, **options).stdout)

    def reduce(self, command, *options, sweep=False, **more):
        options = [*options, *([] if sweep else ["--no-sweep"])]
        report = self.json_of("reduce", "-o", self.out, *options, "--", *command, **more)
        self.assertTrue(report["repro"]["verified"])
        return report

    def repro(self):
        return (self.out / "repro.cu").read_text()

    def replay(self, nvcc):
        return self.call(
            "sh", self.out / "repro.sh", env={"NVCC": nvcc, "PTXAS": Path(nvcc).with_name("ptxas")}, cwd="/"
        )


def main():
    result = unittest.main(exit=False, verbosity=2).result
    lacking = [reason for _, reason in result.skipped if reason != LONG_RUN]
    sys.exit(1 if not result.wasSuccessful() else 77 if lacking else 0)
