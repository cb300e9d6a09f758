"""Commands as users paste them, and files as they save them."""

import json

from harness import PHINODE, Test, main, source_of

SWITCH = source_of("switch-unreachable-default")


class Driver(Test):
    def test_a_cmake_line_writes_nothing_into_the_tree(self):
        self.write("src/a b.cpp", '#include "mode.h"\n')
        self.write("include/mode.h", f"#if defined(WANTED) && __CUDA_ARCH__ == 900\n{SWITCH}#endif\n")
        self.write("flags.rsp", "-Iinclude")
        before = sorted(self.folder.rglob("*"))
        line = (
            f"ccache {self.nvcc('13.0')} -forward-unknown-to-host-compiler --options-file flags.rsp -O3 -Wall -t 2 "
            "-gencode arch=compute_80,code=sm_80 '--generate-code=arch=compute_90,code=[sm_90]' "
            "-rdc=true -MD -MT a.o -MF a.d -x cu -c 'src/a b.cpp' -o a.o"
        )
        failure = self.json_of("check", "--", line, env={"NVCC_APPEND_FLAGS": "-DWANTED"})["failure"]
        self.assertEqual(
            (failure["stage"], failure["kind"], failure["architecture"]), ("cicc", "crash", "sm_90")
        )
        self.assertEqual(sorted(self.folder.rglob("*")), before)
        report = self.reduce([line], env={"NVCC_APPEND_FLAGS": "-DWANTED"})
        self.assertIn("-arch=sm_90", report["repro"]["args"])
        self.assertNotIn("-O3", report["repro"]["args"])

    def test_two_silent_crashes_are_told_apart(self):
        command = [self.nvcc("13.2"), "-arch=sm_90", "-ptx"]
        self.write("switch.cu", SWITCH)
        self.write("cluster.cu", source_of("cluster-mapped-pointer-phi"))
        self.write("both.cu", source_of("cluster-mapped-pointer-phi") + SWITCH)
        switch, cluster = (
            self.json_of("check", "--", *command, f"{name}.cu")["failure"] for name in ("switch", "cluster")
        )
        self.assertNotEqual(switch["signature"], cluster["signature"])
        self.assertEqual(self.reduce([*command, "both.cu"])["failure"]["signature"], switch["signature"])
        self.assertIn("switch", self.repro())

    def test_a_saved_file_and_the_jobs_change_nothing(self):
        command = self.command_of("stmt-expr-member-access")
        self.reduce(command, "-j", "1")
        clean = self.repro()
        text = (
            source_of("stmt-expr-member-access")
            .replace("struct", "str\\\nuct")
            .replace("table[i]", "table<:i:>")
            .replace("Range {", "Range <%")
            .replace("#define", 'auto raw = R"x(}"\n// )x"; int big = 1\'000;\n%:define')
            .rstrip()
            .replace("\n", "\r\n")
        )
        self.write("d é/1 x.cu", b"\xef\xbb\xbf// caf\xe9 \xd6\xd0\xce\xc4\r\n" + text.encode())
        (self.folder / "-link.cu").symlink_to("d é/1 x.cu")
        self.reduce([*command[:-1], "./-link.cu"], "-j", "5", env={"LC_ALL": "de_DE.UTF-8"})
        self.assertEqual(self.repro(), clean)

    def test_a_bare_file_is_hunted_for_a_failure(self):
        self.nvcc("12.9")
        self.write("a.cu", source_of("empty-no-unique-address-init"))
        report = self.json_of("check", "a.cu")
        self.assertTrue(report["toolkit"]["version"].startswith("12.9"))

    def test_what_is_no_compiler_failure(self):
        nvcc = self.nvcc("13.0")
        self.write("error.cu", "int f() { return internal_error; }\n")
        self.assertIn(
            '"internal_error" is undefined',
            self.cushrink("reduce", "--", nvcc, "-c", "error.cu", status=1).stdout,
        )
        self.assertFalse((self.folder / "cushrink-out").exists())
        self.write("asm.cu", '__global__ void k() { asm("nonsense;"); }\n')
        self.write("host.cu", 'void f() { asm("" : "=z"(f)); }\n')
        self.write("forum.cu", "global void k() {}\n")
        for name in ("asm.cu", "host.cu"):
            self.assertIsNone(self.json_of("check", "--", nvcc, "-c", name, status=1)["failure"])
        self.assertIn("underscores", self.cushrink("check", "--", nvcc, "-c", "forum.cu", status=1).stderr)
        self.assertIn(
            "does not support",
            self.cushrink("check", "--", nvcc, "-arch=sm_20", "-c", "asm.cu", status=1).stdout,
        )

    def test_bad_input_is_named(self):
        nvcc = self.nvcc("13.0")
        self.write("wide.cu", SWITCH.encode("utf-16"))
        for words, cause in [
            (["--", nvcc, "-c", "wide.cu"], "UTF-16"),
            (["--", nvcc, "-c", "absent.cu"], "absent.cu"),
            (["--", nvcc, "\u2013c", "wide.cu"], "typographic"),
            (["--toolkit", "9.9", "--", "nvcc", "-c", "a.cu"], "a.cu"),
            (["--match", "(", "--", nvcc, "wide.cu"], "regular expression"),
            (["--memory-limit", "lots", "--", nvcc, "wide.cu"], "not a size"),
            ([], "after --"),
        ]:
            self.assertIn(cause, self.cushrink("reduce", *words, status=2).stderr)

    def test_headers_of_another_toolkit_are_pointed_out(self):
        other = self.nvcc("12.4").removesuffix("bin/nvcc") + "targets/x86_64-linux/include"
        self.write("a.cu", SWITCH)
        result = self.call(
            self.program, "check", "--json", "--", self.nvcc("13.0"), "-I", other, "-ptx", "a.cu"
        )
        self.assertIn("headers of CUDA 12.4", json.loads(result.stdout)["warnings"][0])

    def test_phinode(self):
        report = self.reduce(self.fake(PHINODE))
        self.assertEqual((report["failure"]["stage"], report["failure"]["kind"]), ("cicc", "verifier"))
        self.assertNotIn("unused", self.repro())
        self.assertLessEqual(report["repro"]["tokens"], 6)

    def test_access_violation(self):
        report = self.reduce(
            self.fake("echo \"nvcc error   : 'cicc' died with status 0xC0000005 (ACCESS_VIOLATION)\"; exit 5")
        )
        self.assertEqual((report["failure"]["stage"], report["failure"]["kind"]), ("cicc", "crash"))
        self.assertLessEqual(report["repro"]["tokens"], 6)


if __name__ == "__main__":
    main()
