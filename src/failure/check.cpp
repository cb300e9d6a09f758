#include "cushrink/failure/check.h"

#include "cushrink/failure/diagnostic.h"

namespace cushrink {

bool sourceHasError(StringRef errorLine, const std::vector<Step> &steps, const fs::path &folder,
                    const Limits &limits) {
  const auto frontEnd =
      llvm::find_if(llvm::reverse(steps), [](const Step &step) { return step.stage == Stage::Cudafe; });
  const auto error = parseDiagnostic(errorLine);
  Step host = steps.back();
  const auto generated = llvm::find(host.words, host.inputEndingIn(".cudafe1.cpp"));
  if (frontEnd == steps.rend() || !error || error->line == 0 || generated == host.words.end())
    return true;
  std::string source = tryReadFile(folder / frontEnd->inputEndingIn(".ii")).value_or("");
  for (std::size_t open = source.find("<<<"); open != std::string::npos; open = source.find("<<<", open + 1))
    if (const std::size_t close = source.find(">>>", open); close < source.find(';', open))
      std::replace_if(&source[open], &source[close + 3], [](char c) { return c != '\n'; }, ' ');
  const ScratchFolder scratch;
  *generated = scratch / "source.cpp";
  writeFile(*generated, source);
  llvm::append_range(host.words, Words{"-fsyntax-only", "-Wno-attributes", "-Wno-unknown-pragmas"});
  const Outcome outcome = run(invocationOf(host, folder, limits));
  return outcome.ending != Ending::Exited || errorLine.contains("[-Werror") ||
         llvm::any_of(diagnosticsIn(outcome.output), [&](const Diagnostic &other) {
           return other.severity != Severity::Warning && other.source == error->source &&
                  other.line == error->line;
         });
}

namespace {

void applyMatch(const Pattern &pattern, StringRef preamble, Stage soleStage, Compile &result) {
  std::optional<Failure> failure = matchedFailure(pattern, preamble, soleStage);
  result.failingStep.reset();
  for (std::size_t at = 0; at < result.steps.size() && !failure; ++at)
    if ((failure = matchedFailure(pattern, result.steps[at].output, result.steps[at].stage)))
      result.failingStep = at;
  if (failure) {
    result.observation.result = Result::Fails;
    result.observation.failure = failure;
  }
}

} // namespace

Invocation Conditions::prepare(Invocation invocation) const {
  invocation.steady = steady;
  invocation.tracesCrash = true;
  invocation.environment.push_back(formatted("CUSHRINK_LAYOUT={}", layout));
  return invocation;
}

Compile compile(const Command &command, const Conditions &conditions, const std::stop_token &cancel) {
  Compile result;
  Invocation invocation = invocationOf(command, result.kept.path(), conditions.limits);
  // With -v nvcc names each step before it runs it, so the last one named is the one that failed.
  if (!command.runsPtxas())
    invocation.words.emplace_back("-v");
  Outcome outcome = run(conditions.prepare(invocation), cancel);

  std::string preamble;
  result.steps = parseSteps(outcome.output, &preamble);
  Circumstances circumstances{command.runsPtxas() ? Stage::Ptxas : Stage::Unknown};
  if (outcome.crash && result.steps.empty() && !command.runsPtxas())
    circumstances.stage = stageNamed(outcome.crash->program);
  outcome.output = preamble;
  if (!result.steps.empty()) {
    const Step &last = result.steps.back();
    outcome.output = last.output;
    circumstances.stage = last.stage;
    if (last.stage == Stage::Ptxas && producerOf(result.steps, last, ".ptx") != nullptr)
      circumstances.generatedPtx = last.inputEndingIn(".ptx");
    circumstances.sourceHasError = [&](StringRef line) {
      return sourceHasError(line, result.steps, command.folder, conditions.limits);
    };
  }
  Observation &observation = result.observation = classify(outcome, circumstances);
  if (observation.failure && !result.steps.empty())
    result.failingStep = result.steps.size() - 1;
  if (conditions.match && observation.result != Result::NoAnswer)
    applyMatch(*conditions.match, preamble, circumstances.stage, result);

  // Scratch paths would differ from run to run, and mean nothing to a reader.
  const std::string scratch = result.kept.path().string() + "/";
  observation.output = preamble;
  for (const Step &step : result.steps)
    observation.output += step.output;
  observation.output = replaceAll(observation.output, scratch, "");
  if (observation.failure) {
    observation.failure->message = replaceAll(observation.failure->message, scratch, "");
    observation.failure->architecture =
        result.failingStep ? result.steps[*result.failingStep].architecture() : command.valueOf("-arch");
  }
  return result;
}

Compile findFailure(const Command &command, const Conditions &conditions) {
  constexpr int extraChances = 4;
  constexpr double patienceSeconds = 8;
  Compile first = compile(command, conditions);
  for (int chance = 1; chance <= extraChances && first.observation.result == Result::Compiles; ++chance) {
    // A flaky crash tends to show without address randomisation, so that one run is made however long it
    // takes.
    Conditions other = conditions;
    other.steady = chance == 1 && !conditions.steady;
    if (!other.steady && chance * first.observation.seconds >= patienceSeconds)
      break;
    if (Compile again = compile(command, other); again.observation.failure)
      return again;
  }
  return first;
}

} // namespace cushrink
