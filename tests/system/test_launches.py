"""Recording launches and finding the wrong one, against a stand-in for the driver."""

import os
from pathlib import Path

from harness import Test, main

KERNELS = 'extern "C" __global__ void sound(int **p) { **p = 1; }\nextern "C" __global__ void faulty(int **p) { **p = 2; }\n'
# It reaches the driver as the CUDA runtime does, and launches the kernels that its arguments name.
HOST = """#include <cstdio>
#include <dlfcn.h>
#include <unistd.h>
using Function = int (*)(...);
int main(int count, char **names) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  Function launch, allocate = (Function)dlsym(driver, "cuMemAlloc_v2");
  ((Function)dlsym(driver, "cuGetProcAddress_v2"))("cuLaunchKernel", &launch, 13000, 0L, nullptr);
  int **stored;
  allocate(&stored, 8L);
  allocate(stored, 12L);
  void *parameters[] = {&stored};
  for (int at = 1; at < count; ++at)
    launch(names[at], 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr);
  std::printf("%d\\n", getpid());
}
"""


class Launches(Test):
    def check(self, kernels, status):
        self.write("kernels.cu", KERNELS)
        self.write("main.cpp", HOST)
        self.write("bin/nvidia-smi", "#!/bin/sh\necho 'Stand-in, 1.0'\n", executable=True)
        source = Path(__file__).with_name("stand_in_libcuda.c")
        self.assertEqual(self.call("cc", "-shared", "-fPIC", source, "-o", "bin/libcuda.so.1").returncode, 0)
        env = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": self.folder / "bin"}
        command = [self.nvcc("13.2"), "-arch=sm_90", "-cudart=shared", "main.cpp", "kernels.cu"]
        return self.json_of(
            "check", "--wrong-code", "--run-args", kernels, "--", *command, env=env, status=status
        )

    def test_the_first_wrong_launch_is_found_through_a_stored_pointer(self):
        found = self.check("sound sound faulty faulty", status=0)["wrong_code"]
        self.assertEqual((found["kernel"], found["launch"], found["stage"]), ("faulty", 2, "ptxas"))
        self.assertIn("12 bytes is -3 instead of -40", found["difference"])

    def test_output_that_changes_from_run_to_run_does_not_count(self):
        self.assertIn("each launch leaves the same memory", self.check("sound", status=1)["cause"])


if __name__ == "__main__":
    main()
