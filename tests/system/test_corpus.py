"""Each small case is classified as its case.json says, and reduces to a repro that fails by itself."""

from harness import ROOT, Test, case, main

LIMITS = {"hang": ["--timeout", "4"], "out-of-memory": ["--memory-limit", "500M"]}


class Corpus(Test):
    def check(self, name, most_tokens=None):
        expected = case(name)
        command = self.command_of(name)
        options = LIMITS.get(expected["kind"], [])
        options = ["--match", expected["message"]] if expected["kind"] == "diagnostic" else options
        report = self.reduce(command, *options)
        failure, repro = report["failure"], report["repro"]
        self.assertEqual((failure["stage"], failure["kind"]), (expected["stage"], expected["kind"]))
        self.assertIn(expected.get("message", ""), failure["message"])
        self.assertLessEqual(repro["tokens"], most_tokens or report["stats"]["tokens_before"])
        self.assertNotIn("#include", (self.out / repro["file"]).read_text())

        replayed = self.replay(self.nvcc(expected["toolkit"]))
        self.assertIn(expected.get("message", ""), replayed.stderr)
        self.assertEqual(replayed.returncode != 0, expected["kind"] != "diagnostic")
        if expected["stage"] == "ptxas":
            self.assertLessEqual(len((self.out / "repro.ptx").read_text().splitlines()), 25)
        # A toolkit that accepts the original accepts the repro, and sees nothing wrong with it.
        for release in expected.get("compiles_on", [])[-1:]:
            control = self.replay(self.nvcc(release))
            self.assertEqual(control.returncode, 0, control.stderr)
            self.assertNotRegex(control.stderr, "#549|#940")

    def test_loop_goto_sm120(self):
        self.check("loop-goto-sm120", most_tokens=150)

    def test_cluster_mapped_pointer_phi(self):
        self.check("cluster-mapped-pointer-phi", most_tokens=150)

    def test_state_table_warning(self):
        self.check("state-table-warning", most_tokens=150)

    def test_ranges_stencil(self):
        self.check("ranges-stencil", most_tokens=70)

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

    def test_stl_worker_pinning(self):
        self.check("stl-worker-pinning", most_tokens=150)
        repro = self.repro()
        self.reduce(self.command_of("stl-worker-pinning"), "-j", "5")
        self.assertEqual(self.repro(), repro)


for folder in sorted((ROOT / "cases/small").iterdir()):
    method = "test_" + folder.name.replace("-", "_")
    if case(folder.name)["kind"] != "wrong-code" and not hasattr(Corpus, method):
        setattr(Corpus, method, lambda self, name=folder.name: self.check(name))

if __name__ == "__main__":
    main()
