"""Files that nvcc has preprocessed, and commands and logs from Windows. nvcc.exe and wslpath are stand-ins."""

import os

from harness import ROOT, Test, main, source_of

HEADERS = r"""#line 1 "C:\\Users\\Jürgen\\kernel.cu"
#line 1 "C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA\\v13.0\\include\\cuda_runtime.h"
#pragma once
#pragma comment(lib, "libcpmt")
__pragma(warning(push)) __pragma(pack(push, 8))
typedef unsigned __int64 size_t;
static_assert(sizeof(long) == 4 && 1ui64 << 40 != 0, "");
struct __declspec(__device_builtin__) uint3 { unsigned x, y, z; };
extern "C" { uint3 __declspec(__device_builtin__) extern const threadIdx; }
__declspec(dllimport) __declspec(noreturn) void __cdecl abort();
inline __forceinline int __stdcall one() { return 1; }
template <class> struct Call;
template <class R> struct Call<R __cdecl()> {}; template <class R> struct Call<R __vectorcall()> {};
inline void only_for_msvc() { __fastfail(1); }
__pragma(pack(pop))
#line 2 "C:\\Users\\Jürgen\\kernel.cu"
"""
WSLPATH = r"""#!/bin/sh
printf 'C:%s\n' "$2" | tr / '\\'
"""
# Its status is 0xC0000005 cut to eight bits. A test that it passes is killed, as a cancelled one is.
NVCC_EXE = r"""#!/bin/sh
here() { printf %s "${1#C:}" | tr '\\' /; }
for word; do
  [ "$last" = --keep-dir ] && cp kept.ii "$(here "$word")/kernel.cpp1.ii"
  case $word in *.cu) source=$(here "$word") ;; esac
  last=$word
done
grep -q "$TRIGGER" "$source" || { case $source in */input.cu) kill -KILL $PPID ;; esac; exit 0; }
printf "nvcc error   : 'cicc' died with status 0xC0000005 (ACCESS_VIOLATION)\r\n"
exit 5
"""


def as_msvc_leaves(source):
    for keyword in ("__device__", "__global__"):
        source = source.replace(keyword, f"__declspec({keyword})")
    return (HEADERS + source).replace("\n", "\r\n").encode("cp1252")


class Windows(Test):
    def setUp(self):
        super().setUp()
        self.nvcc("13.0")
        self.source = source_of("switch-unreachable-default")

    def test_a_kept_file_comes_down_to_a_plain_repro(self):
        self.write("kernel.cpp1.ii", as_msvc_leaves(self.source))
        self.write(
            "kernel.cpp1.ii.res", "-D__CUDA_ARCH__=860 -D__CUDACC_VER_MAJOR__=13 -D__CUDACC_VER_MINOR__=0"
        )
        report = self.json_of("reduce", "--no-sweep", "-o", self.out, "kernel.cpp1.ii")
        self.assertLessEqual(report["repro"]["tokens"], 40)
        self.assertEqual(report["repro"]["args"], ["-arch=sm_86", "-ptx"])
        self.assertRegex(report["user_line"]["file"], r"^C:\\Users\\J.rgen\\kernel.cu$")
        self.assertEqual(report["user_line"]["line"], 11)
        self.assertIn("does not depend on the width", " ".join(report["findings"]))
        self.assertIn(b"-arch=sm_86 -ptx repro.cu", (self.out / "repro.bat").read_bytes())

    def test_a_missing_release_is_offered(self):
        self.write("kernel.cpp1.ii", as_msvc_leaves("").replace(b"v13.0", b"v12.7"))
        self.assertIn("toolkits install 12.7", self.cushrink("check", "kernel.cpp1.ii", status=2).stderr)

    def test_what_linux_does_not_show_is_not_said_to_compile(self):
        self.write("kernel.cpp1.ii", as_msvc_leaves("__global__ void k() {}\n"))
        report = self.json_of("check", "--", "nvcc", "-arch=sm_80", "kernel.cpp1.ii", status=1)
        self.assertEqual(report["result"], "unsupported")
        self.assertIn("32-bit cl.exe", " ".join(report["findings"]))

    def test_a_pasted_msbuild_line(self):
        self.write("src/kernel.cu", self.source)
        line = (
            r'"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v13.0\bin\nvcc.exe" -arch=sm_80 --use-local-env '
            r'-ccbin "C:\VS\bin\HostX64\x64" -x cu --compile -Xcompiler "/EHsc /W3" -o x64\k.obj "D:\app\src\kernel.cu"'
        )
        self.assertEqual(self.json_of("check", "--toolkit", "13.0", "--", line)["failure"]["stage"], "cicc")

    def test_triage_ends_with_the_next_steps(self):
        said = self.cushrink("triage", ROOT / "cases/logs/windows-access-violation.log").stdout
        self.assertRegex(said, r"(?s)--keep.*\$ cushrink reduce \S+\.ii\n$")

    def under_wsl(self, source, trigger):
        self.write("bin/wslpath", WSLPATH, executable=True)
        self.write("bin/nvcc.exe", NVCC_EXE, executable=True)
        self.write("kernel.cu", source)
        self.write("kept.ii", as_msvc_leaves(source))
        self.env = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "TRIGGER": trigger}
        report = self.reduce(["nvcc.exe", "-arch=sm_80", "-c", "kernel.cu"], env=self.env)
        self.assertEqual(list(self.folder.glob(".cushrink*")), [])
        return " ".join(report["findings"])

    def test_wsl_confirms_the_repro(self):
        self.assertIn("nvcc.exe fails on the repro", self.under_wsl(self.source, "unreachable"))

    def test_wsl_falls_back_on_nvcc_exe(self):
        self.assertIn("nvcc.exe as the test", self.under_wsl("int spare;\nint trigger;\n", "trigger"))
        self.assertNotIn("spare", self.repro())
        self.assertEqual(self.call(self.out / "windows-test.sh", env=self.env).returncode, 0)
        self.assertEqual(list(self.folder.glob(".cushrink*")), [])

    def test_a_cicc_line_from_linux(self):
        self.write("kernel.cu", self.source)
        self.call(self.nvcc("13.0"), "-arch=sm_80", "--keep", "-ptx", "kernel.cu")
        report = self.json_of(
            "check", "--toolkit", "13.0", "--", "cicc", "--c++17", "-arch", "compute_80", "kernel.cpp1.ii"
        )
        self.assertEqual((report["compiler"]["name"], report["failure"]["kind"]), ("cicc", "crash"))


if __name__ == "__main__":
    main()
