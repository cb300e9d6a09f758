#include "cushrink/reduce/script_target.h"

#include "cushrink/failure/signature.h"
#include "cushrink/reduce/flatten.h"
#include "cushrink/reduce/rig.h"
#include "cushrink/reduce/validity.h"

namespace cushrink {
namespace {

class ScriptOracle : public Oracle {
public:
  ScriptOracle(fs::path script, fs::path name, Limits limits)
      : script_(std::move(script)), name_(std::move(name)), limits_(std::move(limits)) {}

  Answer test(const std::string &text, const std::stop_token &cancel) override {
    const ScratchFolder folder;
    writeFile(folder / name_, text);
    // Through the shell, which also runs a script that has no #! line.
    const Outcome outcome = run(
        {{"/bin/sh", "-c", "\"$0\"", script_}, folder.path(), {"TMPDIR=" + folder.path().string()}, limits_},
        cancel);
    if (outcome.ending == Ending::Cancelled)
      return {Verdict::NoAnswer};
    return {outcome.succeeded() ? Verdict::Same : Verdict::Different, outcome.output};
  }

private:
  fs::path script_;
  fs::path name_;
  Limits limits_;
};

class ScriptTarget : public Target {
public:
  ScriptTarget(const Task &task, const fs::path &script)
      : task_(task), input_(task.command.folder / task.command.inputs.front()),
        oracle_(script, input_.filename(), task.conditions.limits) {
    failure_ = {.kind = Kind::UserTest, .message = "the test script exits with 0"};
    sign(failure_, std::nullopt);
  }

  const Failure &failure() const override { return failure_; }
  std::size_t setups() const override { return 3; }

  /// Preprocessed, so that libraries can be reduced too; then with the user's headers copied in; then as it
  /// is.
  std::optional<Setup> setup(std::size_t index, int /*setbacks*/) override {
    Setup setup{index == 2 ? readSource(input_) : inlineHeaders(input_, task_.command, task_.toolkit),
                reproCommandOf(task_)};
    const bool isCuda = !task_.toolkit.program.empty() && input_.extension() != ".ii";
    if (index == 0) {
      const bool worthIt =
          isCuda && !task_.command.readsPtx() && StringRef(setup.source.text).contains("#include");
      const std::string preprocessed =
          worthIt ? preprocess(setup.command, Stage::Cicc, setup.source.text) : "";
      if (preprocessed.empty())
        return std::nullopt;
      setup.source = flatten(preprocessed, task_.command.folder, task_.toolkit, /*lenient=*/false);
    }
    if (isCuda || task_.command.readsPtx())
      setup.dialect = dialectOf(setup.source.text, setup.command, Stage::Cicc);
    setup.oracle = std::make_unique<ValidityOracle>(std::make_unique<ScriptOracle>(oracle_), setup.dialect,
                                                    /*slow=*/true);
    return setup;
  }

  bool survives(const std::string & /*text*/, const Command & /*command*/) override { return false; }

  Verification verify(const std::string &text, const Command & /*command*/) override {
    const Answer answer = judge(oracle_, text);
    const bool same = answer.verdict == Verdict::Same;
    return {same, answer.output, failure_, same ? 1 : 0, 1};
  }

  bool acceptsInput() { return verify(readFile(input_), {}).reproduces; }

private:
  const Task &task_;
  fs::path input_;
  ScriptOracle oracle_;
  Failure failure_;
};

} // namespace

std::unique_ptr<Target> scriptTarget(const Task &task, const fs::path &script) {
  auto target = std::make_unique<ScriptTarget>(task, script);
  return target->acceptsInput() ? std::move(target) : nullptr;
}

} // namespace cushrink
