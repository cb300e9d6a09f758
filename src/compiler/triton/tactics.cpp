#include "cushrink/compiler/triton/captured.h"
#include "cushrink/compiler/triton/pass_input.h"
#include "cushrink/compiler/triton/triton.h"

namespace cushrink {
namespace {

/// Keywords of `tl.range` that only ask for an optimisation.
constexpr std::array loopHints = {"warp_specialize", "flatten"};

/// The option's other values, the nearest to the text's own first.
void addValues(StringRef text, StringRef option, int usual, std::vector<int> values,
               std::vector<Variation> &variations) {
  int own = usual;
  text.rsplit("options=").second.split((option + "=").str()).second.consumeInteger(10, own);
  std::erase(values, own);
  llvm::stable_sort(values, [&](int a, int b) {
    return std::abs(std::log2(a * 1.0 / own)) < std::abs(std::log2(b * 1.0 / own));
  });
  for (const int value : values)
    variations.push_back(
        {.added = {formatted("-{}={}", option, value)}, .name = formatted("{}={}", option, value)});
}

class TritonTactics : public Tactics {
public:
  std::optional<Form> form(std::size_t /*index*/, const Task &task,
                           const Compile & /*original*/) const override {
    const Command &command = task.command;
    return withDirectTests({readCaptured(command.folder / command.inputs.front()).source,
                            reproCommandOf(command), command.compiler->languageOf(command)});
  }

  std::optional<Replay> shortcut(const Command &command, const Failure & /*failure*/,
                                 const SharedLanguage & /*language*/,
                                 const Runner & /*runner*/) const override {
    return withDirectTests({.command = command}).test;
  }

  /// A kernel of a few lines takes a third of this to compile.
  double ordinarySeconds() const override { return 1; }

  std::vector<std::pair<Command, Failure>> controls(const Command &command,
                                                    const Failure &failure) const override {
    if (failure.isEndless())
      return {};
    return {{command.with({"-warp_specialize=False"}), failure}, {command.with({"-num_warps=1"}), failure}};
  }

  std::vector<Variation> variations(const Command &command, const Failure & /*failure*/) const override {
    std::vector<Variation> variations;
    if (const std::string own = command.valueOf("-arch"); own.starts_with("sm_"))
      addArchitectures("-arch=sm_", own, variations);
    for (Variation &variation : variations)
      variation.name = StringRef(variation.added.front()).split('=').second;
    return variations;
  }

  std::vector<Variation> variationsIn(StringRef text) const override {
    std::vector<Variation> variations;
    for (const char *hint : loopHints)
      if (text.contains(formatted("{}=", hint)))
        variations.push_back({.added = {formatted("-{}=False", hint)}, .name = formatted("{}=False", hint)});
    addValues(text, "num_warps", 4, {1, 2, 4, 8, 16}, variations);
    addValues(text, "num_stages", 3, {1, 2, 3, 4}, variations);
    return variations;
  }

  std::optional<SourceSetting> settingFor(const Task &task, const Variation &variation) const override {
    const CapturedKernel captured = readCaptured(task.command.folder / task.command.inputs.front());
    const StringRef name = StringRef(variation.name).split('=').first;
    if (!llvm::is_contained(loopHints, name))
      return SourceSetting{
          variation.name,
          formatted("In the launch or its triton.Config, {}",
                    captured.call.empty() ? "wherever that is" : "reached from " + captured.call)};
    const Origins::Place place = captured.source.origins.at(captured.source.text.find((name + "=").str()));
    return SourceSetting{variation.name, place.file != nullptr
                                             ? formatted("In the loop at {}:{}", place.file->name, place.line)
                                             : "In the loop"};
  }

  std::optional<Attachment> attachmentFor(const Command &command, const std::string &text,
                                          const Runner &runner) const override {
    return inputOfFailingPass(command, text, runner);
  }
};

} // namespace

const Tactics &tritonTactics() {
  static const TritonTactics tactics;
  return tactics;
}

} // namespace cushrink
