#include "cushrink/input/windows/calls.h"

#include "cushrink/input/windows/repro.h"
#include "cushrink/input/windows/wsl.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/log.h"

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

bool isWindowsCall(const Words &words) {
  return !words.empty() && compilerOfProgram(words.front()) != nullptr &&
         (StringRef(words.front()).ends_with_insensitive(".exe") || isWindowsPath(words.front()) ||
          llvm::is_contained(words, "--use-local-env"));
}

/// The nearest call for Linux: without what is for cl.exe, and with the paths of the files that are here.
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

/// `builder` is "MSBuild", "CMake", "setup.py" or empty.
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

/// What nvcc.exe has preprocessed is reduced here. If Linux does not show the failure, nvcc.exe is the test.
Input inputUnderWsl(const Words &words, const InputRequest &request) {
  log::info("Running nvcc.exe once, with --keep");
  const auto wsl = std::make_shared<WslCall>(words, request.task);
  if (!wsl->seen().failure)
    return settledInput(request, wsl->seen());
  if (wsl->keptInput().empty())
    throw Error("nvcc.exe failed before it had preprocessed the source: {}", wsl->seen().failure->message);
  const Command call = parseCommand(forLinux(words), fs::current_path());
  const Command flags = call.without([](const Option &option) {
    return option.name == "-x" || (option.role != Role::Other && option.role != Role::Architecture);
  });
  Input input = inputOfPreprocessed(wsl->keptInput(), flags.flags(), "", request);
  markAsFromWindows(input, std::bind_front(&WslCall::confirms, wsl));
  input.shownCommand = call;
  if (call.sources().empty())
    return input;
  // It has no toolkit, since Linux's preprocessor would bring in the wrong headers.
  auto tested = std::make_shared<Input>(Input{request.task.withCommand(input.task.toolkit.adopt(call))});
  tested->shownCommand = call;
  tested->findings = {"Linux does not show the failure, so it was reduced with nvcc.exe as the test."};
  tested->ownTest = {"windows-test.sh", wsl->testScript(fs::path(call.inputs.front()).filename())};
  input.otherwise = tested;
  tested->scratch = {wsl};
  return input;
}

} // namespace

std::optional<Input> inputOfWindowsCall(const Words &words, const InputRequest &request) {
  if (!isWindowsCall(words))
    return std::nullopt;
  if (findProgram(words.front()) && findProgram("wslpath") && request.toolkit.empty())
    return inputUnderWsl(words, request);
  const Words here = forLinux(words);
  log::info("This is a command for Windows; trying it here as {}",
            request.anonymous ? "far as it applies" : joinShell(here));
  Input input = inputOfCall(here, fs::current_path(), request);
  markAsFromWindows(input);
  return input;
}

void addStepsOnWindows(Triage &triage) {
  for (Incident &incident : triage.incidents)
    if (const std::optional<Failure> &failure = incident.observation.failure;
        failure && (incident.command ? incident.command->onWindows
                                     : StringRef(failure->message).contains("with status 0x")))
      incident.nextSteps =
          stepsOnWindows(triage.builder, incident.command ? incident.command->source : incident.file,
                         incident.command ? incident.command->release : "", failure->stage);
}

} // namespace cushrink
