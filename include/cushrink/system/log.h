#pragma once

#include "cushrink/system/text.h"

/// Progress and warnings, on standard error.
namespace cushrink::log {

enum class Level : std::uint8_t { Quiet, Normal, Verbose };

void setLevel(Level level);
/// From here on every line goes through `filter`.
void setFilter(std::function<std::string(StringRef)> filter);
bool shows(Level level);
void write(Level from, StringRef line);

/// Keeps back progress until `release`, which returns a function that writes it. Warnings still go out.
void hold();
std::function<void()> release();

/// A line that the next one replaces on a terminal; elsewhere a plain line every few seconds.
void progress(StringRef line);
void clearProgress();

template <class... Values> void warn(const char *pattern, const Values &...values) {
  write(Level::Quiet, "warning: " + formatted(pattern, values...));
}
template <class... Values> void info(const char *pattern, const Values &...values) {
  write(Level::Normal, formatted(pattern, values...));
}
template <class... Values> void detail(const char *pattern, const Values &...values) {
  write(Level::Verbose, formatted(pattern, values...));
}

} // namespace cushrink::log
