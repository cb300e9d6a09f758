#include "cushrink/system/log.h"

#include "cushrink/system/files.h"
#include "cushrink/system/stopwatch.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <unistd.h>

namespace cushrink::log {
namespace {

constexpr double secondsBetweenRedraws = 0.1;
constexpr double secondsBetweenLoggedLines = 5;

spdlog::logger makeLogger(const std::string &pattern, const std::string &lineEnd) {
  spdlog::logger logger("cushrink", std::make_shared<spdlog::sinks::stderr_sink_st>());
  logger.set_formatter(
      std::make_unique<spdlog::pattern_formatter>(pattern, spdlog::pattern_time_type::utc, lineEnd));
  return logger;
}

struct Console {
  void eraseProgress() {
    if (std::exchange(showsProgress, false))
      overwriter.info("");
  }

  std::mutex mutex;
  spdlog::logger logger = makeLogger("%v", "\n");
  /// Writes over the terminal's last line.
  spdlog::logger overwriter = makeLogger("\r%v\x1b[K", "");
  bool terminal = isatty(STDERR_FILENO) != 0 && environmentValue("TERM") != "dumb";
  bool showsProgress = false;
  std::function<std::string(StringRef)> filter = [](StringRef line) { return line.str(); };
  Stopwatch sinceProgress;
  std::optional<std::vector<std::pair<Level, std::string>>> held;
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

void setFilter(std::function<std::string(StringRef)> filter) {
  const std::scoped_lock lock(console().mutex);
  console().filter = std::move(filter);
}

bool shows(Level level) { return console().logger.should_log(severityOf(level)); }

void write(Level from, StringRef line) {
  Console &out = console();
  if (!out.logger.should_log(severityOf(from)))
    return;
  const std::scoped_lock lock(out.mutex);
  if (out.held && from != Level::Quiet) {
    out.held->emplace_back(from, line);
    return;
  }
  out.eraseProgress();
  out.logger.log(severityOf(from), out.filter(printable(line)));
}

void hold() {
  const std::scoped_lock lock(console().mutex);
  console().held.emplace();
}

std::function<void()> release() {
  const std::scoped_lock lock(console().mutex);
  return [held = std::exchange(console().held, std::nullopt)] {
    if (held)
      for (const auto &[level, line] : *held)
        write(level, line);
  };
}

void progress(StringRef line) {
  Console &out = console();
  const std::scoped_lock lock(out.mutex);
  if (out.held || !out.logger.should_log(spdlog::level::info) ||
      out.sinceProgress.seconds() < (out.terminal ? secondsBetweenRedraws : secondsBetweenLoggedLines))
    return;
  out.sinceProgress = {};
  (out.terminal ? out.overwriter : out.logger).info(line.str());
  out.showsProgress = out.terminal;
}

void clearProgress() {
  const std::scoped_lock lock(console().mutex);
  console().eraseProgress();
}

} // namespace cushrink::log
