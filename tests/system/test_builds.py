"""cushrink in front of real build tools, and of lines as they are pasted."""

import json
import shutil

from harness import Test, case_folder, main, source_of

SWITCH = source_of("switch-unreachable-default")
SETUP = """import subprocess, tempfile, pathlib, setuptools
from setuptools.command.build_ext import build_ext

class Build(build_ext):
    def build_extensions(self):
        with tempfile.TemporaryDirectory() as folder:
            source = pathlib.Path(folder, "generated.cu")
            source.write_text(pathlib.Path("kernel.in").read_text())
            subprocess.check_call([{nvcc!r}, "-c", source, "-o", folder + "/a.o"], env={{"PATH": "/usr/bin:/bin"}})

setuptools.setup(name="kernels", py_modules=[], ext_modules=[setuptools.Extension("k", [])], cmdclass={{"build_ext": Build}})
"""


class Builds(Test):
    def configure(self, generator, body):
        self.write("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\n{body}\n")
        settings = [f"-DCMAKE_CUDA_COMPILER={self.nvcc('13.0')}", "-DCMAKE_CUDA_ARCHITECTURES=90"]
        configured = self.call("cmake", "-B", "build", "-G", generator, *settings)
        self.assertEqual(configured.returncode, 0, configured.stderr)

    def test_make_with_ccache_and_two_failures(self):
        self.need(shutil.which("ccache"), "ccache")
        self.write("first.cu", SWITCH)
        self.write("second.cu", source_of("float16-pointer-member"))
        self.write("clean.cu", "int a;\n")
        rule = f"%.o: %.cu\n\t@ccache {self.nvcc('13.0')} -std=c++20 -c $< -o $@\n"
        self.write("Makefile", "all: clean.o first.o second.o\n" + rule)
        report = self.reduce(["make", "-k"], env={"CCACHE_DIR": self.folder / "cache"})
        self.assertEqual(report["found_in"], {"command": "make -k", "other_failures": 1})
        self.assertIn("switch", self.repro())
        self.assertEqual(report["origin"][0]["file"], "first.cu")
        self.assertTrue((self.folder / "clean.o").exists())
        self.assertEqual(len(list(self.out.glob("failures/*.failure.json"))), 2)

    def test_launch_records_a_whole_ninja_build(self):
        self.write("bad.cu", SWITCH)
        self.write("typo.cu", "int f() { return undeclared; }\n")
        self.write("clean.cu", "int a;\n")
        self.configure("Ninja", "add_library(p OBJECT bad.cu typo.cu clean.cu)")
        self.cushrink(
            "launch", "-o", "failures", "--", "cmake", "--build", "build", "--", "-k", "0", status=1
        )
        found = sorted(path.name.split("-")[0] for path in self.folder.glob("failures/**/*.json"))
        self.assertEqual(found, ["bad", "clean"])
        self.write("bad.cu", "int mended;\n")
        result = self.cushrink("reduce", "--", "cmake", "--build", "build", status=1)
        self.assertIn('"undeclared" is undefined', result.stdout)

    def test_a_device_link_is_traced_to_its_sources(self):
        shutil.copytree(case_folder("nvlink-weak-temporary-size"), self.folder, dirs_exist_ok=True)
        self.write("main.cu", "int main() {}\n")
        self.configure(
            "Unix Makefiles",
            "add_executable(p main.cu second.cu input.cu)\n"
            "set_property(TARGET p PROPERTY CUDA_SEPARABLE_COMPILATION ON)",
        )
        self.assertIn("Size doesn't match", self.call("cmake", "--build", "build").stderr)
        report = self.json_of("check", "--", "cmake", "--build", "build")
        self.assertEqual(report["failure"]["kind"], "link-error")
        self.assertEqual([word.split("/")[-1] for word in report["command"][-2:]], ["second.cu", "input.cu"])
        objects = [self.folder / f"build/CMakeFiles/p.dir/{name}.cu.o" for name in ("second", "input")]
        alone = self.cushrink("reduce", "--", self.nvcc("13.0"), "-arch=sm_90", "-dlink", *objects, status=2)
        self.assertIn("cushrink reduce -- make", alone.stderr)

    def test_pip_with_a_temporary_source_and_a_cleared_environment(self):
        self.write("kernel.in", SWITCH)
        self.write("setup.py", SETUP.format(nvcc=self.nvcc("13.0")))
        pip = ["/usr/bin/python3", "-m", "pip", "install", "--no-index", "--no-build-isolation"]
        report = self.reduce([*pip, "--target", "site", "."])
        self.assertLessEqual(report["repro"]["tokens"], 40)
        self.assertTrue(report["command"][-1].endswith("generated.cu"))

    def test_pasted_lines(self):
        self.write("sub/a.cu", SWITCH)
        call = f"{self.nvcc('13.0')} -ptx"
        for line in (
            f"$ {call} \\\n  sub/a.cu 2>&1 | tee log",
            f": && cmake -E env A=1 {call} sub/a.cu && :",
            f"(cd sub && exec env - PATH=/usr/bin:/bin {call} a.cu)",
        ):
            report = self.json_of("check", "--", line)
            self.assertEqual((report["failure"]["stage"], report["findings"]), ("cicc", []), line)

    def test_the_time_limit_is_the_compiles_and_not_the_builds(self):
        command = self.command_of("cicc-hang-add-chain")
        line = "sleep 4 && " + " ".join(map(str, command))
        self.assertEqual(self.json_of("check", "--timeout", "3", "--", line)["failure"]["kind"], "hang")

    def test_a_hidden_compile_is_taken_from_the_output(self):
        self.write("a.cu", SWITCH)
        line = f"{self.nvcc('13.0')} -ptx a.cu"
        self.write(
            "server.c",
            f'int main() {{ puts("{line}"); fflush(0); clearenv(); return !!system("PATH=/bin {line}"); }}',
        )
        self.assertEqual(
            self.call("gcc", "-w", "-static", "-std=gnu89", "server.c", "-o", "server").returncode, 0
        )
        self.assertIn(
            "taken from the command's output", self.json_of("check", "--", "./server")["findings"][0]
        )

    def test_a_command_without_a_cuda_compiler(self):
        self.write("a.cpp", "int main() { return *(volatile int *)0; }\n")
        result = self.cushrink("check", "--", "g++", "a.cpp", status=1)
        self.assertIn("started no CUDA compiler", result.stdout)
        self.assertIn("--wrong-code", result.stdout)
        self.assertIsNone(
            json.loads(self.cushrink("check", "--json", "--", "./a.out", status=1).stdout)["failure"]
        )


if __name__ == "__main__":
    main()
