#include "cushrink/capture/launch.h"

#include "cushrink/capture/library_calls.h"
#include "cushrink/capture/protocol.h"
#include "cushrink/capture/supervisor.h"
#include "cushrink/compiler/command/command_line.h"
#include "cushrink/process/foreground.h"
#include "cushrink/system/log.h"

namespace cushrink {

int launch(const Words &words, const Recording &recording) {
  if (const auto program = findProgram(words.front());
      program &&
      (isCompilersOwnFile(*program) || (resolved(*program).filename() == "sccache" && callsCompiler(words))))
    return supervise(*program, words, recording, {});
  std::optional<Session> session;
  try {
    session.emplace(recording);
  } catch (const std::exception &error) {
    log::warn("cushrink cannot watch the command: {}", error.what());
    return become(words.front(), words);
  }
  CallWatch calls(*session, recording);
  Attendance attendance;
  if (recording.enforcesLimits)
    attendance.watch = [&](pid_t, double) { calls.enforceLimits(); };
  const int status = inForeground([&] { return session->start(words); }, attendance);
  if (status < 0)
    return become(words.front(), words);
  setenv(watching::sessionVariable, "", 1);
  if (!wasInterrupted(shellStatusOf(status)))
    calls.examineUnfinished(Runner(2));
  // A cache has answered, or a script did the compiler's work.
  if (session->notes(Note::Compile).empty() && callsCompiler(words))
    recordCompile(words, shellStatusOf(status), recording, {});
  session.reset();
  return endLike(status);
}

} // namespace cushrink
