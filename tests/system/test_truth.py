"""No false bug, no false "verified" or "fixed", and no leak."""

import json
import re
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

from harness import CUSHRINK, PHINODE, ROOT, Test, case, main, source_of, wait_until

SWITCH = source_of("switch-unreachable-default")
MARKED = (
    '#include "zebra_header.h"\n#define ZEBRA_MACRO 3 // zebra comment\n'
    "namespace zebra_space { int zebra_count = ZEBRA_MACRO + ZEBRA_FLAG; }\n"
)


class Truth(Test):
    def test_a_mistake_of_the_users_is_no_bug(self):
        for folder in sorted((ROOT / "cases/not-bugs").iterdir()):
            with self.subTest(folder.name):
                result = self.cushrink("reduce", "--", *self.command_of(folder.name), status=1)
                self.assertIn(case(folder.name)["message"], result.stdout)

    def test_a_memory_limit_that_is_too_low(self):
        command = self.command_of("switch-unreachable-default")
        result = self.cushrink("check", "--memory-limit", "20M", "--", *command, status=2)
        self.assertIn("too low", result.stderr)

    def marked_command(self):
        self.write("zebra_dir/zebra_header.h", 'struct zebra_type { const char *s = "zebra text"; };\n')
        self.write("zebra_dir/zebra.cu", MARKED + SWITCH.replace("mode", "zebra_mode"))
        flags = ["-DZEBRA_FLAG=1", "-Izebra_dir", "-arch=sm_80", "-c", "zebra_dir/zebra.cu"]
        return ["env", "ZEBRA_TOKEN=zebra_secret", self.nvcc("13.0"), *flags]

    def assert_no_leak(self, *printed):
        contents = [text.encode() for text in printed]
        for path in self.out.rglob("*"):
            contents += [path.name.encode(), path.read_bytes() if path.is_file() else b""]
            if path.suffix == ".gz":
                with tarfile.open(path) as archive:
                    contents += [archive.extractfile(member).read() for member in archive]
        for content in contents:
            text = content.decode("latin-1").replace(str(self.out), "")
            self.assertNotRegex(text, re.compile(f"zebra|{self.folder.name}", re.IGNORECASE))

    def test_anonymize_at_every_kind_of_stop(self):
        words = ["reduce", "--anonymize", "--archive", "-o", self.out]
        result = self.cushrink(*words, "--time-budget", "1", "--", *self.marked_command())
        self.assert_no_leak(result.stdout, result.stderr)
        self.assertIn("Segmentation fault", self.replay(self.nvcc("13.0")).stderr)
        for number in (signal.SIGINT, signal.SIGKILL):
            shutil.rmtree(self.out)
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            line = [CUSHRINK, *words, "--json", "--", *self.marked_command()]
            with subprocess.Popen(line, cwd=self.folder, **pipes) as running:
                next(line for line in running.stderr if line.startswith("Reducing"))
                running.send_signal(number)
                self.assert_no_leak(*running.communicate())
            self.assertEqual((self.out / "repro.cu").exists(), number == signal.SIGINT)

    def test_an_anonymous_batch_replaces_a_plain_one(self):
        line = " ".join(self.marked_command()[2:])
        self.write("zebra.log", f"{line}\nSegmentation fault\n")
        self.cushrink("batch", "--no-sweep", "--time-budget", "1", "-o", self.out, "zebra.log")
        result = self.cushrink("batch", "--no-sweep", "--anonymize", "--json", "-o", self.out, "zebra.log")
        self.assert_no_leak(result.stdout, result.stderr)
        self.assertTrue(json.loads(result.stdout)["bugs"][0]["repro"]["verified"])

    def test_a_patch_for_an_out_of_tree_build_applies_and_builds(self):
        self.write("my src/my kernel.cu", '#if __has_include("flag.h")\n' + SWITCH + "#endif\n")
        self.write("my src/flag.h", "")
        (self.folder / "build").mkdir()
        command = [self.nvcc("13.0"), "-arch=sm_80", "-c", "../my src/my kernel.cu"]
        report = self.reduce(command, "--toolkits", "13.0", sweep=True, cwd=self.folder / "build")
        self.assertEqual(report["workarounds"][0]["apply_in"], str(self.folder.resolve()))
        self.assertEqual(self.call("patch", "-p0", "-i", self.out / "workaround.patch").returncode, 0)
        self.assertEqual(self.call(*command, cwd=self.folder / "build").returncode, 0)

    def test_a_half_installed_toolkit_is_unsupported_and_a_default_stays_one(self):
        whole = Path(self.nvcc("12.9")).parents[1]
        (self.folder / "half/bin").mkdir(parents=True)
        for name in ("nvcc", "nvcc.profile"):
            shutil.copy(whole / "bin" / name, self.folder / "half/bin")
        self.write("a.cu", SWITCH)
        report = self.reduce(
            [self.nvcc("12.4"), "-c", "a.cu"],
            *("--toolkits", "12.9,13.0"),
            sweep=True,
            env={"CUSHRINK_TOOLKITS": self.folder / "half"},
        )
        self.assertEqual([cell["result"] for cell in report["sweep"]][1:], ["unsupported", "same-failure"])
        self.assertIn("empty file", report["sweep"][1]["remark"])

    def test_a_script_that_forwards_to_nvcc(self):
        self.write("bin/nvcc", f'#!/bin/sh\nexec {self.nvcc("13.0")} -DWANTED "$@"\n', executable=True)
        self.write("a.cu", f"#ifdef WANTED\n{SWITCH}#endif\n")
        report = self.json_of("check", "--", "bin/nvcc", "-c", "a.cu")
        self.assertEqual(report["toolkit"]["path"], self.nvcc("13.0"))

    def test_resume_refuses_another_input(self):
        command = self.fake(PHINODE)
        self.reduce(command)
        self.write("input.cu", "int trigger;\n")
        result = self.cushrink("reduce", "--resume", "-o", self.out, "--", *command, status=2)
        self.assertIn("another input", result.stderr)

    def test_a_bug_is_fixed_only_when_its_file_has_compiled(self):
        command = self.fake(PHINODE)
        self.cushrink("launch", "-o", "failures", "--", *command, status=1)
        night = ["batch", "--no-sweep", "-o", self.out, "failures"]
        self.assertEqual(self.json_of(*night)["counts"]["new"], 1)
        self.write("input.cu", "int mended;\n")
        self.assertEqual(self.json_of(*night)["counts"]["known"], 1)
        self.cushrink("launch", "-o", "failures", "--", *command)
        counts = self.json_of(*night)["counts"]
        self.assertEqual((counts["bugs"], counts["fixed"]), (0, 1))
        self.write("failures/torn.failure.json", "{")
        self.cushrink(*night, "--fail-on", "any", status=1)

    def test_a_record_travels_and_keeps_no_secret(self):
        tree = self.folder / "tree"
        self.write("tree/absolute/a.h", "#include <b.h>\n")
        self.write("tree/variable/b.h", "#include <c.h>\n")
        self.write("tree/host/c.h", f"#if __has_include(<d.h>)\n{SWITCH}#endif\n")
        self.write("tree/host/d.h", "")
        self.write("tree/a.cu", f'#include "{tree}/absolute/a.h"\n')
        command = [self.nvcc("13.0"), "-Xcompiler", f"-I{tree}/host", "-c", "a.cu"]
        settings = {"CPATH": tree / "variable", "API_TOKEN": "zebra"}
        self.cushrink("launch", "-o", "../failures", "--", *command, cwd=tree, env=settings, status=139)
        shutil.rmtree(tree)
        (record,) = self.folder.glob("failures/*.failure.json")
        self.assertNotIn("zebra", record.read_text())
        words = ["batch", "-o", self.out, "failures"]
        with subprocess.Popen([CUSHRINK, *words, "-q"], cwd=self.folder) as killed:
            wait_until(lambda: any(self.out.rglob("report.json")))
            killed.kill()
        summary = self.json_of(*words, "--toolkits", "13.0")
        self.assertEqual(summary["counts"]["reduced"], 1)
        self.assertIn("c.h", summary["bugs"][0]["workarounds"][0]["patch"])
        self.assertEqual(self.json_of(*words, "--toolkit", "12.2")["counts"]["fixed"], 1)

    def test_merge_refuses_last_nights_part(self):
        (self.folder / "failures").mkdir()
        for shard in ("1/2", "2/2"):
            self.cushrink("batch", "--shard", shard, "-o", self.out, "failures")
        self.cushrink("merge", "-o", self.out)
        self.cushrink("batch", "--shard", "1/2", "-o", self.out, "failures")
        self.assertIn("earlier run", self.cushrink("merge", "-o", self.out, status=2).stderr)

    def test_slurm_with_a_submit_limit_on_another_cluster(self):
        command = self.fake(PHINODE)
        for name in ("input", "other"):
            self.write(f"{name}.cu", f"int {name}, trigger;\n")
            self.cushrink("launch", "-o", "failures", "--", *command[:-1], f"{name}.cu", status=1)
        sbatch = """#!/bin/sh
case $* in *--array=0-0*) ;; *) echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit'; exit 1 ;; esac
for script; do :; done
SLURM_ARRAY_JOB_ID=$$ SLURM_ARRAY_TASK_ID=0 "$script"; echo "$$;far"
"""
        self.write("bin/sbatch", sbatch, executable=True)
        self.write("bin/squeue", '#!/bin/sh\n[ "$1" = --clusters=far ] && echo "CLUSTER: far"\n', True)
        path = {"PATH": f"{self.folder}/bin:/usr/bin:/bin"}
        summary = self.json_of("batch", "--no-sweep", "--slurm", "-o", "50%j", "failures", env=path)
        self.assertEqual([bug["error"] for bug in summary["bugs"]], [None])
        self.assertEqual(len(list(self.folder.glob("50%j/slurm/*.log"))), 2)


if __name__ == "__main__":
    main()
