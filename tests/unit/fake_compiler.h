#pragma once

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/nvcc/options.h"
#include "cushrink/compiler/tactics.h"

#include <csignal>

namespace cushrink {

/// A compiler that runs no process: a function says how each compile ends.
class FakeCompiler : public Tactics, public Compiler {
public:
  using Behaviour = std::function<Outcome(const std::string &text, const Command &, const Conditions &)>;

  explicit FakeCompiler(Behaviour behaviour)
      : Compiler({"fake", nvccOptions(), "fake", "none/none"}, defaultCompiler().locator, *this),
        behaviour_(std::move(behaviour)) {}

  FakeCompiler(const FakeCompiler &) = delete;
  FakeCompiler &operator=(const FakeCompiler &) = delete;
  ~FakeCompiler() override = default;

  /// Called with its index before each of the two forms is made.
  std::function<void(std::size_t)> makesForm = [](std::size_t) {};
  /// If set, the first form is tested with this in place of the whole command.
  Replay::Shortcut shortcutOfFirstForm;

  Command command(const Words &flags, const fs::path &folder = "/") const {
    return {"fake", folder, {}, parse(flags).options, {"a.cu"}, this};
  }

  Compile compile(const Command &command, const Conditions &conditions, const Runner &runner) const override {
    runner.stop().throwIfMade();
    const std::string text = tryReadFile(command.folder / command.inputs.front()).value_or("");
    return {classify(behaviour_(text, command, conditions), {Stage::Cicc})};
  }

  std::size_t forms() const override { return 2; }

  std::optional<Form> form(std::size_t index, const Task &task, const Compile &original) const override {
    makesForm(index);
    task.runner.stop().throwIfMade();
    std::optional<Form> made = Tactics::form(index, task, original);
    if (index == 0 && shortcutOfFirstForm)
      made->test = Replay(made->command, shortcutOfFirstForm);
    return made;
  }

  std::vector<std::pair<Command, Failure>> controls(const Command &command,
                                                    const Failure &failure) const override {
    return {{command.with({"-G"}), failure}};
  }

  std::vector<Variation> variations(const Command &command, const Failure &failure) const override {
    return defaultCompiler().tactics.variations(command, failure);
  }

  ScriptCall scriptCall(const Command &command) const override {
    return {.line = shellCallOf(command, "fake")};
  }

private:
  Behaviour behaviour_;
};

inline Outcome crashAt(std::uint64_t place, const std::string &output = "") {
  return {.ending = Ending::Signalled,
          .status = SIGSEGV,
          .output = output,
          .crash = CrashStack{"cicc", SIGSEGV, {{1, 1}, {place, place}}}};
}

} // namespace cushrink
