"""Compilers that a program calls at run time, and Clang."""

import shutil
import sys
from pathlib import Path

from harness import Test, case, case_folder, main


class Libraries(Test):
    def client(self, name, release):
        """Copies a case here, and returns the variables that lead it to this toolkit."""
        shutil.copytree(case_folder(name), self.folder, dirs_exist_ok=True)
        root = Path(self.nvcc(release)).parents[1]
        return {
            **dict.fromkeys(("PREFIX", "CUDA_HOME", "CONDA_PREFIX"), root),
            "LD_LIBRARY_PATH": f"{root}/lib:{root}/nvvm/lib64",
        }

    def check(self, name, release, command=(sys.executable, "app.py")):
        env = self.client(name, release)
        self.assertEqual(self.call("sh", "-c", case(name).get("build", ":"), env=env).returncode, 0)
        report = self.reduce(command, env=env)
        self.assertEqual(
            (report["compiler"]["name"], report["failure"]["kind"]),
            (case(name)["compiler"], case(name)["kind"]),
        )
        replayed = self.call("sh", self.out / "repro.sh", env={"CUDA_HOME": env["CUDA_HOME"]}, cwd="/")
        self.assertNotIn(replayed.returncode, (0, 2))
        self.assertIn(case(name).get("message", ""), replayed.stdout + replayed.stderr)
        return report

    def test_nvrtc_with_headers_in_memory_and_name_expressions(self):
        report = self.check("nvrtc-elementwise-dispatch", "13.2")
        self.assertLessEqual(report["repro"]["tokens"], 40)
        self.assertIn("nvcc", " ".join(report["findings"]))

    def test_invalid_ir_is_laid_at_its_generator(self):
        report = self.check("nvvm-phi-missing-edge", "13.2")
        self.assertLessEqual(report["repro"]["lines"], 15)
        self.assertIn("whatever generated it", " ".join(report["findings"]))

    def test_valid_ir_that_does_not_compile(self):
        self.assertLessEqual(self.check("nvvm-i24-return", "13.2")["repro"]["lines"], 15)
        again = self.json_of("recheck", "--toolkits", "13.2", self.out)
        self.assertEqual([cell["result"] for cell in again["rechecked"][0]["sweep"]], ["same-failure"])

    def test_an_error_in_the_users_kernel_is_no_failure(self):
        env = self.client("nvrtc-hang", "13.2")
        self.write(
            "app.py",
            "import ctypes as c\nn = c.CDLL('libnvrtc.so.13')\np = c.c_void_p()\n"
            "n.nvrtcCreateProgram(c.byref(p), b'int int;', b'k.cu', 0, None, None)\n"
            "raise SystemExit(n.nvrtcCompileProgram(p, 0, None))\n",
        )
        self.assertEqual(
            self.json_of("check", "--", sys.executable, "app.py", env=env, status=1)["result"],
            "ordinary-error",
        )

    def test_clang(self):
        self.need(shutil.which("clang++-22"), "clang++-22")
        self.write(
            "a.cu",
            "int spare() { return 1; }\n__attribute__((global)) void k(double *p) { p[1] = 2; *p = __builtin_sin(*p); }\n",
        )
        flags = [
            "-x",
            "cuda",
            "-nocudainc",
            "-nocudalib",
            "--cuda-device-only",
            "--cuda-gpu-arch=sm_80",
            "-S",
        ]
        report = self.reduce(["clang++-22", *flags, "a.cu"])
        self.assertEqual(report["compiler"]["name"], "clang")
        self.assertNotIn("spare", self.repro())
        self.assertIn("sin", self.repro())

    def test_ptx_that_clang_has_spoilt(self):
        self.need(shutil.which("clang++-22"), "clang++-22")
        # Clang passes an assembler name on as it is, and PTX has no names with dots.
        self.write(
            "a.cu",
            'int spare;\n__attribute__((device)) int n asm("a.b");\n__attribute__((global)) void k() { ++n; }\n',
        )
        flags = ["-nocudainc", "-nocudalib", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "-c", "a.cu"]
        ptxas = Path(self.nvcc("13.0")).with_name("ptxas")
        report = self.reduce(["clang++-22", f"--ptxas-path={ptxas}", *flags])
        self.assertEqual((report["failure"]["stage"], report["failure"]["kind"]), ("ptxas", "bad-ptx"))
        self.assertNotIn("spare", self.repro())

    def test_a_toolkit_without_the_library_is_not_called_missing(self):
        self.write("lean/bin/nvcc", "#!/bin/sh\necho 'release 11.7, V11.7.1'\n", executable=True)
        self.write("k.LL", (case_folder("nvvm-i24-return") / "input.ll").read_text())
        result = self.cushrink("check", "--toolkit", "13.0", "k.LL")
        self.assertIn("libNVVM", result.stdout)
        result = self.cushrink(
            "sweep", "--toolkits", "11.7", "k.LL", env={"CUSHRINK_TOOLKITS": self.folder}, status=2
        )
        self.assertIn("but without libnvvm.so", result.stderr)


if __name__ == "__main__":
    main()
