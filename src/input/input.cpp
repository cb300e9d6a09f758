#include "cushrink/input/input.h"

#include "cushrink/capture/build.h"
#include "cushrink/compiler/command/command_line.h"
#include "cushrink/compiler/sources/advice.h"
#include "cushrink/input/preprocessed/provenance.h"
#include "cushrink/input/windows/calls.h"
#include "cushrink/process/shell.h"

namespace cushrink {
namespace {

/// For a line of cicc or cudafe++, or of nvcc on what it has preprocessed; empty for any other.
std::optional<Input> inputOfStepCall(const Words &words, const InputRequest &request) {
  const std::string program = fs::path(words.front()).filename();
  const auto file = llvm::find_if(words, isPreprocessedName);
  if (program == "nvcc" && file != words.end() && file[-1] != "-o" &&
      request.use != InputRequest::Use::Testing)
    return inputOfPreprocessed(*file, parseCommand(words, {}).without(Role::Mode).without("-x").flags(),
                               words.front() == program ? "" : words.front(), request);
  if (!isOneOf(program, {"cicc", "cudafe++"}))
    return std::nullopt;
  if (file == words.end())
    throw Error("the {} command names no preprocessed file, such as kernel.cpp1.ii", program);
  const auto found = findProgram(words.front());
  Input input = inputOfPreprocessed(*file, nvccFlagsFor(words),
                                    found ? Toolkit{resolved(*found)}.root().string() : "", request);
  input.standsFor = program;
  return input;
}

Input inputOfCommand(const Words &words, const InputRequest &request) {
  if (std::optional<Input> input = inputOfStepCall(words, request))
    return std::move(*input);
  if (std::optional<Input> input = inputOfWindowsCall(words, request))
    return std::move(*input);
  if (request.use == InputRequest::Use::Running && !callsCompiler(words) &&
      parseCommand(words, {}).sources().empty())
    return {.task = request.task.withCommand({.folder = fs::current_path()}),
            .program = words,
            .foundIn = FoundIn{joinShell(words)}};
  return callsCompiler(words) || request.use != InputRequest::Use::Compiling
             ? inputOfCall(words, fs::current_path(), request)
             : inputOfBuild(words, request);
}

} // namespace

Input takeInput(const InputRequest &request) {
  Words words = request.command;
  Words files = request.operands;
  // A whole command in quotes, or a file whose name starts with a dash.
  const bool quoted =
      words.empty() && files.size() == 1 && !fs::exists(files[0]) && StringRef(files[0]).contains("nvcc ");
  if (quoted || (files.empty() && words.size() == 1 && isFile(words[0]) && !findProgram(words[0])))
    std::swap(words, files);
  // A Python program is run, for the kernels that it compiles.
  if (words.empty() && files.size() == 1 && suffixOf(files[0]) == ".py" && isFile(files[0]) &&
      request.use != InputRequest::Use::Testing)
    words = {"python3", (fs::path(".") / std::exchange(files, {}).front()).string()};
  if (files.size() + (words.empty() ? 0 : 1) != 1)
    throw Error("give {0} one file, or the failing command after --, as in `cushrink {0} -- make`",
                request.subcommand);
  Input input = files.empty() ? inputOfCommand(wordsToRun(words), request)
                : isRecordFile(files[0])
                    ? inputOfRecord(readRecord(files[0]), /*mayUseInPlace=*/false, request)
                    : inputOfFile(files[0], request);
  // One that is missing is named now, and not after the reduction.
  for (const std::string &wanted : request.task.sweptToolkits)
    chooseToolkit(*input.task.command.compiler, wanted);
  return input;
}

Input inputOfCall(const Words &words, const fs::path &folder, const InputRequest &request) {
  Input input{request.task.withCommand(parseCommand(words, folder))};
  Command &command = input.task.command;
  requireUsableInputs(command);
  const auto program = findProgram(command.program, command.folder);
  if (program && !isCompilersOwnFile(*program) && !command.sources().empty())
    command = callBehindScript(command, input.task.runner).value_or(command);
  input.task.toolkit = bindToolkit(command, request.toolkit);
  command = withoutNative(command, "", input.task.runner);
  return input;
}

Input inputOfRecord(const Record &record, bool mayUseInPlace, const InputRequest &request) {
  Input input{request.task};
  Task &task = input.task;
  task.toolkit =
      request.toolkit.empty() ? toolkitOf(record) : chooseToolkit(*record.command.compiler, request.toolkit);
  task.command = task.toolkit.adopt(commandHere(record));
  if (mayUseInPlace && record.isCurrent())
    return input;
  const auto copies = std::make_shared<ScratchFolder>();
  input.scratch = {copies};
  input.paths = PathMap(copies->path());
  input.shownCommand = task.command;
  task.command = restoreSnapshot(filesOf(record), task.command, copies->path());
  return input;
}

Input settledInput(const InputRequest &request, const Observation &seen, const std::string &verdict) {
  Input input{request.task, [seen](Task &) { return Compile{seen}; }};
  input.withoutFailure = [verdict](const Task &, Observation &) { return Absence{verdict}; };
  return input;
}

} // namespace cushrink
