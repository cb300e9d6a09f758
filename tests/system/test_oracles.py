"""PTX, the user's own test, and wrong code."""

import os
import sys

from harness import ROOT, Test, case_folder, main

sys.path.insert(0, str(ROOT / "scripts"))
from generated_inputs import large_ptx  # noqa: E402

PROGRAM = """#include <cstdio>
int unrelated(int a) { return a * 3; }
int main() {
  char letter = 200;
  std::printf("%d\\n", unrelated(2));
  std::printf("%d\\n", letter > 0);
}
"""


class Oracles(Test):
    def test_twenty_thousand_lines_of_ptx(self):
        command = self.command_of("ptxas-vector-store-from-b128")
        text = large_ptx((case_folder("ptxas-vector-store-from-b128") / "input.ptx").read_text())
        self.assertGreaterEqual(len(text.splitlines()), 20_000)
        self.write("input.ptx", text)
        self.assertLessEqual(self.reduce(command)["repro"]["lines"], 25)
        self.assertIn("C7907", self.replay(self.nvcc("13.2")).stderr)

    def test_a_cvise_script_works_unchanged(self):
        self.write("my file.cu", "int other;\nvoid f(int a) { other++; int needle = a; }\n")
        self.write(
            "test.sh",
            "grep -q needle 'my file.cu' && g++ -fsyntax-only -xc++ 'my file.cu'\n",
            executable=True,
        )
        self.cushrink("reduce", "-o", self.out, "--test", "test.sh", "my file.cu")
        self.assertNotIn("other", self.repro())
        self.assertEqual(self.replay("nvcc").returncode, 0)
        self.write("dull.cu", "int other;\n")
        self.assertIn(
            "does not exit with 0", self.cushrink("reduce", "--test", "test.sh", "dull.cu", status=1).stdout
        )

    def test_wrong_code_without_a_gpu(self):
        nvcc = self.nvcc("13.0")
        self.write("a.cu", PROGRAM)
        options = ["--wrong-code", "--reference=-Xcompiler -funsigned-char"]
        report = self.reduce([nvcc, "-o", "app", "a.cu"], *options)
        self.assertEqual((report["failure"]["stage"], report["failure"]["kind"]), ("runtime", "wrong-code"))
        self.assertNotEqual(report["wrong_code"]["actual"], report["wrong_code"]["expected"])
        self.assertIn("main", self.repro())
        self.assertLessEqual(report["repro"]["tokens"], 30)
        self.assertEqual(self.replay(nvcc).returncode, 1)
        self.assertFalse((self.folder / "app").exists())

    def test_wrong_code_is_swept(self):
        self.write("a.cu", "int main() { return (char)200 < 0; }\n")
        command = [self.nvcc("13.0"), "-Xcompiler=-funsigned-char", "a.cu"]
        options = ["--wrong-code", "--reference=-Xcompiler=-fsigned-char"]
        # Only the toolkit of the command, to save time.
        alone = {"XDG_DATA_HOME": self.folder, "CUSHRINK_TOOLKITS": ""}
        report = self.reduce(command, *options, sweep=True, env=alone)
        results = {cell["flags"]: cell["result"] for cell in report["flag_sweep"]}
        self.assertEqual(results["-G"], "same-failure")
        self.assertNotIn("-arch=sm_90", results)
        self.assertIn("-fsigned-char", report["workarounds"][-1]["description"])

    def test_wrong_code_needs_references_that_agree(self):
        self.write("a.cu", "int main() { return V; }\n")
        options = ["--wrong-code", "--reference=-DV=1", "--reference=-DV=2"]
        result = self.cushrink("reduce", *options, "--", self.nvcc("13.0"), "-DV=0", "a.cu", status=2)
        self.assertIn("disagree", result.stderr)

    def test_a_kernel_needs_a_gpu(self):
        command = self.command_of("wrong-short-negation")
        if os.path.exists("/dev/nvidiactl"):
            self.assertEqual(
                self.json_of("check", "--wrong-code", "--", *command)["failure"]["kind"], "wrong-code"
            )
        else:
            self.assertIn(
                "this machine has none",
                self.json_of("reduce", "--wrong-code", "--", *command, status=2)["error"],
            )


if __name__ == "__main__":
    main()
