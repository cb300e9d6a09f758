#include "cushrink/failure/classify.h"

#include "cushrink/failure/identity.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/failure/triton.h"
#include "cushrink/system/regex.h"

#include <sys/resource.h>

namespace cushrink {
namespace {

using Lines = std::vector<OutputLine>;

/// Some messages quote a whole template instantiation.
constexpr std::size_t longestMessage = 400;

constexpr int highestSignal = 31;

/// A verifier's reason that has no symptom: a bare sentence, above the IR that it is about.
bool looksLikeVerifierReason(const OutputLine &line, bool brokenModule) {
  const StringRef text = line.text;
  return !text.empty() && (llvm::isUpper(text.front()) || brokenModule) && llvm::isAlpha(text.front()) &&
         (text.ends_with("!") || brokenModule) && !line.symptom && !line.diagnostic &&
         !startsWithAny(text, {"BISECT", "Stack dump", "Remark"}) && text.contains(' ');
}

std::optional<Symptom> gravestSymptom(const Lines &lines, Stage stage) {
  std::optional<Symptom> gravest;
  Stage named = Stage::Unknown;
  for (const OutputLine &line : lines) {
    if (line.symptom && named == Stage::Unknown && line.symptom->sign != Sign::Error)
      named = line.symptom->stage;
    if (line.symptom && (!gravest || line.symptom->sign < gravest->sign))
      gravest = line.symptom;
  }
  const bool brokenModule = gravest && gravest->sign == Sign::BrokenModule;
  const bool verifies = stage == Stage::Cicc || isWholeCompiler(stage);
  if (brokenModule || (verifies && (!gravest || gravest->sign == Sign::Crash)))
    for (const OutputLine &line : lines)
      if (looksLikeVerifierReason(line, brokenModule && verifies))
        return Symptom{Sign::Verifier, line.text, line.text.str(), Stage::Cicc};
  if (gravest && gravest->stage == Stage::Unknown)
    gravest->stage = named;
  return gravest;
}

std::vector<Message> messagesIn(const Lines &lines) {
  std::vector<Message> messages;
  for (const OutputLine &line : lines) {
    if (const auto &found = line.diagnostic) {
      // EDG writes `file(12)`. What the host compiler or ptxas reports may be the failure itself.
      const bool fromFrontEnd = line.text.drop_front(found->source.size()).starts_with("(");
      messages.push_back({found->severity, found->number, found->source.str(), found->line, found->text.str(),
                          fromFrontEnd && line.symptom && line.symptom->sign == Sign::Error});
    } else if (unsigned number = 0;
               !messages.empty() && !line.text.rsplit(" at line ").second.consumeInteger(10, number)) {
      messages.back().instantiatedAt.push_back(number);
    }
  }
  return messages;
}

/// A signal that ended the program itself, or that a shell between us turned into an exit status.
int fatalSignal(const Outcome &outcome) {
  if (outcome.ending == Ending::Signalled)
    return outcome.status;
  const int signal = outcome.status - shellsSignalBase;
  return signal > 0 && signal <= highestSignal ? signal : 0;
}

/// Under `ulimit -v` a runaway ends as a segfault, when most of the allowance is resident.
bool reachedInheritedMemoryLimit(const Outcome &outcome) {
  constexpr double residentShare = 0.6;
  rlimit limit = {};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
         static_cast<double>(outcome.peakBytes) > static_cast<double>(limit.rlim_cur) * residentShare;
}

/// Whose fault an error is where nothing but its words is known: the compiler's only if it is about a file or
/// a symbol that no user writes.
Blamed blameByMessage(const Diagnostic &error, Stage stage) {
  static const Regex madeUpSymbol(R"('(?:\w+\$\d+|_ZGR\w+|\$\w+)')");
  const bool generated = stage == Stage::Nvlink ? madeUpSymbol.isIn(error.text)
                                                : containsAny(error.source, {".cudafe1.", "nvcc_internal_"});
  return generated && !error.text.contains("[-Werror") ? Blamed::Compiler : Blamed::User;
}

/// Empty for the user's own error.
std::optional<Failure> failureOf(const Symptom &symptom, Stage stage, const Lines &lines,
                                 const Circumstances &circumstances) {
  Failure failure{stage, Kind::Crash, symptom.line.str(), symptom.reason};
  if (symptom.sign == Sign::OutOfMemory)
    return Failure{stage, Kind::OutOfMemory, failure.message};
  if (symptom.sign == Sign::Verifier || symptom.sign == Sign::BrokenModule)
    failure.kind = Kind::Verifier;
  // cicc prints LLVM's fatal errors like this. What it finds wrong with the source has a place.
  const bool isFromBackEnd =
      symptom.sign == Sign::Error && stage == Stage::Cicc && symptom.line.starts_with_insensitive("error: ");
  if (symptom.sign == Sign::InternalError || isFromBackEnd)
    failure.kind = Kind::InternalError;
  if (symptom.sign != Sign::Error || isFromBackEnd)
    return failure;
  const auto line = llvm::find_if(lines, [&](const OutputLine &each) { return each.text == symptom.line; });
  if (line == lines.end() || !line->diagnostic)
    return std::nullopt;
  Blamed blamed = blameByMessage(*line->diagnostic, stage);
  if (blamed == Blamed::User && circumstances.blame)
    blamed = circumstances.blame(*line->diagnostic);
  if (blamed == Blamed::User)
    return std::nullopt;
  failure.needsControl = blamed == Blamed::CompilerIfControlAgrees;
  failure.kind = stage == Stage::Ptxas    ? Kind::BadPtx
                 : stage == Stage::Nvlink ? Kind::LinkError
                                          : Kind::BadHostCode;
  failure.stage = failure.kind == Kind::BadHostCode ? Stage::Host : stage;
  return failure;
}

/// Takes the pass, the function and the place from wherever the output names them.
void addParticulars(Failure &failure, const Lines &lines) {
  for (const OutputLine &line : lines) {
    if (const StringRef pass = between(line.text, "Running pass '", "'"); !pass.empty()) {
      failure.pass = pass;
      failure.function = between(line.text, "on function '@", "'");
    }
  }
  const auto main =
      llvm::find_if(lines, [&](const OutputLine &line) { return line.text == failure.message; });
  if (main != lines.end() && main->diagnostic && main->diagnostic->line != 0) {
    failure.file = main->diagnostic->source;
    failure.line = main->diagnostic->line;
    failure.detail = digestOf(formatted("{}:{}", fs::path(failure.file).filename(), failure.line));
  }
  if (failure.kind == Kind::Verifier && lines.end() - main > 1 && !main[1].symptom) {
    const StringRef named = main[1].text.split('@').second.ltrim('"').take_while(
        [](char c) { return isWordCharacter(c) && c != '$'; });
    failure.function = named.starts_with("_Z") ? named : "";
    failure.detail = digestOf(main[1].text.split('$').first);
  }
}

StringRef causeOfKill(StringRef signal) {
  if (signal == "SIGXCPU" || signal == "SIGXFSZ")
    return signal == "SIGXCPU" ? ", by a limit on CPU time (ulimit -t)"
                               : ", by a limit on file size (ulimit -f)";
  if (signal == "SIGPIPE")
    return ", since the reader of its output had gone";
  return signal == "SIGKILL" ? ", probably for lack of memory" : "";
}

/// Sets the result, and the cause if there is no failure.
std::optional<Failure> conclude(const Outcome &outcome, const Lines &lines,
                                const Circumstances &circumstances, Observation &seen) {
  const auto without = [&](Result result, StringRef cause) {
    seen.result = result;
    seen.cause = printable(cause);
    return std::nullopt;
  };
  if (outcome.succeeded())
    return std::nullopt;
  if (outcome.ending == Ending::Cancelled)
    return without(Result::NoAnswer, "cancelled");
  if (outcome.ending == Ending::OutOfTime)
    return Failure{circumstances.stage, Kind::Hang, "still running at the time limit"};
  if (outcome.ending == Ending::OutOfMemory ||
      (fatalSignal(outcome) != 0 && reachedInheritedMemoryLimit(outcome)))
    return Failure{circumstances.stage, Kind::OutOfMemory, "still allocating at the memory limit"};
  const std::optional<Symptom> symptom = gravestSymptom(lines, circumstances.stage);
  if (circumstances.stage == Stage::Triton &&
      (!symptom || (symptom->sign > Sign::OutOfMemory && symptom->stage != Stage::Ptxas))) {
    without(Result::OrdinaryError, "");
    return tritonFailureIn(lines, outcome.crash);
  }
  if (!symptom)
    return without(Result::OrdinaryError, "");
  // The words that point to cicc are LLVM's, which the other compilers have too.
  const bool namesStage = symptom->stage != Stage::Unknown &&
                          !(isWholeCompiler(circumstances.stage) && symptom->stage == Stage::Cicc);
  const Stage stage = namesStage ? symptom->stage : circumstances.stage;
  if (symptom->sign == Sign::Unsupported)
    return without(Result::Unsupported, symptom->line.contains(" died ")
                                            ? formatted("{}: {}", symptom->line, symptom->reason)
                                            : symptom->line.str());
  if (symptom->sign == Sign::DiskFull)
    return without(Result::NoAnswer, "the disk is full: " + symptom->line.str());
  if (symptom->sign == Sign::Killed)
    return without(Result::NoAnswer, formatted("{} was killed from outside ({}){}",
                                               stage == Stage::Unknown ? "the compiler" : nameOf(stage),
                                               symptom->reason, causeOfKill(symptom->reason)));
  without(Result::OrdinaryError, symptom->line);
  return failureOf(*symptom, stage, lines, circumstances);
}

} // namespace

Observation classify(const Outcome &outcome, const Circumstances &circumstances) {
  Lines lines;
  for (const StringRef line : linesOf(outcome.output))
    lines.emplace_back(line);
  // A step that we ran ourselves has no shell to announce its death.
  const std::string death = announcementOf(fatalSignal(outcome));
  lines.emplace_back(death);
  Observation seen{.output = outcome.output,
                   .messages = messagesIn(lines),
                   .seconds = outcome.seconds,
                   .peakBytes = outcome.peakBytes,
                   .blame = outcome.blame,
                   .cpuSeconds = outcome.cpuSeconds};
  seen.failure = conclude(outcome, lines, circumstances, seen);
  if (circumstances.match != nullptr && seen.result != Result::NoAnswer)
    if (const auto line = circumstances.match->firstLineIn(outcome.output))
      seen.failure = {circumstances.stage, Kind::Diagnostic, line->str(), circumstances.match->expression()};
  if (!seen.failure)
    return seen;
  Failure &failure = *seen.failure;
  addParticulars(failure, lines);
  failure.message = printable(shortened(StringRef(failure.message).trim(), longestMessage));
  failure.reason = printable(shortened(failure.reason, longestMessage));
  sign(failure, outcome.crash);
  seen.result = Result::Fails;
  seen.cause.clear();
  return seen;
}

Observation followedBy(Observation earlier, Observation later) {
  later.output.insert(0, earlier.output);
  later.messages.insert(later.messages.begin(), earlier.messages.begin(), earlier.messages.end());
  if (earlier.failure && later.result != Result::NoAnswer) {
    later.result = Result::Fails;
    later.failure = std::move(earlier.failure);
  }
  return later;
}

} // namespace cushrink
