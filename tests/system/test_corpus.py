"""Each small case is classified as its case.json says, and reduces to a repro that fails by itself."""

from harness import ROOT, Test, case, long_run, main

LIMITS = {"hang": ["--timeout", "4"], "out-of-memory": ["--memory-limit", "500M"]}
# A tenth above what each is known to come down to.
MOST_TOKENS = {
    "array-member-kernel-argument": 38,
    "badptx-non-ascii-comment": 8,
    "cicc-hang-add-chain": 48,
    "cleared-parameter-in-atomic-loop": 65,
    "cluster-mapped-pointer-phi": 62,
    "constant-through-views": 46,
    "constexpr-ctor-late-friend": 94,
    "empty-no-unique-address-init": 32,
    "float16-pointer-member": 9,
    "forward-declared-union-global": 29,
    "grid-constant-recopy": 51,
    "loop-goto-sm120": 69,
    "nua-constexpr-initializer-type": 75,
    "nua-tail-padding-layout": 43,
    "nvlink-weak-temporary-size": 268,
    "ptx-threaded-interpreter": 116,
    "ptxas-kernel-named-a7": 10,
    "ptxas-mulhi-of-negated-wide": 54,
    "ptxas-vector-store-from-b128": 97,
    "pure-const-attributes": 17,
    "ranges-stencil": 39,
    "reference-to-self-pointing-temporary": 57,
    "state-table-warning": 32,
    "stl-worker-pinning": 25,
    "stmt-expr-member-access": 31,
    "switch-unreachable-default": 36,
    "unnamed-typedef-destructor": 25,
    "valid-bit-cast-fields": 46,
    "wmma-load-from-mapped-rank": 41,
}


# One of each stage and kind that no other test reduces. The rest are long runs.
EVERY_TIME = {
    "badptx-non-ascii-comment",
    "cicc-hang-add-chain",
    "constant-through-views",
    "nvlink-weak-temporary-size",
    "ptxas-mulhi-of-negated-wide",
    "reference-to-self-pointing-temporary",
}


