#include "cushrink/compiler/run/compile.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/language/language.h"

namespace cushrink {
namespace {

Compile tidied(Compile result, const Command &command) {
  // Scratch paths would differ from run to run, and mean nothing to a reader.
  const std::string scratch = result.kept.path().string() + "/";
  Observation &seen = result.observation;
  seen.output = replaceAll(seen.output, scratch, "");
  seen.cause = replaceAll(seen.cause, scratch, "");
  if (seen.failure) {
    seen.failure->message = replaceAll(seen.failure->message, scratch, "");
    seen.failure->architecture =
        result.failingStep ? result.steps[*result.failingStep].architecture() : command.valueOf("-arch");
  }
  return result;
}

} // namespace

Invocation Conditions::prepare(Invocation invocation) const {
  invocation.steady = steady;
  invocation.tracesCrash = true;
  invocation.environment.push_back(formatted("CUSHRINK_LAYOUT={}", layout));
  return invocation;
}

Observation Conditions::observe(const Invocation &invocation, Circumstances circumstances,
                                const Runner &runner) const {
  circumstances.match = match ? &*match : nullptr;
  return classify(runner.run(prepare(invocation)), circumstances);
}

std::size_t Compile::inputBytes() const {
  std::size_t bytes = 0;
  for (const fs::path &file : entriesOf(kept.path()))
    if (file.extension() == ".ii")
      bytes = std::max<std::size_t>(bytes, fs::file_size(file));
  return bytes;
}

Compile compile(const Command &command, const Conditions &conditions, const Runner &runner) {
  return tidied(command.compiler->compile(command, conditions, runner), command);
}

std::optional<Compile> compileTowards(const Failure &goal, const Command &command,
                                      const Conditions &conditions, const Runner &runner) {
  std::optional<Compile> result = command.compiler->compileTowards(goal, command, conditions, runner);
  return result ? std::optional(tidied(std::move(*result), command)) : std::nullopt;
}

Observation compileEmpty(const Command &command, const Conditions &conditions, const Runner &runner,
                         const std::optional<Failure> &goal) {
  const ScratchFolder folder;
  Command empty = command.compiler->withoutSourceOptions(command);
  const SharedLanguage language = command.compiler->languageOf(command);
  empty.inputs.clear();
  for (const fs::path source : command.sources()) {
    empty.inputs.push_back(folder / formatted("empty{}{}", empty.inputs.size(), source.extension()));
    writeFile(empty.inputs.back(), language->emptied(tryReadFile(command.folder / source).value_or("")));
  }
  if (empty.inputs.empty())
    return {};
  const std::optional<Compile> shorter =
      goal ? compileTowards(*goal, empty, conditions, runner) : std::nullopt;
  return shorter ? shorter->observation : compile(empty, conditions, runner).observation;
}

} // namespace cushrink
