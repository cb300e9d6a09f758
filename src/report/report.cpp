#include "cushrink/report/report.h"

#include "cushrink/failure/diagnostic.h"

namespace cushrink {

namespace {

/// A tracker's list of titles shows about this much.
constexpr std::size_t longestGist = 100;

/// The message without the place and the severity before it.
StringRef gistOf(const Failure &failure) {
  StringRef gist = failure.message;
  while (const auto diagnostic = parseDiagnostic(gist))
    gist = diagnostic->text;
  gist.consume_front("Internal Compiler Error (codegen): ");
  // This one goes on with addresses.
  return gist.contains("Cannot select") ? StringRef(failure.reason) : gist;
}

} // namespace

Failure Report::failure() const {
  Failure found = original.failure.value_or(Failure());
  if (explanation.pass)
    found.pass = explanation.pass->name;
  if (found.function.empty() && reduction)
    found.function = reduction->suspect;
  return found;
}

std::string Report::title() const {
  const Failure found = failure();
  std::string text = found.phrase();
  if (wrongLaunch)
    text = wrongLaunch->phrase();
  else if (!found.pass.empty())
    text += formatted(" in pass \"{}\"", found.pass);
  else if (!found.reason.empty() && found.kind != Kind::Crash)
    text += ": " + shortened(gistOf(found), longestGist);
  else if (found.kind == Kind::Crash)
    text += " with " + found.reason;
  if (toolkit.version.empty())
    return text;
  return text + formatted(" ({} {}{})", command.compiler->description.product, toolkit.release(),
                          found.architecture.empty() ? "" : ", " + found.architecture);
}

std::string Report::WrongLaunch::phrase() const {
  return formatted("{} generates wrong code{}{}", stage.empty() ? "nvcc" : stage,
                   isFlaky ? " that goes wrong only in some runs" : "",
                   doubt.empty() ? "" : ", unless " + doubt);
}

std::string Report::WrongLaunch::sentence() const {
  return formatted("Launch {} (counting from 0){} is the first that was seen to go wrong{}.", number,
                   kernel.empty() ? "" : ", of `" + shortened(kernel, longestGist) + "`,",
                   difference.empty() ? "" : ": " + difference);
}

std::optional<KnownBug> Report::known() const {
  return original.failure ? findKnownBug(*original.failure, toolkit, reduction ? &reduction->repro : nullptr)
                          : std::nullopt;
}

bool Report::foundNoWorkaround() const {
  return finished && !explanation.sweep.toolkits.empty() &&
         llvm::none_of(explanation.workarounds, std::mem_fn(&Workaround::verified));
}

} // namespace cushrink
