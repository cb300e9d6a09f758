#include "cushrink/capture/steps.h"

#include "cushrink/capture/gpu_image.h"
#include "cushrink/capture/observer.h"
#include "cushrink/capture/protocol.h"
#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/ptxas/ptxas.h"
#include "cushrink/process/embedded.h"
#include "cushrink/process/foreground.h"
#include "cushrink/process/message.h"
#include "cushrink/process/shell.h"

namespace cushrink {

void watchSteps(const fs::path &mark, const Recording &recording, const fs::path &session) {
  setenv("LD_PRELOAD",
         StringRef(preloading(environmentValue("LD_PRELOAD"), recording.library))
             .split('=')
             .second.str()
             .c_str(),
         1);
  setenv(watching::sessionVariable, session.c_str(), 1);
  setenv(watching::stepVariable, mark.c_str(), 1);
}

std::optional<Command> driverCallBehind(const fs::path &keptPtx) {
  const std::string stored = tryReadFile(keptPtx.string() + ".driver").value_or("");
  std::string_view bytes = stored;
  const auto call = decodeMessage<std::pair<std::string, Words>>(bytes);
  return call ? std::optional(parseCommand(call->second, call->first)) : std::nullopt;
}

bool isWatchedStep() { return !environmentValue(watching::stepVariable).empty(); }

int runKeepingPtx(const fs::path &program, const Words &words, const Recording &recording,
                  const fs::path &session) {
  if (compilerOfProgram(program.string()) != &ptxasCompiler()) {
    // Each ptxas that it runs will note which call it has served.
    if (const fs::path call = session / "calls" / formatted("driver{}", getpid()); !isWatchedStep()) {
      Words whole = words;
      whole.front() = program;
      writeFile(call, encodeMessage(std::pair(fs::current_path().string(), whole)));
      watchSteps(call, recording, session);
    }
    return become(program, words);
  }
  Session::note(session, Note::Assembler, program.native());
  const int status = inForeground([&] { return become(program, words); });
  Words call = words;
  call.front() = program;
  try {
    const Command command = parseCommand(call, fs::current_path());
    const std::string cubin =
        status == 0 && command.inputs.size() == 1 ? tryReadFile(command.output).value_or("") : "";
    if (image::isCubin(cubin)) {
      const fs::path kept = session / watching::keptPtx /
                            image::keptNameOf(isWatchedStep() ? "nvcc" : "ptxas", image::at(cubin.c_str()));
      writeFile(kept.string() + ".call", joinShell(command.words()));
      if (const auto driver = tryReadFile(environmentValue(watching::stepVariable)))
        writeFile(kept.string() + ".driver", *driver);
      writeAtomically(kept, readFile(command.inputs.front()));
    }
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): the kernel is then reported as having no PTX.
  }
  return endLike(status);
}

} // namespace cushrink
