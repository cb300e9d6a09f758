#include "cushrink/target/script_target.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/header_search.h"
#include "cushrink/language/cuda/flatten.h"
#include "cushrink/target/answer.h"
#include "cushrink/target/validity.h"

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

} // namespace

std::unique_ptr<Target> scriptTarget(const Task &task, const fs::path &script) {
  auto target = std::make_unique<ScriptTarget>(task, script);
  return target->acceptsInput() ? std::move(target) : nullptr;
}

} // namespace cushrink
