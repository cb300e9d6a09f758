"""The sweep, the cause, the workarounds and the report."""

import re
import tarfile

from harness import Test, case, main, release_of, source_of


class Explain(Test):
    def test_thrust_program_from_command_to_workaround(self):
        self.nvcc("12.2")
        command = self.command_of("thrust-particle-states")
        report = self.reduce(command, sweep=True)
        self.assertLessEqual(report["repro"]["tokens"], 70)
        self.assertEqual(report["failure"]["pass"], "Simplify the CFG")
        self.assertIn("require_active", report["failure"]["function"])
        self.assertIn(("phase.cuh", 12), [(line["file"], line["line"]) for line in report["origin"]])
        self.assertIn("came in at some point after 12.2, by 12.4", report["history"])
        self.assertEqual(
            self.call(command[0], *report["repro"]["args"], self.out / "passing.cu").returncode, 0
        )
        first = report["workarounds"][0]
        self.assertEqual((first["type"], first["verified_on_original"]), ("source", True))
        self.assertEqual(self.call("patch", "-p0", "-i", self.out / "workaround.patch").returncode, 0)
        markdown = (self.out / "report.md").read_text()
        for part in (
            self.repro(),
            "Segmentation fault",
            "godbolt.org",
            "Host compiler",
            "| 12.2.",
            "Expected behaviour",
        ):
            self.assertIn(part, markdown)

    def test_a_range_with_a_hole_and_another_failure(self):
        name = "ptxas-mulhi-of-negated-wide"
        for release in case(name)["fails_on"] + case(name)["compiles_on"]:
            self.nvcc(release)
        report = self.json_of("sweep", "--", *self.command_of(name))
        results = {release_of(cell["toolkit"]): cell["result"] for cell in report["sweep"]}
        expected = dict.fromkeys(case(name)["compiles_on"], "compiles") | dict.fromkeys(
            case(name)["fails_on"], "other-failure"
        )
        expected |= {"13.1": "same-failure", "13.2": "same-failure"}
        self.assertEqual({release: results[release] for release in expected}, expected)
        self.assertIn(
            {"toolkit": report["toolkit"]["version"], "result": "compiles", "flags": "-Xptxas -O0"},
            report["flag_sweep"],
        )

    def test_anonymize_leaks_no_name_and_no_path(self):
        source = (
            source_of("pure-const-attributes").replace("square", "zebra_fn").replace("data", "zebra_data")
        )
        self.write(
            "zebra_dir/zebra_header.h",
            '// zebra comment\nstruct zebra_type { const char *s = "zebra text"; };\n',
        )
        self.write(
            "zebra_dir/zebra.cu", '#include "zebra_header.h"\nnamespace zebra_space {\n' + source + "}\n"
        )
        command = [
            self.nvcc("13.2"),
            "-G",
            "-DZEBRA=1",
            "-Izebra_dir",
            "-arch=sm_80",
            "-c",
            "zebra_dir/zebra.cu",
        ]
        report = self.reduce(command, "--anonymize", "--archive", sweep=True, env={"USER": "zebra"})
        self.assertEqual(report["kept_from_original"], ["pure"])
        with tarfile.open(self.out / "cushrink-report.tar.gz") as archive:
            self.assertIn("cushrink-report/repro.cu", archive.getnames())
            written = [archive.extractfile(member).read() for member in archive]
        written += [path.read_bytes() for path in self.out.iterdir()]
        secrets = "|".join(
            ["zebra", re.escape(str(self.folder)), re.escape(str(command[0].rsplit("/", 3)[0]))]
        )
        for content in written:
            self.assertNotRegex(content.decode("latin-1"), re.compile(secrets, re.IGNORECASE))


if __name__ == "__main__":
    main()
