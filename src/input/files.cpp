// A file that comes without a command.

#include "cushrink/compiler/sources/advice.h"
#include "cushrink/input/hunt.h"
#include "cushrink/input/input.h"
#include "cushrink/input/preprocessed/import.h"
#include "cushrink/input/windows/repro.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// The toolkit that the user or else the file asks for.
std::string toolkitFor(const Provenance &provenance, const fs::path &file, const InputRequest &request) {
  if (!request.toolkit.empty() || provenance.release.empty())
    return request.toolkit;
  if (findToolkits(defaultCompiler(), {provenance.release}).empty())
    throw Error("{0} was made by CUDA {1}, which is not installed. `cushrink toolkits install {1}` gets it, "
                "and --toolkit picks another",
                file.filename(), provenance.release);
  return provenance.release;
}

} // namespace

Input inputOfFile(const fs::path &file, const InputRequest &request) {
  using enum InputRequest::Use;
  if (isPreprocessedName(file.string()) && request.use != Testing)
    return inputOfPreprocessed(file, {}, "", request);
  Input input{request.task.withCommand(defaultCommandFor(file))};
  Command &command = input.task.command;
  std::vector<Words> flagSets = command.compiler->argumentsFor(file);
  // The plainest is left out where another has all that it has.
  if (flagSets.size() > 1 && command.without(Role::Architecture).options.size() == command.options.size())
    flagSets.erase(flagSets.begin());
  input.search = [flagSets, anyToolkit = request.toolkit.empty()](Task &task) {
    return huntFailure(task, flagSets, anyToolkit);
  };
  input.withoutFailure = [](const Task &task, Observation &seen) {
    if (seen.result == Result::Compiles && !task.conditions.match)
      seen.cause = "No compiler failure: no configuration tried fails. Give the failing command after --.";
    return Absence();
  };
  if (request.use == Running)
    command = command.without(Role::Mode).with({"-arch=native"});
  requireUsableInputs(command);
  std::string wanted = request.toolkit;
  if (const Provenance made = suffixOf(file) == ".ptx" ? provenanceOf(file, readFile(file)) : Provenance();
      made.onWindows && !made.release.empty()) {
    markAsFromWindows(input);
    wanted = toolkitFor(made, file, request);
  }
  // A test script brings its own compiler, so the machine need have no other.
  if (request.use != Testing || !request.toolkit.empty() || !findToolkits(*command.compiler).empty())
    input.task.toolkit = bindToolkit(command, wanted);
  return input;
}

Input inputOfPreprocessed(const fs::path &file, const Words &flags, const std::string &toolkit,
                          const InputRequest &request) {
  const auto import = std::make_shared<Import>(file, flags);
  Input input{request.task.withCommand(import->command())};
  input.task.toolkit = bindToolkit(input.task.command, toolkit.empty() || !request.toolkit.empty()
                                                           ? toolkitFor(import->provenance(), file, request)
                                                           : toolkit);
  input.search = [import](Task &task) {
    log::info("Compiling {} with CUDA {}", import->file().filename(), task.toolkit.version);
    return import->findFailure(task);
  };
  input.lineOf = std::bind_front(&Import::lineOf, import);
  input.hasUsersFiles = false;
  input.shownInputs = {file.filename()};
  if (import->provenance().onWindows)
    markAsFromWindows(input);
  return input;
}

} // namespace cushrink
