"""The packages hold a program that works by itself, its man page and its completion."""

import re
import shutil
import tarfile
from pathlib import Path

from harness import CUSHRINK, ROOT, Test, main

SUBCOMMANDS = ["reduce", "check", "rescue", "sweep", "toolkits", "launch", "triage", "batch", "merge"]


class Packages(Test):
    def pack(self, generator):
        self.need(shutil.which("cpack"), "cpack")
        configuration = Path(CUSHRINK).with_name("CPackConfig.cmake")
        packed = self.call("cpack", "-G", generator, "--config", configuration, "-B", self.folder)
        self.assertEqual(packed.returncode, 0, packed.stdout + packed.stderr)

    def test_the_archive_reduces_a_crash(self):
        self.pack("TGZ")
        with tarfile.open(next(self.folder.glob("*.tar.gz"))) as archive:
            member = next(name for name in archive.getnames() if name.endswith("/bin/cushrink"))
            program = self.write("installed/cushrink", archive.extractfile(member).read(), executable=True)
        self.assertNotRegex(self.call("ldd", program).stdout, r"LLVM|clang|stdc\+\+|libz")
        self.assertIn("LLVM 22", self.call(program, "--version").stdout)
        command = self.command_of("switch-unreachable-default")
        self.assertEqual(
            self.call(program, "reduce", "--no-sweep", "-o", "out", "--", *command).returncode, 0
        )
        self.assertIn("Segmentation fault", self.replay(command[0]).stderr)

    def test_the_debian_package_needs_only_glibc(self):
        self.need(shutil.which("dpkg-shlibdeps"), "dpkg-dev")
        self.pack("DEB")
        package = next(self.folder.glob("*.deb"))
        self.assertRegex(self.call("dpkg-deb", "-f", package, "Depends").stdout, r"^libc6 [^,]*$")
        contents = self.call("dpkg-deb", "-c", package).stdout
        for path in ("usr/bin/cushrink", "man/man1/cushrink.1", "bash-completion/completions/cushrink"):
            self.assertIn(path, contents)

    def test_completion(self):
        def complete(*words):
            script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _cushrink "$1"; echo "${COMPREPLY[@]}"'
            return self.call(
                "bash", "-c", script, ROOT / "packaging/cushrink.bash", CUSHRINK, *words
            ).stdout.split()

        self.assertEqual(complete("")[: len(SUBCOMMANDS)], SUBCOMMANDS)
        self.assertEqual(complete("reduce", "--time"), ["--timeout", "--time-budget"])
        self.assertEqual(complete("batch", "--out"), ["--output"])
        self.assertEqual(complete("reduce", "--", "nvcc", "--time"), [])

    def test_the_man_page_names_every_option(self):
        page = (ROOT / "packaging/cushrink.1").read_text().replace("\\-", "-")
        for subcommand in SUBCOMMANDS:
            self.assertIn(f".B {subcommand}\n", page)
            listed = self.cushrink(subcommand, "--help").stdout
            for option in set(re.findall(r"^ +(?:-\w, ?)?(--[a-z][a-z-]+)", listed, re.MULTILINE)):
                self.assertIn(option, page)


if __name__ == "__main__":
    main()
