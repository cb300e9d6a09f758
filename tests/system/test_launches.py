"""Wrong code under any command, from the search to the repro, against a stand-in for the driver."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

from harness import CUSHRINK, Test, main

KERNELS = """extern "C" __global__ void sound(int **p) { p[0][1] = 1; }
extern "C" __global__ void faulty(int **p) {
  int *v = *p, sum = 0;
  for (int i = 0; i < v[0]; ++i)
    sum += i * i ^ v[2];
  v[0] = sum;
  v[1] = min(min(-v[0], -v[1]), v[2]);
}
extern "C" __global__ void adding(int **p) {
  int *v = *p;
  v[1] = min(min(v[0], v[1]), v[2]);
  atomicAdd((float *)v, 1.5f);
}
"""
# It reaches the driver as the CUDA runtime does, and launches the kernels that its arguments name.
HOST = """#include <cstdio>
#include <dlfcn.h>
using Function = int (*)(...);
int main(int count, char **names) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *module, *kernel;
  const auto named = [&](const char *name) { return (Function)dlsym(driver, name); };
  Function launch;
  named("cuGetProcAddress_v2")("cuLaunchKernel", &launch, 13000, 0L, nullptr);
  named("cuModuleLoad")(&module, "kernels.cubin");
  int **stored;
  named("cuMemAlloc_v2")(&stored, 8L);
  named("cuMemAlloc_v2")(stored, 12L);
  void *parameters[] = {&stored};
  for (int at = 1; at < count; ++at) {
    named("cuModuleGetFunction")(&kernel, module, names[at]);
    launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr);
  }
  std::printf("value %d\\n", stored[0][1]);
}
"""
# As the real one does with a memory pool's, it takes the program's addresses for itself.
SANITIZER = """#!/bin/sh
shift 6
ADDRESSES_ARE_TAKEN=1 "$@" || exit
echo "========= ERROR SUMMARY: 0 errors"
"""


class Launches(Test):
    def setUp(self):
        super().setUp()
        self.write("kernels.cu", KERNELS)
        self.write("main.cpp", HOST)
        self.write("bin/nvidia-smi", "#!/bin/sh\necho 'Stand-in, 1.0'\n", executable=True)
        source = Path(__file__).with_name("stand_in_libcuda.c")
        build = ["-shared", "-fPIC", "-Wl,-Bsymbolic", source, "-o", "bin/libcuda.so.1"]
        self.assertEqual(self.call("cc", *build).returncode, 0)
        self.assertEqual(self.call("c++", "main.cpp", "-o", "app").returncode, 0)
        self.env = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": self.folder / "bin"}
        self.build = f"{self.nvcc('13.0')} -arch=sm_90 -cubin kernels.cu"

    def check(self, line, status):
        return self.json_of("check", "--wrong-code", "--", "sh", "-c", line, env=self.env, status=status)

    def test_the_first_wrong_launch_is_found_with_the_ptx_of_the_commands_own_compile(self):
        report = self.check(f"{self.build} && ./app sound sound faulty faulty > printed", status=0)
        found = report["wrong_code"]
        self.assertEqual((found["kernel"], found["launch"], found["stage"]), ("faulty", 2, "ptxas"))
        self.assertIn("byte 4 of an allocation of 12 bytes is -3 instead of -40", found["difference"])
        self.assertIn("-Xptxas -O", report["workarounds"][-1]["description"])
        self.assertEqual((self.folder / "printed").read_text(), "value -3\n")

    def test_what_was_not_compared_is_named(self):
        report = self.check(f"{self.build} && ./app sound adding", status=1)
        self.assertIn("That clears ptxas, but not", report["cause"])
        self.assertEqual(report["wrong_code"]["compared"], {"kernels": 1, "launches": 1})
        self.assertIn("atomically", report["wrong_code"]["not_compared"][0]["reason"])
        report = self.check("./app faulty", status=1)
        self.assertIn("no launch could be compared", report["cause"])
        self.assertEqual(
            report["wrong_code"]["not_compared"], [{"kernel": "faulty", "reason": "no PTX", "launches": 1}]
        )

    def test_a_cubin_with_line_information_brings_its_own_ptx(self):
        self.assertEqual(self.call("sh", "-c", self.build + " -lineinfo").returncode, 0)
        self.assertEqual(self.check("./app faulty", status=0)["wrong_code"]["kernel"], "faulty")

    def words_that_reduce_ptx(self):
        self.assertEqual(self.call("sh", "-c", self.build.replace("-cubin", "-ptx -lineinfo")).returncode, 0)
        line = f"{Path(self.nvcc('13.0')).with_name('ptxas')} -arch=sm_90 kernels.ptx -o kernels.cubin && ./app faulty"
        return ["reduce", "--wrong-code", "--toolkits", "13.0", "-o", self.out, "--", "sh", "-c", line]

    def test_a_build_that_faults_on_what_the_guarded_one_has_left_is_still_reduced(self):
        report = self.json_of(*self.words_that_reduce_ptx(), env={**self.env, "LEFTOVER": "next"})
        self.assertLessEqual(report["repro"]["tokens"], 150)
        self.assertIn("-3", report["repro"]["output"])

    def test_the_verdict_is_kept_when_the_launch_cannot_be_reduced(self):
        env = {**self.env, "LEFTOVER": self.folder / "leftover"}
        said = self.cushrink(*self.words_that_reduce_ptx(), env=env, status=2).stderr
        self.assertIn("the optimised build fails in another way. What was found is in", said)
        self.assertIn("-O", (self.out / "next-steps.md").read_text())
        self.assertEqual(json.loads((self.out / "report.json").read_text())["wrong_code"]["kernel"], "faulty")

    def test_a_launch_is_moved_for_a_sanitizer_that_takes_its_addresses(self):
        self.write("bin/compute-sanitizer", SANITIZER, executable=True)
        report = self.check(f"{self.build} && ./app faulty", status=0)
        self.assertIn("memcheck, racecheck, synccheck find nothing", " ".join(report["findings"]))

    def test_the_ptx_is_reduced_to_a_repro_that_stands_alone(self):
        report = self.json_of(*self.words_that_reduce_ptx(), env=self.env)
        self.assertEqual((report["repro"]["file"], report["user_line"]["line"]), ("repro.ptx", 7))
        instructions = re.findall(r"^ +[a-z@].*;$", (self.out / "repro.ptx").read_text(), re.MULTILINE)
        self.assertLessEqual(len(instructions), 10)
        shown = self.call("sh", self.out / "repro.sh", env={**self.env, "NVCC": self.nvcc("13.0")}, cwd="/")
        self.assertEqual(shown.returncode, 1)
        self.assertIn("expected -40, actual -3", shown.stdout)

    def test_a_stop_in_the_source_keeps_the_ptx_and_says_so(self):
        words = ["reduce", "--wrong-code", "--json", "--no-sweep", "-o", self.out, "--", "sh", "-c"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        line = [CUSHRINK, *words, f"{self.build} && ./app faulty"]
        with subprocess.Popen(line, cwd=self.folder, env={**os.environ, **self.env}, **pipes) as running:
            next(said for said in running.stderr if "going on to the source" in said)
            running.send_signal(signal.SIGINT)
            report = json.loads(running.communicate()[0])
        self.assertEqual((report["repro"]["file"], report["finished"]), ("repro.ptx", False))
        self.assertIn("stopped before it gave a repro", " ".join(report["findings"]))

    def test_the_source_is_reduced_to_a_program_that_checks_its_result(self):
        runtime = Path(__file__).with_name("stand_in_cudart.c")
        self.assertEqual(self.call("cc", "-c", runtime, "-o", "bin/runtime.o").returncode, 0)
        linked = f"{self.folder}/bin/runtime.o {self.folder}/bin/libcuda.so.1"
        self.write(
            "bin/g++",
            f'#!/bin/sh\ncase "$*" in *-lcudart_static*) set -- {linked} "$@";; esac\nexec c++ "$@"\n',
            executable=True,
        )
        words = ["reduce", "--wrong-code", "--no-sweep", "-o", self.out, "--", "sh", "-c"]
        report = self.json_of(*words, f"{self.build} && ./app faulty", env=self.env)
        self.assertEqual(report["repro"]["file"], "repro.cu", report)
        self.assertLessEqual(report["repro"]["tokens"], 120)
        self.assertNotIn("for", (self.out / "repro.cu").read_text())
        for script in ("repro.sh", "repro_ptx.sh"):
            shown = self.call("sh", self.out / script, env={**self.env, "NVCC": self.nvcc("13.0")}, cwd="/")
            self.assertEqual(shown.returncode, 1)
            self.assertIn("expected -40, actual -3", shown.stdout)


if __name__ == "__main__":
    main()
