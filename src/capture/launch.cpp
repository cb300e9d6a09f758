#include "cushrink/capture/launch.h"

#include "cushrink/capture/command_line.h"
#include "cushrink/capture/library_calls.h"
#include "cushrink/capture/supervisor.h"
#include "cushrink/process/foreground.h"
#include "cushrink/system/log.h"

namespace cushrink {

int launch(const Words &words, const Recording &recording) {
  if (const auto program = findProgram(words.front()); program && isCompilersOwnFile(*program))
    return supervise(*program, words, recording, {});
  std::optional<Session> session;
  try {
    session.emplace(recording);
  } catch (const std::exception &error) {
    log::warn("cushrink cannot watch the command: {}", error.what());
    return become(words.front(), words);
  }
  Words settings = session->environment();
  CallWatch calls(*session, recording);
  const auto start = [&] {
    for (std::string &setting : settings)
      putenv(setting.data());
    return become(words.front(), words);
  };
  const int status = inForeground(start, recording.enforcesLimits
                                             ? std::function([&](pid_t, double) { calls.enforceLimits(); })
                                             : nullptr);
  if (status < 0)
    return become(words.front(), words);
  setenv("CUSHRINK_CAPTURE", "", 1);
  calls.examineUnfinished();
  // A cache has answered, or a server or a script did the compiler's work.
  if (!session->sawCompile() && callsCompiler(words))
    recordCompile(words, shellStatusOf(status), recording, {});
  return endLike(status);
}

} // namespace cushrink
