"""`cushrink rescue`, under real builds."""

import json
import shutil
import sys
from pathlib import Path

from harness import Test, main, source_of

MAKEFILE = """all: a.o b.o fine.o
%.o: %.cu
\t$(NVCC) -MMD -gencode arch=compute_90,code=sm_90 -gencode arch=compute_100,code=sm_100 -c $< -o $@
-include *.d
"""


class Rescue(Test):
    def rescued(self, *command, options=(), status=0, env=None):
        env = {"XDG_CACHE_HOME": self.folder / "cache", **(env or {})}
        done = self.cushrink("rescue", "--json", *options, "--", *command, status=status, env=env)
        return json.loads(done.stdout[done.stdout.index("{\n") :]), done.stderr

    def test_only_the_failing_architecture_changes_and_the_next_build_has_nothing_to_do(self):
        for name in ("a.cu", "b.cu"):
            self.write(name, '#include "own.h"\n' + source_of("cluster-mapped-pointer-phi"))
        self.write("own.h", "")
        self.write("fine.cu", "__global__ void k() {}\n")
        self.write("Makefile", MAKEFILE)
        make = ["make", f"NVCC={self.nvcc('13.2')}"]
        self.nvcc("13.0")
        report, said = self.rescued(*make, options=("-o", "failures"))
        self.assertEqual(
            [(each["file"], each["architecture"], each["change"][:9]) for each in report["rescued"]],
            [("a.cu", "sm_90", "cicc 13.0"), ("b.cu", "sm_90", "cicc 13.0")],
        )
        self.assertIn("got past 2 of 2", said)
        self.assertEqual(self.call(*make, "-q").returncode, 0)
        self.assertIn("own.h", (self.folder / "a.d").read_text())
        self.assertEqual(len(list((self.folder / "failures").glob("*.json"))), 2)

    def test_lost_optimisation_is_said_loudly_under_a_cache(self):
        self.need(shutil.which("ccache"), "ccache")
        self.write("k.cu", source_of("switch-unreachable-default"))
        command = ["ccache", self.nvcc("13.0"), "-arch=sm_80", "-c", "k.cu"]
        report, said = self.rescued(*command, env={"CCACHE_DIR": self.folder / "ccache"})
        self.assertEqual(report["rescued"][0]["change"], "-Xcicc -O0")
        self.assertIn("NOT OPTIMISED", said)
        self.assertTrue((self.folder / "k.o").exists())

    def test_a_front_ends_crash_takes_another_nvcc(self):
        self.write("k.cu", source_of("unnamed-typedef-destructor"))
        self.nvcc("13.1")
        report, _ = self.rescued(self.nvcc("13.0"), "-std=c++20", "-c", "k.cu")
        self.assertTrue(report["rescued"][0]["change"].startswith(("nvcc 13.1", "GCC")))
        self.assertTrue((self.folder / "k.o").exists())

    def test_a_ptxas_that_a_program_starts(self):
        self.write("k.cu", source_of("ptxas-mulhi-of-negated-wide"))
        nvcc = self.nvcc("13.2")
        self.assertEqual(self.call(nvcc, "-arch=sm_90", "-ptx", "-Xptxas", "-O0", "k.cu").returncode, 0)
        call = [str(Path(nvcc).with_name("ptxas")), "--gpu-name=sm_90", "k.ptx", "-o", "k.cubin"]
        report, _ = self.rescued(
            sys.executable, "-c", f"import subprocess; subprocess.run({call}, check=True)"
        )
        self.assertEqual(report["rescued"][0]["failure"]["stage"], "ptxas")
        self.assertEqual((self.folder / "k.cubin").read_bytes()[:4], b"\x7fELF")

    def test_an_ordinary_error_passes_through(self):
        self.write("k.cu", "__global__ void k() { missing(); }\n")
        command = [self.nvcc("13.0"), "-c", "k.cu"]
        plain = self.call(*command)
        report, said = self.rescued(*command, status=plain.returncode)
        self.assertEqual((report["rescued"], report["not_rescued"]), ([], []))
        self.assertTrue(said.startswith(plain.stderr))


if __name__ == "__main__":
    main()
