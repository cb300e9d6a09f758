#include "cushrink/capture/windows.h"

#include "cushrink/language/cuda/msvc.h"
#include "cushrink/process/shell.h"

namespace cushrink {
namespace {

/// The longest end of a Windows path that names something here; else the path with slashes.
std::string pathHere(StringRef path) {
  std::string slashed = replaceAll(path, "\\", "/");
  std::string mounted =
      isWindowsPath(path) ? "/mnt/" + path.take_front().lower() + slashed.substr(2) : slashed;
  if (fs::exists(mounted))
    return mounted;
  for (StringRef end = slashed; !end.empty(); end = end.split('/').second)
    if (!end.starts_with("/") && fs::exists(end.str()))
      return end.str();
  return slashed;
}

} // namespace

bool isWindowsCall(const Words &words) {
  return !words.empty() && compilerOfProgram(words.front()) != nullptr &&
         (StringRef(words.front()).ends_with_insensitive(".exe") || isWindowsPath(words.front()) ||
          llvm::is_contained(words, "--use-local-env"));
}

Words forLinux(const Words &words) {
  const Compiler &compiler = *compilerOfProgram(words.front());
  Words given(words.begin() + 1, words.end());
  // With -forward-unknown-to-host-compiler, cl.exe's own options stand bare.
  llvm::erase_if(given, [](StringRef word) {
    return (word.starts_with("/") && !word.drop_front().contains('/') && !isFile(word.str())) ||
           isOneOf(word, {"--use-local-env", "-use-local-env", "-EHsc"});
  });
  const Arguments arguments = compiler.parse(given);
  Words result = {compiler.description.name.str()};
  for (const Option &option : arguments.options) {
    const bool namesWindows =
        option.role == Role::Macro &&
        isOneOf(StringRef(option.value).ltrim('_').split('=').first, {"WIN32", "WIN64", "WINDOWS", "MBCS"});
    if (option.role == Role::Include && fs::exists(pathHere(option.value)) &&
        !StringRef(option.value).contains("GPU Computing Toolkit"))
      llvm::append_range(result, compiler.withValue(option, pathHere(option.value)).words);
    else if (option.role != Role::Include && option.role != Role::Output && !namesWindows &&
             !isOneOf(option.name, {"-ccbin", "-Xcompiler", "-Xlinker", "-L", "-l"}))
      llvm::append_range(result, option.words);
  }
  llvm::append_range(result, llvm::map_range(arguments.inputs, pathHere));
  return result;
}

std::string stepsOnWindows(StringRef builder, StringRef source, StringRef release, Stage stage) {
  std::string keep = "Add --keep to the nvcc command; the files land in the folder where it runs.";
  if (builder == "MSBuild")
    keep = "In the project's properties set CUDA C/C++ > Common > Keep Preprocessed Files to Yes, or run\n   "
           "msbuild with the variable NVCC_APPEND_FLAGS=--keep.";
  else if (builder == "CMake")
    keep = "Configure with -DCMAKE_CUDA_FLAGS=--keep; the files land under the build folder.";
  else if (builder == "setup.py")
    keep = "In setup.py add \"--keep\" to extra_compile_args[\"nvcc\"], and build with\n   `python setup.py "
           "build_ext`, since pip deletes its build folder.";
  const std::string stem = source.empty() ? "NAME" : fs::path(replaceAll(source, "\\", "/")).stem().string();
  const StringRef suffix = stage == Stage::Ptxas ? ".ptx" : stage == Stage::Cudafe ? ".cpp4.ii" : ".cpp1.ii";
  const std::string file = stem + suffix.str();
  return formatted("1. {}\n2. Build again, and take {}{} ({}.compute_XX{} with several architectures).\n3. "
                   "On Linux or under WSL:\n{}   $ cushrink reduce {}\n",
                   keep, file, stage == Stage::Ptxas ? "" : " and " + file + ".res", stem, suffix,
                   release.empty() ? "" : formatted("   $ cushrink toolkits install {}\n", release),
                   quoteShell(file));
}

std::string absentOnLinux(const Toolkit &toolkit) {
  return formatted("The failure does not appear with the Linux build of CUDA {}. That says nothing of "
                   "Windows: the cause may be in the front end's MSVC mode or in Windows' struct layout, "
                   "which Linux lacks. A known cause is 32-bit cl.exe, so check that -ccbin names a folder "
                   "under Hostx64. Otherwise give the build's own flags, as in `cushrink reduce -- nvcc "
                   "-arch=sm_89 -G kernel.cpp1.ii`, or run `cushrink reduce -- nvcc.exe ...` under WSL.",
                   toolkit.version);
}

} // namespace cushrink
