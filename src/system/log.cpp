#include "cushrink/system/log.h"

#include "cushrink/system/files.h"
#include "cushrink/system/stopwatch.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <unistd.h>

namespace cushrink::log {
namespace {

struct Console {
  Console() { logger.set_pattern("%v"); }
  void eraseProgress() {
    if (std::exchange(showsProgress, false))
      std::fputs("\r\x1b[K", stderr);
  }

  std::mutex mutex;
  spdlog::logger logger{"cushrink", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  bool terminal = isatty(STDERR_FILENO) != 0 && environmentValue("TERM") != "dumb";
  bool showsProgress = false;
  Stopwatch sinceProgress;
};

Console &console() {
  static Console instance;
  return instance;
}

spdlog::level::level_enum severityOf(Level level) {
  if (level == Level::Quiet)
    return spdlog::level::warn;
  return level == Level::Normal ? spdlog::level::info : spdlog::level::debug;
}

} // namespace

void setLevel(Level level) { console().logger.set_level(severityOf(level)); }

void write(Level from, StringRef line) {
  Console &out = console();
  if (!out.logger.should_log(severityOf(from)))
    return;
  const std::scoped_lock lock(out.mutex);
  out.eraseProgress();
  out.logger.log(severityOf(from), printable(line));
}

void progress(StringRef line) {
  Console &out = console();
  const std::scoped_lock lock(out.mutex);
  if (!out.logger.should_log(spdlog::level::info) || out.sinceProgress.seconds() < (out.terminal ? 0.1 : 5))
    return;
  out.sinceProgress = {};
  if (!out.terminal) {
    out.logger.info(line.str());
    return;
  }
  std::fputs(("\r" + line + "\x1b[K").str().c_str(), stderr);
  out.showsProgress = true;
}

void clearProgress() {
  const std::scoped_lock lock(console().mutex);
  console().eraseProgress();
}

} // namespace cushrink::log
