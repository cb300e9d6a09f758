#include "cushrink/failure/classify.h"

#include "cushrink/failure/diagnostic.h"
#include "cushrink/failure/signature.h"
#include "cushrink/failure/symptom.h"

#include <sys/resource.h>

namespace cushrink {
namespace {

constexpr std::size_t longestMessage = 400;

/// A verifier's reason that `symptomIn` does not know: a bare sentence, above the IR that it is about.
bool looksLikeVerifierReason(StringRef line, bool brokenModule) {
  return !line.empty() && (llvm::isUpper(line.front()) || brokenModule) && llvm::isAlpha(line.front()) &&
         (line.ends_with("!") || brokenModule) && !symptomIn(line) && !parseDiagnostic(line) &&
         !startsWithAny(line, {"BISECT", "Stack dump", "Remark"}) && line.contains(' ');
}

std::optional<Symptom> gravestSymptom(const std::vector<StringRef> &lines, Stage stage) {
  std::optional<Symptom> gravest;
  Stage named = Stage::Unknown;
  for (const StringRef line : lines) {
    auto symptom = symptomIn(line);
    if (symptom && named == Stage::Unknown && symptom->sign != Sign::Error)
      named = symptom->stage;
    if (symptom && (!gravest || symptom->sign < gravest->sign))
      gravest = std::move(symptom);
  }
  const bool brokenModule = gravest && gravest->sign == Sign::BrokenModule;
  if (brokenModule || (stage == Stage::Cicc && (!gravest || gravest->sign == Sign::Crash)))
    for (const StringRef line : lines)
      if (looksLikeVerifierReason(line, brokenModule && stage == Stage::Cicc))
        return Symptom{Sign::Verifier, line, line.str(), Stage::Cicc};
  if (gravest && gravest->stage == Stage::Unknown)
    gravest->stage = named;
  return gravest;
}

/// A signal that ended the program itself, or that a shell between us turned into an exit status.
int fatalSignal(const Outcome &outcome) {
  if (outcome.ending == Ending::Signalled)
    return outcome.status;
  return outcome.status > 128 && outcome.status < 128 + 32 ? outcome.status - 128 : 0;
}

/// Under `ulimit -v` a runaway ends as a segfault, when most of the allowance is resident.
bool reachedInheritedMemoryLimit(const Outcome &outcome) {
  rlimit limit = {};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
         outcome.peakBytes > limit.rlim_cur / 10 * 6;
}

/// Whether the user, not cicc, is to blame for what ptxas refuses.
bool isUsersPtxError(const Diagnostic &error, const fs::path &ptxFile) {
  if (containsAny(error.text, {"Unresolved extern", "too much", "Too big maxrregcount", "requires .target",
                               "not supported on .target", "max regcount", "Registers are spilled",
                               "Local memory used", "exceeds", "Program uses", "out of range. .m"}))
    return true;
  const std::string ptx = tryReadFile(ptxFile).value_or("");
  const std::vector<StringRef> lines = linesOf(ptx);
  for (std::size_t at = std::min<std::size_t>(error.line, lines.size()); at-- > 0;)
    if (lines[at].trim().starts_with("//") && lines[at].contains(" inline asm"))
      return lines[at].contains("begin") || at + 1 == error.line;
  return false;
}

/// The kind of compiler failure that an error line stands for; none for the user's own error.
std::optional<Kind> kindOfError(const Symptom &symptom, Stage stage, const Circumstances &circumstances) {
  const auto error = parseDiagnostic(symptom.line);
  if (!error)
    return std::nullopt;
  if (stage == Stage::Ptxas && !circumstances.generatedPtx.empty() &&
      !isUsersPtxError(*error, circumstances.generatedPtx))
    return Kind::BadPtx;
  if (stage == Stage::Nvlink &&
      !containsAny(error->text, {"Undefined reference", "Multiple definition", "Could not open", "Input file",
                                 "too much", "max regcount"}))
    return Kind::LinkError;
  const bool inGeneratedFile = containsAny(error->source, {".cudafe1.", "nvcc_internal_"});
  if (inGeneratedFile ||
      (stage == Stage::Host && circumstances.sourceHasError && !circumstances.sourceHasError(symptom.line)))
    return Kind::BadHostCode;
  return std::nullopt;
}

/// Takes the pass, the function and the place from wherever the output names them.
void addParticulars(Failure &failure, const std::vector<StringRef> &lines, StringRef mainLine) {
  for (const StringRef line : lines) {
    if (const StringRef pass = between(line, "Running pass '", "'"); !pass.empty()) {
      failure.pass = pass;
      failure.function = between(line, "on function '@", "'");
    }
  }
  if (const auto diagnostic = parseDiagnostic(mainLine); diagnostic && diagnostic->line != 0) {
    failure.file = diagnostic->source;
    failure.line = diagnostic->line;
    failure.detail = digestOf(formatted("{}:{}", fs::path(failure.file).filename(), failure.line));
  }
  const auto next = llvm::find(lines, mainLine);
  if (failure.kind == Kind::Verifier && lines.end() - next > 1 && !symptomIn(next[1])) {
    const StringRef named = next[1].split('@').second.ltrim('"').take_while(
        [](char c) { return isWordCharacter(c) && c != '$'; });
    failure.function = named.starts_with("_Z") ? named : "";
    failure.detail = digestOf(next[1].split('$').first);
  }
}

Observation failing(Observation observation, Failure failure, const Outcome &outcome) {
  failure.message = printable(shortened(StringRef(failure.message).trim(), longestMessage));
  failure.reason = printable(shortened(failure.reason, longestMessage));
  sign(failure, outcome.crash);
  observation.result = Result::Fails;
  observation.failure = std::move(failure);
  return observation;
}

Observation concluding(Observation observation, Result result, std::string cause) {
  observation.result = result;
  observation.cause = std::move(cause);
  return observation;
}

std::optional<Kind> kindOf(const Symptom &symptom, Stage stage, const Circumstances &circumstances) {
  switch (symptom.sign) {
  case Sign::OutOfMemory:
    return Kind::OutOfMemory;
  case Sign::Verifier:
  case Sign::BrokenModule:
    return Kind::Verifier;
  case Sign::InternalError:
    return Kind::InternalError;
  case Sign::Crash:
    return Kind::Crash;
  default:
    return kindOfError(symptom, stage, circumstances);
  }
}

} // namespace

Observation classify(const Outcome &outcome, const Circumstances &circumstances) {
  Observation seen{.output = outcome.output,
                   .seconds = outcome.seconds,
                   .peakBytes = outcome.peakBytes,
                   .blame = outcome.blame};
  if (outcome.succeeded())
    return seen;
  if (outcome.ending == Ending::Cancelled)
    return concluding(seen, Result::NoAnswer, "cancelled");
  if (outcome.ending == Ending::OutOfTime)
    return failing(seen, {circumstances.stage, Kind::Hang, "still running at the time limit"}, outcome);
  const int signal = fatalSignal(outcome);
  if (outcome.ending == Ending::OutOfMemory || (signal != 0 && reachedInheritedMemoryLimit(outcome)))
    return failing(seen, {circumstances.stage, Kind::OutOfMemory, "still allocating at the memory limit"},
                   outcome);

  // A step that we ran ourselves has no shell to announce its death.
  const std::string death = announcementOf(signal);
  std::vector<StringRef> lines = linesOf(outcome.output);
  lines.emplace_back(death);
  const std::optional<Symptom> symptom = gravestSymptom(lines, circumstances.stage);
  if (!symptom || (symptom->sign == Sign::Unsupported))
    return concluding(seen, symptom ? Result::Unsupported : Result::OrdinaryError,
                      symptom ? printable(symptom->line) : "");
  Stage stage = symptom->stage != Stage::Unknown ? symptom->stage : circumstances.stage;
  if (symptom->sign == Sign::DiskFull)
    return concluding(seen, Result::NoAnswer, "the disk is full: " + printable(symptom->line));
  if (symptom->sign == Sign::Killed)
    return concluding(seen, Result::NoAnswer,
                      formatted("{} was killed from outside ({}){}",
                                stage == Stage::Unknown ? "the compiler" : nameOf(stage), symptom->reason,
                                symptom->reason == "SIGKILL" ? ", probably for lack of memory" : ""));
  const std::optional<Kind> kind = kindOf(*symptom, stage, circumstances);
  if (!kind)
    return concluding(seen, Result::OrdinaryError, printable(symptom->line));
  if (*kind == Kind::BadHostCode)
    stage = Stage::Host;
  Failure failure{stage, *kind, symptom->line.str(), *kind == Kind::OutOfMemory ? "" : symptom->reason};
  addParticulars(failure, lines, symptom->line);
  return failing(seen, std::move(failure), outcome);
}

std::optional<Failure> matchedFailure(const Pattern &pattern, StringRef output, Stage stage) {
  const auto line = pattern.firstLineIn(output);
  if (!line)
    return std::nullopt;
  Failure failure{stage, Kind::Diagnostic, line->str(), pattern.expression()};
  addParticulars(failure, {}, *line);
  return failing({}, std::move(failure), {}).failure;
}

} // namespace cushrink
