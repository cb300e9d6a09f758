#pragma once

#include "cushrink/report/report.h"

/// What the user can do about a failure.
namespace cushrink {

/// How far a workaround has been tried: "verified on your source".
StringRef evidenceFor(const Workaround &workaround);

/// One way to apply a workaround in the user's build: where it goes, and the text.
struct Way {
  std::string place;
  std::string text;
};
std::vector<Way> waysToApply(const Report &report, const Workaround &workaround);

/// The user's command under `cushrink rescue`; empty if that cannot help.
std::string rescueLineOf(const Report &report);

std::string toNextSteps(const Report &report);

} // namespace cushrink
