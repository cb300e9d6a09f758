#include "cushrink/investigation/script/script.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/sources/header_search.h"
#include "cushrink/language/cuda/flatten.h"
#include "cushrink/process/shell.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/reduction/validity.h"

namespace cushrink {
namespace {

class ScriptOracle : public Oracle {
public:
  ScriptOracle(fs::path script, fs::path name, Limits limits)
      : script_(std::move(script)), name_(std::move(name)), limits_(std::move(limits)) {}

  Answer test(const std::string &text, const Runner &runner) override {
    const Outcome outcome = run(text, runner);
    // However the script ends, it has answered.
    const Observation seen = classify({.output = outcome.output}, {});
    return outcome.ending == Ending::Cancelled ? Answer{Verdict::NoAnswer}
                                               : answerOf(seen, text, outcome.succeeded());
  }

  Outcome run(const std::string &text, const Runner &runner) const {
    const ScratchFolder folder;
    writeFile(folder / name_, text);
    // Through the shell, which also runs a script that has no #! line.
    return runner.run(
        {{"/bin/sh", "-c", "\"$0\"", script_}, folder.path(), {"TMPDIR=" + folder.path().string()}, limits_});
  }

private:
  fs::path script_;
  fs::path name_;
  Limits limits_;
};

Failure scriptsFailure() {
  Failure failure{.kind = Kind::UserTest, .message = "the test script exits with 0"};
  sign(failure, std::nullopt);
  return failure;
}

class ScriptTarget : public Target {
public:
  ScriptTarget(const Task &task, const fs::path &script)
      : Target(scriptsFailure()), task_(task), input_(task.command.folder / task.command.inputs.front()),
        oracle_(script, input_.filename(), task.conditions.limits) {}

  std::size_t forms() const override { return 3; }

  /// Preprocessed, so that libraries can be reduced too; then with the user's headers copied in; then as it
  /// is.
  std::optional<Setup> setup(const Approach &approach) const override {
    const Compiler &compiler = *task_.command.compiler;
    Setup setup{approach.form == 2 ? readSource(input_) : withUsersHeaders(input_, task_),
                reproCommandOf(task_.command), compiler.languageOf(task_.command)};
    const bool hasCompiler = !task_.toolkit.program.empty() && input_.extension() != ".ii";
    if (approach.form == 0) {
      const bool worthIt = hasCompiler && StringRef(setup.source.text).contains("#include");
      const std::string preprocessed =
          worthIt ? compiler.preprocess(setup.command, setup.source.text, task_.runner) : "";
      if (preprocessed.empty())
        return std::nullopt;
      setup.source = flatten(preprocessed, {task_.command.folder, task_.toolkit.libraries()});
    }
    if (hasCompiler)
      setup.language = languageFor(setup.source.text, setup.command, task_.runner);
    setup.oracle = std::make_unique<ValidityOracle>(std::make_unique<ScriptOracle>(oracle_), setup.language,
                                                    /*slow=*/true);
    return setup;
  }

  bool survives(const Repro & /*repro*/, bool /*quickly*/, const Runner & /*runner*/) const override {
    return false;
  }

  Verification verify(const Repro &repro, const Approach & /*approach*/) const override {
    const Outcome outcome = oracle_.run(repro.text, task_.runner);
    return {outcome.succeeded(), outcome.output, bug->failure(), outcome.succeeded() ? 1 : 0, 1};
  }

  bool acceptsInput() const { return oracle_.run(readFile(input_), task_.runner).succeeded(); }

private:
  const Task &task_;
  fs::path input_;
  ScriptOracle oracle_;
};

class ScriptInvestigation : public Investigation {
public:
  ScriptInvestigation(const Brief &brief, const fs::path &script)
      : brief_(brief), script_(script), target_(brief.input.task, script) {}

  const ScriptTarget &target() override { return target_; }

  std::string scriptLines(const Command &command, const ScriptCall & /*call*/) const override {
    if (brief_.report.anonymous)
      return "cp \"$here/" + command.inputs.front() +
             "\" \"${INPUT_NAME:?set it to the name that the test expects}\"\n\"${TEST:?set it to the test "
             "script}\"\n";
    return formatted(
        "cp \"$here/{}\" {}\n{}\n", command.inputs.front(),
        quoteShell("./" + fs::path(brief_.input.task.command.inputs.front()).filename().string()),
        quoteShell(script_.string()));
  }

private:
  const Brief &brief_;
  fs::path script_;
  ScriptTarget target_;
};

} // namespace

std::unique_ptr<Investigation> findByScript(const Brief &brief) {
  const std::string &given = brief.question.test;
  const auto script = findProgram(fs::absolute(given));
  if (!script)
    throw Error("the test script {} {}", given,
                isFile(given) ? "is not executable; run chmod +x on it" : "does not exist");
  auto investigation = std::make_unique<ScriptInvestigation>(brief, script->lexically_normal());
  if (!investigation->target().acceptsInput()) {
    brief.report.original.cause = "Nothing to reduce: the test script does not exit with 0 on the input "
                                  "itself, in a folder of its own.";
    return nullptr;
  }
  brief.report.original = {.result = Result::Fails, .failure = scriptsFailure()};
  return investigation;
}

} // namespace cushrink
