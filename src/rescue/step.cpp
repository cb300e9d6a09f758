#include "cushrink/compiler/ptxas/ptxas.h"
#include "cushrink/explain/known.h"
#include "cushrink/rescue/rescue.h"
#include "cushrink/system/machine.h"

#include <cstdio>

namespace cushrink {

int rescueStep(const Words &words, const Recording &recording, std::vector<Rescue> &rescues) {
  const Step step{
      fs::path(words.front()).filename().string().starts_with("cicc") ? Stage::Cicc : Stage::Ptxas, words};
  const Runner runner(allowanceOfThisProcess().cores);
  const Limits &limits = recording.conditions.limits;
  const Outcome outcome =
      runner.run(recording.conditions.prepare(invocationOf(step, fs::current_path(), limits)));
  const auto asItWas = [&] {
    std::fwrite(outcome.output.data(), 1, outcome.output.size(), stderr);
    return outcome.ending == Ending::Exited      ? outcome.status
           : outcome.ending == Ending::Signalled ? shellsSignalBase + outcome.status
                                                 : 1;
  };
  const std::optional<Failure> failure =
      outcome.succeeded() ? std::nullopt : classify(outcome, {step.stage}).failure;
  if (!failure || failure->needsControl)
    return asItWas();

  const Toolkit own = step.stage == Stage::Cicc
                          ? identifyToolkit(defaultCompiler(), Toolkit{words.front()}.root() / "bin/nvcc")
                          : identifyToolkit(ptxasCompiler(), words.front());
  const KnownBug known = findKnownBug(*failure, own, nullptr).value_or(KnownBug());
  std::vector<StepRemedy> remedies = remediesFor(step, *failure, own, {known.affected, known.workaround});
  const Remembered remembered(recording.remedies, *failure, own);
  std::ranges::stable_partition(
      remedies, [last = remembered.change()](const StepRemedy &each) { return each.change == last; });
  std::vector<ScratchFolder> folders(remedies.size());
  std::vector<std::vector<std::pair<fs::path, fs::path>>> files(remedies.size());
  const auto found = runner.first(remedies.size(), [&](std::size_t at, const Runner &worker) {
    const auto made =
        tryRemedy(step, remedies[at], own, fs::current_path(), folders[at].path(), limits, worker);
    files[at] = made.value_or(files[at]);
    return made.has_value();
  });
  Rescue &rescue = rescues.emplace_back(Rescue{.failure = *failure, .architecture = step.architecture()});
  rescue.failure.architecture = rescue.architecture;
  if (!found)
    return asItWas();
  for (const auto &[made, wanted] : files[*found])
    writeFile(wanted, readFile(made));
  rescue.change = remedies[*found].change;
  rescue.cost = remedies[*found].cost;
  remembered.keep(rescue.change);
  return 0;
}

} // namespace cushrink
