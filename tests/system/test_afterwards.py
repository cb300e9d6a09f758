"""What follows the repro: known bugs, the user's line, ways to build today, and `recheck`."""

import shutil

from harness import Test, main, source_of

PROJECT = """cmake_minimum_required(VERSION 3.18)
project(app NONE)
add_subdirectory(src)
"""
TARGET = """enable_language(CUDA)
add_library(app OBJECT input.cu)
target_include_directories(app SYSTEM PRIVATE ../system)
"""


class Afterwards(Test):
    def test_a_trigger_in_a_system_header(self):
        self.need(shutil.which("cmake"), "cmake")
        library, kernel = source_of("switch-unreachable-default").split("__global__")
        self.write("system/modes.h", library)
        self.write("src/input.cu", "#include <modes.h>\n__global__" + kernel)
        nvcc = self.nvcc("13.2")
        command = [nvcc, "-arch=sm_80", "-isystem", "system", "-c", "src/input.cu"]
        report = self.reduce(command, "--toolkits", "12.2", sweep=True)
        self.assertEqual(
            (report["known"]["id"], report["known"]["certain"]), ("switch-unreachable-default", True)
        )
        self.assertEqual(report["user_line"]["file"], "src/input.cu")
        flag = next(each for each in report["workarounds"] if each["type"] == "flag")
        self.assertEqual(
            (flag["flags"], flag["verified_on_original"]), (["-D__builtin_unreachable()="], True)
        )
        self.assertRegex(report["workarounds"][-1]["cost"], r"\d+ registers instead of \d+")
        self.assertIn("src/input.cu:", (self.out / "next-steps.md").read_text())
        for private in ("input.cu", "modes.h", "switch-unreachable-default", str(self.folder)):
            self.assertNotIn(private, (self.out / "report.md").read_text())
        self.assertNotIn(str(self.folder), (self.out / "workaround.cmake").read_text())

        self.write("src/CMakeLists.txt", TARGET)
        for ending, builds in (("", False), ("include(out/workaround.cmake)\n", True)):
            self.write("CMakeLists.txt", PROJECT + ending)
            self.call(
                "cmake", "-B", "build", f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DCMAKE_CUDA_ARCHITECTURES=80"
            )
            built = self.call("cmake", "--build", "build")
            self.assertEqual(built.returncode == 0, builds, built.stdout + built.stderr)

        before = {file: file.read_bytes() for file in self.out.iterdir()}
        self.assertIn(
            "not tried before: same failure", self.cushrink("recheck", "--toolkits", "12.9", "out").stdout
        )
        self.assertIn(
            "Nothing has changed", self.cushrink("recheck", "--toolkits", "12.2", "out", status=1).stdout
        )
        self.assertEqual({file: file.read_bytes() for file in self.out.iterdir()}, before)

    def test_a_toolkit_that_refuses_the_host_compiler_is_still_swept(self):
        # To CUDA 12.0 it is a GCC that is too new.
        refusal = 'case "$*" in *toolkits/12.0/*) echo "host_config.h:1: error: #error -- unsupported GNU version!" >&2; exit 1 ;; esac'
        host = self.write("g++", f'#!/bin/sh\n{refusal}\nexec g++ "$@"\n', executable=True)
        self.write("input.cu", source_of("unnamed-typedef-destructor"))
        report = self.json_of(
            "sweep", "--toolkits", "12.0", "--", self.nvcc("13.0"), "-ccbin", host, "-c", "input.cu"
        )
        self.assertEqual(report["sweep"][0]["result"], "compiles")
        self.assertIn("own GCC", report["sweep"][0]["remark"])

    def test_recheck_names_a_folder_without_a_repro(self):
        self.assertIn("holds no repro", self.cushrink("recheck", ".", status=2).stderr)


if __name__ == "__main__":
    main()
