"""cushrink deletes or replaces only what it wrote, and the commands of the manual work."""

import re
import shlex

from harness import CUSHRINK, ROOT, Test, main, source_of

SWITCH = source_of("switch-unreachable-default")


class Folders(Test):
    def project(self):
        self.write("first.cu", SWITCH.replace("mode", "zebra"))
        self.write("second.cu", "int zebra;\n" + source_of("float16-pointer-member"))
        self.write(
            "Makefile", f"all: first.o second.o\n%.o: %.cu\n\t{self.nvcc('13.0')} -std=c++20 -c $< -o $@\n"
        )

    def contents(self, folder):
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def test_an_anonymous_batch_leaves_the_users_files(self):
        self.project()
        self.cushrink("launch", "-o", "failures", "--", "make", "first.o", status=2)
        for name in ("slurm/job.sh", "records/a.txt", "bugs/4711/notes", "parts/bom.json", ".scan-config"):
            self.write(f"out/{name}", "{}")
        before = self.contents(self.out)
        result = self.cushrink("batch", "--anonymize", "--no-sweep", "-o", self.out, "failures")
        self.assertLessEqual(before.items(), self.contents(self.out).items())
        self.assertIn("has not looked into", result.stderr)
        self.write("out/summary.md", "# cushrink: what I think of it\n")
        self.assertIn("summary.md", self.cushrink("batch", "-o", self.out, "failures", status=2).stderr)

    def test_a_builds_failures_join_earlier_records_and_go_with_anonymize(self):
        self.project()
        self.write("third.cu", SWITCH)
        self.cushrink("launch", "-o", self.out / "failures", "--", "make", "third.o", status=2)
        earlier = self.contents(self.out)
        self.reduce(["make", "-k"])
        self.assertEqual(len(list(self.out.glob("failures/*.failure.json"))), 3)
        self.reduce(["make", "-k"], "--anonymize")
        self.assertEqual(self.contents(self.out / "failures"), earlier)
        self.assertNotIn(b"zebra", b"".join(self.contents(self.out).values()))

    def test_the_manuals_commands_are_understood(self):
        """Each is run in an empty folder, so it must get as far as missing its input."""
        pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "docs").rglob("*.yml")]
        lines = {
            line
            for page in pages
            for line in re.findall(r"^[ -]*(?:run: |\$ )?(cushrink [a-z].*)", page.read_text(), re.MULTILINE)
            if page.suffix == ".yml" or " -" in line.split("#")[0]
        }
        self.assertGreater(len(lines), 8)
        for line in sorted(lines):
            words = shlex.split(line.split("||")[0], comments=True)[1:]
            with self.subTest(line):
                self.assertEqual(self.call(CUSHRINK, words[0], "--help").returncode, 0)
                if words[0] != "toolkits":
                    self.assertNotIn("--help", self.call(CUSHRINK, *words, input="").stderr)


if __name__ == "__main__":
    main()