class Corpus(Test):
    def check(self, name):
        expected = case(name)
        command = self.command_of(name)
        options = LIMITS.get(expected["kind"], [])
        options = ["--match", expected["message"]] if expected["kind"] == "diagnostic" else options
        report = self.reduce(command, *options)
        failure, repro = report["failure"], report["repro"]
        self.assertEqual((failure["stage"], failure["kind"]), (expected["stage"], expected["kind"]))
        self.assertIn(expected.get("message", ""), failure["message"])
        self.assertLessEqual(repro["tokens"], MOST_TOKENS[name])
        self.assertNotIn("#include", (self.out / repro["file"]).read_text())

        replayed = self.replay(self.nvcc(expected["toolkit"]))
        self.assertIn(expected.get("message", ""), replayed.stderr)
        self.assertEqual(replayed.returncode != 0, "warning" not in failure["message"])
        if expected["stage"] == "ptxas":
            self.assertLessEqual(len((self.out / "repro.ptx").read_text().splitlines()), 25)
        # A toolkit that accepts the original accepts the repro, and sees nothing wrong with it.
        for release in expected.get("compiles_on", [])[-1:]:
            control = self.replay(self.nvcc(release))
            self.assertEqual(control.returncode, 0, control.stderr)
            self.assertNotRegex(control.stderr, "#549|#940")
        return report

    def test_valid_code_stays_valid_for_the_host_compiler(self):
        self.check("valid-bit-cast-fields")
        read = self.call(
            "g++", "-std=c++20", "-fsyntax-only", "-include", "bit", "-xc++", self.out / "repro.cu"
        )
        self.assertEqual(read.returncode, 0, read.stderr)

    def test_valid_code_stays_valid_when_its_own_copy_of_the_library_is_not(self):
        self.write(
            "input.cu",
            "#include <algorithm>\n#include <compare>\n"
            "struct V { int parts[3]; auto operator<=>(const V &) const = default; };\n"
            "static_assert(std::max(V{1, 2, 0}, V{1, 10, 1}) > V{1, 0, 4});\n",
        )
        command = [self.nvcc("13.2"), "-std=c++20", "-c", "input.cu"]
        self.reduce(command, "--match", "static assertion failed")
        read = self.call(
            "g++", "-std=c++20", "-fsyntax-only", "-include", "utility", "-xc++", self.out / "repro.cu"
        )
        self.assertEqual(read.returncode, 0, read.stderr)

    def test_bad_host_code_in_a_system_header_that_nothing_uses(self):
        self.write(
            "system/library.h",
            "#include <vector>\nnamespace outer { template <class> bool flag; }\n"
            "template <class> struct Proxy;\ntemplate <class T> bool outer::flag<Proxy<T>>;\n",
        )
        self.write("input.cu", "#include <library.h>\n#include <iostream>\nint main() { std::cout << 1; }\n")
        command = [self.nvcc("12.0"), "-std=c++20", "-isystem", "system", "-c", "input.cu"]
        # Stopped at once, it has a text with the types of <stdio.h>, which nvcc includes only for the device.
        self.assertFalse(self.reduce(command, "--time-budget", "1")["repro"]["complete"])
        report = self.reduce(command)
        self.assertEqual((report["failure"]["stage"], report["failure"]["kind"]), ("host", "bad-host-code"))
        self.assertNotIn("#include", self.repro())
        self.assertLessEqual(report["repro"]["tokens"], 40)
        self.assertEqual(report["stats"]["passes"]["suspect-slice"]["tests"], 1)
        self.assertEqual(self.replay(self.nvcc("13.0")).returncode, 0)

    def check_costly(self, kind, *limit):
        steps = "".join(
            f"    x = x / ({number}.5f + x);\n    y = y * x + {number};\n" for number in range(12)
        )
        self.write(
            "input.cu",
            "__global__ void k(float *p, float x, float y) {\n#pragma unroll\n"
            f"  for (int i = 0; i < 250; ++i) {{\n{steps}  }}\n  *p = x + y;\n}}\n",
        )
        nvcc = self.nvcc("13.0")
        report = self.reduce([nvcc, "-arch=sm_80", "-cubin", "input.cu"], *limit)
        self.assertEqual((report["failure"]["stage"], report["failure"]["kind"]), ("ptxas", kind))
        self.assertLessEqual(report["repro"]["tokens"], 100)
        self.assertIn("grows with a count in the repro", (self.out / "report.md").read_text())
        self.assertNotIn("0B0", self.repro())

    def test_a_compile_that_is_slow_by_its_size(self):
        self.check_costly("hang", "--timeout", "4")

    def test_a_compile_that_is_large_by_its_size(self):
        self.check_costly("out-of-memory", "--memory-limit", "200M")
        self.assertRegex((self.out / "report.md").read_text(), r"over 200 MB at \d+")
        self.assertNotEqual(self.replay(self.nvcc("13.0")).returncode, 0)

    def test_stl_worker_pinning(self):
        self.assertEqual(self.check("stl-worker-pinning")["user_line"]["line"], 57)
        repro = self.repro()
        self.reduce(self.command_of("stl-worker-pinning"), "-j", "5")
        self.assertEqual(self.repro(), repro)


def check_of(name):
    def test(self):
        self.check(name)

    return test


for each in {*MOST_TOKENS, *(folder.name for folder in (ROOT / "cases/small").iterdir())} - {
    "valid-bit-cast-fields"
}:
    method = "test_" + each.replace("-", "_")
    if case(each)["kind"] != "wrong-code" and not hasattr(Corpus, method):
        test = check_of(each)
        setattr(Corpus, method, test if each in EVERY_TIME else long_run(test))

if __name__ == "__main__":
    main()
