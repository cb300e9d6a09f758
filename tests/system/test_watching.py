"""A watched command runs as it does alone, and no compiler failure under it is called something else."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from harness import CUSHRINK, TOOLS, Test, main, source_of, wait_until

SWITCH = source_of("switch-unreachable-default")
COUNTS_SIGNALS = """import pathlib, signal, sys, time
got = []
for number in signal.SIGINT, signal.SIGUSR1, signal.SIGTERM:
    signal.signal(number, lambda number, _: got.append(number))
pathlib.Path("ready").touch()
while signal.SIGTERM not in got:
    time.sleep(0.01)
    pathlib.Path("got").write_text(str(len(got)))
print(got)
"""
COMPILES_INPUT = """import ctypes as c, sys
nvrtc, program = c.CDLL(sys.argv[1]), c.c_void_p()
nvrtc.nvrtcCreateProgram(c.byref(program), sys.stdin.buffer.read(), b"k.cu", 0, None, None)
options = [word.encode() for word in sys.argv[2:]]
sys.exit(nvrtc.nvrtcCompileProgram(program, len(options), (c.c_char_p * len(options))(*options)))
"""


class Watching(Test):
    def nvrtc(self):
        return next(Path(self.nvcc("13.0")).parents[1].glob("lib/libnvrtc.so.13.*")).resolve()

    def test_input_reaches_a_renamed_library_with_a_blank_in_its_options(self):
        renamed = self.folder / "wheel.libs/libnvrtc-672ee683.so.13"
        self.write("my headers/mode.h", SWITCH)
        renamed.parent.mkdir()
        shutil.copy(self.nvrtc(), renamed)
        command = [
            sys.executable,
            self.write("app.py", COMPILES_INPUT),
            renamed,
            f"-I{self.folder}/my headers",
        ]
        env = {"LD_LIBRARY_PATH": self.nvrtc().parent}
        report = self.reduce([*command, "-arch=compute_80"], input='#include "mode.h"\n', env=env)
        self.assertEqual((report["compiler"]["name"], report["failure"]["kind"]), ("nvrtc", "crash"))
        again = self.call("sh", self.out / "repro.sh", env={**env, "LIBRARY": renamed})
        self.assertIn("Segmentation fault", again.stderr)

    def test_the_command_keeps_its_terminal(self):
        ours, theirs = pty.openpty()
        os.write(ours, b"typed\n")
        line = "test -t 0 && test -t 1 && read word && test $word = typed"
        done = subprocess.run(
            [CUSHRINK, "check", "--", line], stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, check=False
        )
        self.assertIn(b"the command succeeds", done.stdout)
        os.close(ours)
        os.close(theirs)

    def test_sanitized_programs_run(self):
        self.write("a.c", "int main(void) { return 7; }\n")
        for sanitizer in ("address", "thread"):
            self.assertEqual(self.call("gcc", f"-fsanitize={sanitizer}", "a.c").returncode, 0)
            # GCC 12's runtimes do not bear the wider address randomisation of later kernels.
            line = "./a.out; test $? = 7 && ASAN_OPTIONS=detect_leaks=0 ./a.out"
            self.cushrink("launch", "--", "setarch", "-R", "sh", "-c", line, status=7)

    def test_each_signal_arrives_once(self):
        words = [CUSHRINK, "launch", "--", sys.executable, self.write("app.py", COUNTS_SIGNALS)]
        with subprocess.Popen(
            words, cwd=self.folder, stdout=subprocess.PIPE, start_new_session=True
        ) as running:
            wait_until((self.folder / "got").exists)
            sent = [(os.killpg, signal.SIGINT), (os.kill, signal.SIGUSR1), (os.kill, signal.SIGINT)]
            for count, (send, number) in enumerate(sent, 1):
                send(running.pid, number)
                wait_until(lambda least=count: int((self.folder / "got").read_text() or 0) >= least)
            running.terminate()
            self.assertEqual(json.loads(running.communicate()[0]), [2, 10, 2, 15])
        self.assertEqual(running.returncode, 0)

    def test_a_stop_ends_a_command_that_ignores_it(self):
        line = "trap '' TERM; sleep 1000 & echo $! >pid; wait"
        with subprocess.Popen(
            [CUSHRINK, "check", "-q", "--", line], cwd=self.folder, stderr=subprocess.PIPE
        ) as running:
            wait_until(lambda: (self.folder / "pid").exists() and (self.folder / "pid").read_text())
            running.terminate()
            self.assertIn(b"stopped", running.communicate()[1])
        self.assertFalse(Path("/proc", (self.folder / "pid").read_text().strip()).exists())

    def test_a_server_that_outlives_the_command_is_not_spoilt(self):
        os.mkfifo(self.folder / "request")
        server = "read _ <request; env >variables 2>complaints; touch done"
        self.cushrink("launch", "--", "sh", "-c", f"setsid sh -c '{server}' >/dev/null 2>&1 &")
        (self.folder / "request").write_text("\n")
        wait_until((self.folder / "done").exists)
        self.assertEqual((self.folder / "complaints").read_text(), "")
        self.assertNotIn("LD_PRELOAD", (self.folder / "variables").read_text())

    def test_sccache(self):
        sccache = TOOLS / "sccache/bin/sccache"
        self.need(sccache.exists(), "sccache")
        env = {"SCCACHE_DIR": self.folder / "cache", "SCCACHE_SERVER_UDS": self.folder / "socket"}
        self.addCleanup(self.call, sccache, "--stop-server", env=env)
        self.write("a.cu", SWITCH)
        self.write("Makefile", f"a.o: a.cu\n\t{sccache} {self.nvcc('13.0')} -arch=sm_80 -c a.cu -o a.o\n")
        for night in ("new", "known"):
            log = self.cushrink("launch", "-o", "failures", "--", "make", env=env, status=2)
            summary = self.json_of("batch", "--no-sweep", "-o", "bugs", "failures")
            self.assertEqual([bug["status"] for bug in summary["bugs"]], [night])
        self.assertIn("cicc crashes", self.cushrink("triage", "-", input=log.stdout + log.stderr).stdout)
        self.assertEqual(self.reduce(["make"], env=env)["failure"]["stage"], "cicc")
        self.write("a.cu", "int mended;\n")
        self.assertEqual(self.cushrink("launch", "-o", "failures", "--", "make", env=env).stderr, "")
        self.assertEqual(self.json_of("batch", "-o", "bugs", "failures")["counts"]["fixed"], 1)

    def test_a_compiler_that_cannot_be_seen_or_reduced_is_named(self):
        # A package that holds NVRTC under other names, as one that is linked with it statically does.
        hidden = self.nvrtc().read_bytes().replace(b"nvrtcCompileProgram", b"hidenCompileProgram")
        self.write("package/warp.so", hidden)
        self.write(
            "app.py", "import ctypes\nctypes.CDLL('./package/warp.so').nvrtcVersion\nctypes.string_at(0)\n"
        )
        result = self.cushrink("check", "--", sys.executable, "app.py", status=2)
        self.assertIn("warp.so has NVRTC linked into it statically", result.stderr)
        shutil.copy("/bin/sh", self.folder / "tileiras")
        result = self.cushrink("check", "--", "./tileiras", "-c", "kill -SEGV $$", status=2)
        self.assertIn("neither judge nor reduce", result.stderr)

    def test_a_record_names_the_architecture_that_native_stood_for(self):
        self.write("a.cu", SWITCH)
        self.cushrink(
            "launch", "-o", "failures", "--", self.nvcc("13.0"), "-arch=native", "-c", "a.cu", status=139
        )
        record = json.loads(next(self.folder.glob("failures/*.json")).read_text())
        self.assertIn(f"-arch={record['failure']['architecture']}", record["command"]["flags"])


if __name__ == "__main__":
    main()
