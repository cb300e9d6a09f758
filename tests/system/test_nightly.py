"""A real CMake project through the launcher, then `batch`: here, in shards and through Slurm."""

import json
import os
import shutil
import subprocess
import tempfile
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import slurm
from harness import CUSHRINK, PHINODE, Test, main, source_of, wait_until

PROJECT = """cmake_minimum_required(VERSION 3.18)
project(nightly CUDA)
file(GLOB sources *.cu)
add_library(nightly OBJECT ${sources})
target_include_directories(nightly PRIVATE include)
"""


class Nightly(Test):
    records = None

    def recorded(self):
        """Builds the project once, deletes it, and returns the folder of records."""
        if Nightly.records:
            return Nightly.records
        records = Path(tempfile.mkdtemp(prefix="cushrink-test-"))
        self.addClassCleanup(shutil.rmtree, records)
        self.write("tree/CMakeLists.txt", PROJECT)
        self.write("tree/include/mode.cuh", "#pragma once\n" + source_of("switch-unreachable-default"))
        for number in range(4):
            self.write(f"tree/mode{number}.cu", f'#include "mode.cuh"\nint own{number} = {number};\n')
        self.write("tree/loop.cu", source_of("constexpr-ctor-late-friend"))
        self.write("tree/half.cu", source_of("float16-pointer-member"))
        self.write("tree/error.cu", "int f() { return undeclared; }\n")
        for number in range(5):
            self.write(f"tree/clean{number}.cu", f"__global__ void k{number}(int *p) {{ *p = {number}; }}\n")
        configured = self.call(
            *(
                "cmake",
                "-S",
                "tree",
                "-B",
                "tree/build",
                "-G",
                "Unix Makefiles",
                f"-DCMAKE_CUDA_COMPILER={self.nvcc('13.0')}",
            ),
            *("-DCMAKE_CUDA_ARCHITECTURES=80", "-DCMAKE_CUDA_STANDARD=20"),
            f"-DCMAKE_CUDA_COMPILER_LAUNCHER={CUSHRINK};launch;-o;{records};--",
        )
        self.assertEqual(configured.returncode, 0, configured.stderr)
        built = self.call("make", "-C", "tree/build", "-k", "-j4")
        self.assertNotEqual(built.returncode, 0)
        self.assertEqual(len(list(self.folder.rglob("clean*.o"))), 5)
        self.assertEqual(len(list(records.glob("*.failure.json"))), 6, built.stderr)
        shutil.rmtree(self.folder / "tree")
        Nightly.records = records
        return records

    def assert_three_repros(self, summary):
        self.assertEqual([len(bug["files"]) for bug in summary["bugs"]], [4, 1, 1])
        self.assertEqual(len(list(self.out.rglob("repro.cu"))), 3, summary)
        self.assertTrue(all(bug["repro"]["verified"] for bug in summary["bugs"]))

    def test_two_nights_with_a_kill_in_the_first(self):
        words = ["--no-sweep", "-o", self.out, self.recorded()]
        with subprocess.Popen([CUSHRINK, "batch", "-q", *words]) as killed:
            wait_until(lambda: any(self.out.rglob("repro.sh")))
            killed.kill()
        first = self.json_of("batch", "--fail-on", "new", *words, status=1)
        self.assert_three_repros(first)
        self.assertEqual(ElementTree.parse(self.out / "junit.xml").getroot()[0].get("failures"), "3")
        second = self.json_of("batch", "--fail-on", "new", *words)
        self.assertEqual(
            second["counts"],
            {
                "failures": 6,
                "bugs": 3,
                "new": 0,
                "known": 3,
                "fixed": 0,
                "not_seen": 0,
                "not_told_apart": 0,
                "reduced": 0,
            },
        )
        self.cushrink("batch", "--fail-on", "any", *words, status=1)
        (self.folder / "none").mkdir()
        counts = self.json_of("batch", "-o", self.out, "none")["counts"]
        self.assertEqual((counts["fixed"], counts["not_seen"]), (0, 3))

    def test_slurm_survives_a_cancelled_task(self):
        self.need(slurm.available(), "Slurm and root")
        words = [
            "batch",
            "--json",
            "-q",
            "--no-sweep",
            "--slurm",
            "--sbatch=--time=30",
            "-o",
            self.out,
            self.recorded(),
        ]
        with (
            slurm.cluster() as settings,
            subprocess.Popen([CUSHRINK, *words], env=os.environ | settings, stdout=subprocess.PIPE) as batch,
        ):
            running = ["squeue", "--noheader", "--states=RUNNING", "--format=%i"]
            wait_until(lambda: self.call(*running, env=settings).stdout)
            self.call("scancel", self.call(*running, env=settings).stdout.split()[0], env=settings)
            summary = json.loads(batch.communicate()[0])
        self.assert_three_repros(summary)
        self.assertGreater(len({log.name.split("_")[0] for log in (self.out / "slurm").glob("*.log")}), 1)

    def test_a_compilation_database_in_shards(self):
        nvcc = self.fake(PHINODE)[0]
        self.write("same.cu", "int other;\nint trigger(int a) { return a; }\n")
        self.write("clean.cu", "int other;\n")
        entries = [
            {"directory": str(self.folder), "command": f"{nvcc} -c {name}.cu"}
            for name in ("input", "same", "clean", "gone")
        ]
        entries.append({"directory": "/", "arguments": ["g++", "-c", "a.cpp"]})
        database = self.write("compile_commands.JSON", json.dumps(entries).encode("utf-16"))
        self.cushrink("batch", "--no-sweep", "--shard", "1/2", "-o", "one", database)
        self.assertIn("shard 2/2 is missing", self.cushrink("merge", "-o", self.out, "one", status=2).stderr)
        self.cushrink("batch", "--no-sweep", "--shard", "2/2", "-o", "two", database)
        summary = self.json_of("merge", "-o", self.out, "one", "two")
        self.assertEqual([len(bug["files"]) for bug in summary["bugs"]], [2])
        self.assertIn("gone.cu", summary["problems"][0])

    def test_the_launcher_is_invisible_even_when_it_cannot_work(self):
        command = ["sh", "-c", "echo out; echo error >&2; exit 3"]
        for options in ([], ["--no-such-option"]):
            result = self.cushrink("launch", *options, "--", *command, status=3)
            self.assertEqual(result.stdout, "out\n")
            self.assertTrue(result.stderr.endswith("error\n"))
        result = self.cushrink("launch", "-o", "input.cu/records", *self.fake(PHINODE), status=1)
        self.assertIn("could not record", result.stderr)


if __name__ == "__main__":
    main()
