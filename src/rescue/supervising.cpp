// The processes that stand in for each compiler of a rescued build, and for each of its steps.

#include "cushrink/capture/observer.h"
#include "cushrink/capture/protocol.h"
#include "cushrink/capture/steps.h"
#include "cushrink/capture/supervisor.h"
#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/ptxas/ptxas.h"
#include "cushrink/process/foreground.h"
#include "cushrink/records/record.h"
#include "cushrink/rescue/rescue.h"
#include "cushrink/system/log.h"

#include <unistd.h>

namespace cushrink {
namespace {

void conclude(Command command, std::vector<Rescue> rescues, const Recording &recording,
              const fs::path &session) {
  for (Rescue &rescue : rescues) {
    rescue.file = (command.folder / (command.sources().empty() ? command.output : command.sources().front()))
                      .lexically_normal();
    Session::note(session, Note::Rescue, Json(rescue).dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  if (rescues.empty() || isWithin(recording.records, session.parent_path()) || command.sources().empty())
    return;
  const Toolkit toolkit = bindToolkit(command, "");
  const Task task{withoutNative(command, rescues.front().failure.architecture, Runner()), toolkit,
                  recording.conditions, Runner()};
  writeRecord(recording.records, task.command, toolkit.version, {.failure = rescues.front().failure},
              takeSnapshot(task));
}

/// Its steps tell it what they have done, which holds only if the whole compile then succeeds.
int superviseCall(const fs::path &program, const Words &words, const Command &command,
                  const Recording &recording, const fs::path &session) {
  const fs::path reports = session / formatted("steps{}", getpid());
  const int waited = inForeground([&] {
    watchSteps(reports, recording, session);
    return become(program, words);
  });
  if (waited < 0)
    return become(program, words);
  int status = shellStatusOf(waited);
  try {
    std::vector<Rescue> rescues;
    for (const fs::path &file : entriesOf(reports))
      rescues.push_back(readJson(file).get<Rescue>());
    if (!rescues.empty())
      fs::remove_all(reports);
    std::ranges::stable_partition(rescues, [](const Rescue &each) { return !each.change.empty(); });
    if (status != 0 && !wasInterrupted(status))
      status = rescueCall(command, program, words, status, recording, rescues);
    conclude(command, std::move(rescues), recording, session);
  } catch (const std::exception &error) {
    log::warn("cushrink could not look into the compile: {}", error.what());
  }
  return status == shellStatusOf(waited) ? endLike(waited) : status;
}

} // namespace

std::optional<int> serveAsRescuer(const Words &arguments) {
  if (arguments.size() < 4 || arguments.front() != "--supervise" ||
      !isFile(fs::path(arguments[1]) / "recording"))
    return std::nullopt;
  const fs::path session = arguments[1];
  const fs::path program = arguments[2];
  const Recording recording = Session::recordingOf(session);
  if (recording.remedies.empty())
    return std::nullopt;
  const Words words(arguments.begin() + 3, arguments.end());
  Words call = words;
  if (compilerOfProgram(program.string()) != nullptr || isWatchedStep())
    call.front() = program;
  std::vector<Rescue> rescues;
  std::optional<Command> command;
  try {
    if (isWatchedStep() && words.size() > 2) {
      const int status = rescueStep(call, recording, rescues);
      for (const Rescue &rescue : rescues)
        writeFile(fs::path(environmentValue(watching::stepVariable)) / std::to_string(getpid()),
                  toText(rescue));
      return status;
    }
    command = compileIn(call);
    if (command && command->compiler == &ptxasCompiler()) {
      const int status = rescueStep(call, recording, rescues);
      conclude(*command, std::move(rescues), recording, session);
      return status;
    }
  } catch (const std::exception &error) {
    log::warn("cushrink could not look into the compile: {}", error.what());
    command.reset();
  }
  return command ? superviseCall(program, words, *command, recording, session) : become(program, words);
}

} // namespace cushrink
