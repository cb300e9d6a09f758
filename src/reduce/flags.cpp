#include "cushrink/reduce/flags.h"

#include "cushrink/system/parallel.h"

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

Command dropNeedlessFlags(Target &target, const std::string &text, const Command &command, unsigned jobs) {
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
  const auto allAtOnce = firstIndex(trials, jobs, [&](std::size_t trial) {
    const bool all = trial == 0;
    needless[trial] =
        target.survives(text, withoutItems(command, all ? items : std::vector{items[trial - 1]})) ? 1 : 0;
    return all && needless[trial] != 0;
  });
  if (allAtOnce)
    return withoutItems(command, items);
  std::vector<std::size_t> suspects;
  for (std::size_t at = 0; at < items.size(); ++at)
    if (needless[at + 1] != 0)
      suspects.push_back(items[at]);
  if (suspects.size() <= 1 || target.survives(text, withoutItems(command, suspects)))
    return withoutItems(command, suspects);
  // Some can stand in for each other.
  std::vector<std::size_t> dropped;
  for (const std::size_t item : suspects) {
    dropped.push_back(item);
    if (!target.survives(text, withoutItems(command, dropped)))
      dropped.pop_back();
  }
  return withoutItems(command, dropped);
}

} // namespace cushrink
