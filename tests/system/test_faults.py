"""Signals, a full disk, and compilers or a Clang that misbehave."""

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from harness import CUSHRINK, PHINODE, Test, main, wait_until

# Runs a program with personality(2) and ptrace(2) refused, as a container's seccomp profile does.
CONFINED = """#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_personality, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog program = {5, code};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) return 99;
  return execv(argv[1], argv + 1);
}
"""


def processes_using(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if str(folder).encode() in (process / "environ").read_bytes():
                found.append(process.name)
        except OSError:
            pass
    return found


class Faults(Test):
    def start(self, command, *options):
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir(exist_ok=True)
        words = [CUSHRINK, "reduce", "-q", "--no-sweep", "-o", self.out, *options, "--", *command]
        running = subprocess.Popen(
            words, cwd=self.folder, env={**os.environ, "TMPDIR": str(self.scratch)}, stdout=subprocess.DEVNULL
        )
        self.addCleanup(running.wait)
        self.addCleanup(running.kill)
        return running

    def test_signals_at_random_moments(self):
        command = self.command_of("nua-constexpr-initializer-type")
        moments = random.Random(7)
        for number in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
            written = (self.out / "repro.cu").stat().st_mtime_ns if self.out.exists() else 0
            running = self.start(command, "--resume")
            wait_until(
                lambda w=written: (
                    (self.out / "repro.sh").exists() and (self.out / "repro.cu").stat().st_mtime_ns > w
                )
            )
            time.sleep(moments.uniform(0, 0.5))
            running.send_signal(number)
            self.assertIn(running.wait(), (0, -signal.SIGKILL) if number == signal.SIGKILL else (0,))
            wait_until(
                lambda: not processes_using(self.scratch) and not any(self.scratch.iterdir()), seconds=30
            )
            self.assertIn("initializer type does not match", self.replay(command[0]).stderr)
        self.assertIn(
            "Resuming from",
            self.cushrink("reduce", "--resume", "--no-sweep", "-o", self.out, "--", *command).stderr,
        )
        self.assertTrue(json.loads((self.out / "report.json").read_text())["repro"]["complete"])

    def test_the_time_budget_ends_with_a_verified_repro(self):
        command = self.command_of("loop-goto-sm120")
        self.assertFalse(self.reduce(command, "--time-budget", "1")["repro"]["complete"])
        self.assertNotEqual(self.replay(command[0]).returncode, 0)

    def test_a_hanging_compiler_dies_with_cushrink(self):
        running = self.start(self.fake(f"touch {self.folder}/started; sleep 1000"))
        wait_until((self.folder / "started").exists)
        self.assertIn(
            "another cushrink",
            self.cushrink("reduce", "-o", self.out, "--", "bin/nvcc", "input.cu", status=2).stderr,
        )
        running.kill()
        wait_until(lambda: not processes_using(self.scratch), seconds=30)

    def test_a_slow_step_before_the_one_that_hangs(self):
        slow = (
            'if grep -q unused "$source"; then (ulimit -t 4; exec sha1sum /dev/zero) 2>/dev/null & wait; fi'
        )
        report = self.reduce(self.fake("md5sum /dev/zero", before=slow), "--timeout", "5")
        self.assertEqual(report["failure"]["kind"], "hang")
        self.assertLessEqual(report["repro"]["tokens"], 6)

    def test_a_kill_from_outside_is_named(self):
        self.assertIn(
            "killed from outside", self.cushrink("check", "--", *self.fake("kill -9 $$"), status=2).stderr
        )

    def test_one_kill_does_not_end_a_reduction(self):
        once = f'grep -q unused "$source" || [ -e {self.folder}/killed ] || {{ touch {self.folder}/killed; kill -9 $$; }}'
        self.assertLessEqual(self.reduce(self.fake(PHINODE, before=once))["repro"]["tokens"], 6)
        self.assertTrue((self.folder / "killed").exists())

    def test_a_full_disk_loses_nothing(self):
        full = 'grep -q unused "$source" || { echo "a.cu:1:1: fatal error: write: No space left on device"; exit 1; }'
        command = self.fake(PHINODE, before=full)
        self.assertIn(
            "disk is full", self.cushrink("reduce", "-o", self.out, "--", *command, status=2).stderr
        )
        self.assertIn("PHINode", self.replay(command[0]).stderr)

    def test_a_flood_of_output(self):
        failure = self.json_of("check", "--", *self.fake("yes noise | head -c 100000000; " + PHINODE))[
            "failure"
        ]
        self.assertEqual(failure["kind"], "verifier")

    def test_clang_crashing_or_hanging(self):
        marker = self.folder / "hung"
        worker = self.write(
            "worker",
            f"#!/bin/sh\n[ -e {marker} ] || {{ touch {marker}; sleep 1000; }}\nkill -SEGV $$\n",
            executable=True,
        )
        self.assertLessEqual(
            self.reduce(self.fake(PHINODE), env={"CUSHRINK_CLANG_WORKER": worker})["repro"]["tokens"], 6
        )

    def check_clang_may_take_six_seconds(self, command, pauses_before):
        worker = self.write(
            "worker",
            f"#!/bin/sh\nfor pause in {pauses_before} 6; do mkdir {self.folder}/slept$pause 2>/dev/null && sleep $pause && break; done\n"
            f'exec {CUSHRINK} "$@"\n',
            executable=True,
        )
        words = ["reduce", "-v", "-j", "1", "--no-sweep", "-o", self.out, "--", *command]
        said = self.cushrink(*words, env={"CUSHRINK_CLANG_WORKER": worker}).stderr
        self.assertTrue((self.folder / "slept6").exists())
        self.assertNotIn("Clang hung", said)

    def test_clang_has_longer_after_a_slow_text(self):
        # The first call outlines the prelude.
        self.check_clang_may_take_six_seconds(self.fake(PHINODE), "0 3")

    def test_clang_has_longer_after_a_slow_compile(self):
        slow = f"mkdir {self.folder}/compiled 2>/dev/null && sleep 3"
        self.check_clang_may_take_six_seconds(self.fake(PHINODE, before=slow), "0")

    def test_ptrace_and_personality_refused(self):
        command = self.command_of("switch-unreachable-default")
        self.assertEqual(self.call("gcc", self.write("confined.c", CONFINED), "-o", "confined").returncode, 0)
        confined = json.loads(self.call("./confined", CUSHRINK, "check", "--json", "--", *command).stdout)[
            "failure"
        ]
        self.assertEqual(confined["signature"], self.json_of("check", "--", *command)["failure"]["signature"])
        self.assertFalse(confined["weak_signature"])

    def test_nesting_past_the_limit_is_refused(self):
        command = self.fake(PHINODE)
        self.write("input.cu", "int trigger = " + "(" * 5000 + "1" + ")" * 5000 + ";")
        self.assertIn("limit of 2000", self.cushrink("reduce", "--", *command, status=2).stderr)


if __name__ == "__main__":
    main()
