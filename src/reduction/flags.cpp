#include "cushrink/reduction/flags.h"

namespace cushrink {
namespace {

/// Options are numbered from 0, and the environment as a whole comes after them.
Command withoutItems(Command command, const std::vector<std::size_t> &items) {
  const std::size_t options = command.options.size();
  for (const std::size_t item : llvm::reverse(items)) {
    if (item == options)
      command.environment.clear();
    else
      command.options.erase(command.options.begin() + static_cast<std::ptrdiff_t>(item));
  }
  return command;
}

} // namespace

Command dropNeedlessFlags(const Target &target, const Repro &repro, bool quickly, const Runner &runner) {
  const Command &command = repro.command;
  const auto survivesWithout = [&](const std::vector<std::size_t> &items, const Runner &by) {
    return target.survives({repro.text, withoutItems(command, items), repro.language, repro.preprocessed},
                           quickly, by);
  };
  const auto architectures =
      llvm::count_if(command.options, [](const Option &option) { return option.role == Role::Architecture; });
  std::vector<std::size_t> items;
  for (const auto [index, option] : llvm::enumerate(command.options))
    if (option.role != Role::Mode && (option.role != Role::Architecture || architectures > 1))
      items.push_back(index);
  if (!command.environment.empty())
    items.push_back(command.options.size());

  // Each item alone, and all of them together, at the same time.
  std::vector<char> needless(items.size() + 1);
  const std::size_t trials = items.size() > 1 ? items.size() + 1 : items.size();
  const auto allAtOnce = runner.first(trials, [&](std::size_t trial, const Runner &own) {
    const bool all = trial == 0;
    needless[trial] = survivesWithout(all ? items : std::vector{items[trial - 1]}, own) ? 1 : 0;
    return all && needless[trial] != 0;
  });
  if (allAtOnce)
    return withoutItems(command, items);
  std::vector<std::size_t> suspects;
  for (std::size_t at = 0; at < items.size(); ++at)
    if (needless[at + 1] != 0)
      suspects.push_back(items[at]);
  if (suspects.size() <= 1 || survivesWithout(suspects, runner))
    return withoutItems(command, suspects);
  // Some can stand in for each other.
  std::vector<std::size_t> dropped;
  for (const std::size_t item : suspects) {
    dropped.push_back(item);
    if (!survivesWithout(dropped, runner))
      dropped.pop_back();
  }
  return withoutItems(command, dropped);
}

} // namespace cushrink
