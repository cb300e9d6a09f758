"""Failures of Triton's own compiler, with real Tritons and no GPU."""

import ast
import json
import os
import shutil

from harness import TOOLS, Test, case, case_folder, long_run, main

PYTHON = TOOLS / "triton/bin/python"
# A launch asks the driver for the target, and gets no further if the compile fails.
LAUNCHING = """import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

class Driver:
    get_current_target = lambda self: GPUTarget("cuda", 90, 32)
    get_current_device = get_current_stream = get_benchmarker = lambda *_: 0

class Tensor:
    dtype = tl.float32
    data_ptr = lambda self: 0

triton.runtime.driver.set_active(Driver())
"""
HELPERS = '''import math
import triton
import triton.language as tl

exp = tl.exp
ROYALTY = tl.constexpr(0.8125)

@triton.constexpr_function
def half(count):
    return int(math.floor(count / 2))

@triton.jit
def hinted(größe: tl.constexpr):
    """The hint makes no sense, and Triton asserts on it."""
    return tl.max_contiguous(tl.program_id(0) * größe + tl.arange(0, größe), -7)  # here

@triton.jit
def activate(x):
    return exp(x) * ROYALTY
'''
APP = """import typing
import helpers

class Shape(typing.NamedTuple):
    rows: int
    hidden_width: int

def make(factor):
    FACTOR = tl.constexpr(factor)

    @triton.autotune([triton.Config({"BLOCK": 1024}, num_warps=8)], key=[])
    @triton.jit
    def secret_sauce(pair, shape, bias, ACT: tl.constexpr, TYPE: tl.constexpr, BLOCK: tl.constexpr):
        at = helpers.hinted(helpers.half(BLOCK)); unused = 3
        x = tl.load(pair[0] + at, at < shape.hidden_width * FACTOR, 0.)
        if bias is not None: x += tl.load(bias)
        tl.store(pair[1] + at, ACT(x).to(TYPE))
    return secret_sauce

try:
    make(3)[(1,)]((Tensor(), Tensor()), Shape(1, 4096), None, helpers.activate, tl.float16)
except RuntimeError:
    print("passed over")
"""


class Triton(Test):
    def setUp(self):
        super().setUp()
        self.need(PYTHON.exists(), "Triton: scripts/test.sh installs it")
        self.env = {
            "PATH": f"{PYTHON.parent}:{os.environ['PATH']}",
            "TRITON_CACHE_DIR": self.folder / "cache",
            "CUSHRINK_TOOLKITS": TOOLS / "earlier-triton",
        }

    def lines_of_kernels(self):
        tree = ast.parse((self.out / "repro.py").read_text())
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        return sum(each.end_lineno - each.lineno for each in functions)

    def check(self, name, **options):
        shutil.copytree(case_folder(name), self.folder, dirs_exist_ok=True)
        report = self.reduce(["python", "app.py"], env=self.env, **options)
        failure = report["failure"]
        self.assertEqual((failure["stage"], failure["kind"]), ("triton", case(name)["kind"]))
        self.assertLessEqual(self.lines_of_kernels(), 2 * case(name)["known_lines"])
        shown = self.call("python", self.out / "repro.py", env=self.env, cwd="/")
        self.assertIn(case(name)["message"], shown.stderr)
        return report

    def test_an_assertion_that_the_program_catches(self):
        report = self.check("codebook-gather", sweep=True)
        self.assertEqual(report["failure"]["pass"], "TritonGPUOptimizeThreadLocality")
        self.assertEqual(report["user_line"]["line"], 55)
        self.assertIn("tt.gather", (self.out / "repro_input.mlir").read_text())
        self.assertEqual(
            [cell["toolkit"] for cell in report["sweep"] if "flags" not in cell][:2], ["3.4.0", "3.6.0"]
        )
        cure = report["workarounds"][0]
        self.assertEqual((cure["description"], cure["verified_on_original"]), ("Set `num_warps=1`", True))
        self.assertIn("app.py:83", (self.out / "next-steps.md").read_text())
        self.assertNotIn(str(self.folder), (self.out / "report.md").read_text())
        again = self.json_of("recheck", self.out, env=self.env)
        self.assertEqual(again["rechecked"][0]["sweep"][-1]["result"], "same-failure")

    def test_an_abort_of_the_interpreter_is_recorded_for_a_batch(self):
        shutil.copytree(case_folder("packed-asm-abort"), self.folder / "project")
        self.write("site/sitecustomize.py", "print('customised', flush=True)")
        line = "cd project && PYTHONPATH=../site python app.py"
        ran = self.call(self.program, "launch", "-o", "failures", "--", "sh", "-c", line, env=self.env)
        self.assertEqual((ran.returncode, ran.stdout), (134, "customised\n"))
        shutil.rmtree(self.folder / "project")
        self.call(self.program, "batch", "--no-sweep", "-o", "night", "failures", env=self.env)
        (bug,) = (self.folder / "night/bugs").iterdir()
        self.assertEqual(json.loads((bug / "report.json").read_text())["compiler"]["name"], "triton")
        shown = self.call("sh", bug / "repro.sh", env={"PYTHON": PYTHON}, cwd="/")
        self.assertIn(case("packed-asm-abort")["message"], shown.stderr)
        self.assertTrue((bug / "repro_input.ll").exists())

    def test_a_launch_with_helpers_closures_and_tuples_is_made_anonymous(self):
        self.write("helpers.py", HELPERS)
        self.write("app.py", LAUNCHING + APP)
        report = self.reduce(["python", "app.py"], "--anonymize", env=self.env)
        self.assertEqual(report["failure"]["pass"], "TritonGPUCoalesce")
        self.assertLessEqual(self.lines_of_kernels(), 3)
        written = "".join(file.read_text() for file in self.out.iterdir())
        self.assertNotRegex(written, "secret|hidden_width|hinted|größe|ROYALTY|8125")

    def test_what_is_not_tritons_fault(self):
        kernel = "@triton.jit\ndef k(p):\n    tl.store(p + tl.arange(0, 3), 1)\nk[(1,)](Tensor())\n"
        self.write("app.py", LAUNCHING + kernel)
        self.assertEqual(self.json_of("check", "app.py", env=self.env, status=1)["result"], "ordinary-error")

    def test_a_release_that_is_not_known_is_named(self):
        self.write("helpers.py", HELPERS)
        self.write("app.py", LAUNCHING + "triton.__version__ = '3.1.0'\n" + APP)
        self.assertIn(
            "from 3.3 on, and this is 3.1.0", self.cushrink("check", "app.py", env=self.env, status=2).stderr
        )

    def test_a_crash_of_ptxas_gives_both_repros(self):
        shutil.copytree(case_folder("triton-kernel-name"), self.folder, dirs_exist_ok=True)
        report = self.reduce(["python", "app.py"], env=self.env)
        self.assertEqual((report["repro"]["file"], report["python_repro"]["file"]), ("repro.ptx", "repro.py"))
        self.assertEqual(report["found_in"]["other_failures"], 0)
        self.assertIsNone(report.get("user_line"))
        self.assertIn("def A7(", (self.out / "repro.py").read_text())
        self.assertIn("`ptxas` failed", self.call("python", self.out / "repro.py", env=self.env).stderr)

    @long_run
    def test_a_signal_that_mlir_hides(self):
        self.assertEqual(self.check("warp-specialised-while")["failure"]["reason"], "SIGSEGV")

    @long_run
    def test_a_pass_that_fails_without_an_assertion(self):
        self.check("early-return-helper")


if __name__ == "__main__":
    main()
