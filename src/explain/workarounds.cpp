#include "cushrink/explain/workarounds.h"

#include "cushrink/compiler/snapshot.h"
#include "cushrink/explain/diff.h"

#include <array>

namespace cushrink {
namespace {

using Type = Workaround::Type;

/// Each try is a whole compile of the user's file.
constexpr std::size_t mostSourceChanges = 6;
constexpr std::size_t mostTriesOfAType = 2;

struct Proposal {
  std::string description;
  Command command;
};

std::string describe(const Variation &variation) {
  const std::string label = variation.label();
  if (!variation.removed.empty())
    return formatted("Leave out `{}`", llvm::join(variation.removed, " "));
  const StringRef caveat = label == "--use_fast_math" ? " (changes floating-point results)"
                           : label == "-rdc=true"     ? " (needs a device link step)"
                                                      : "";
  return formatted("{} `{}`{}", label.starts_with("-std") ? "Use" : "Add", label, caveat);
}

std::array<std::vector<Proposal>, 4> proposalsFrom(const Sweep &sweep, const Task &task) {
  std::array<std::vector<Proposal>, 4> proposals;
  const auto listFor = [&](Type type) -> std::vector<Proposal> & {
    return proposals.at(static_cast<std::size_t>(type));
  };
  for (const Cell &cell : sweep.flags) {
    if (cell.result != CellResult::Compiles || cell.toolkit.version != task.toolkit.version ||
        cell.variation.cost == Variation::Cost::OtherTarget)
      continue;
    const bool lowers = cell.variation.cost == Variation::Cost::LowersOptimisation;
    listFor(lowers ? Type::LowerOptimisation : Type::Flag)
        .push_back({describe(cell.variation), cell.variation.applyTo(task.command)});
  }
  // The nearest newer toolkit, then the nearest older.
  const auto own = llvm::find_if(
      sweep.toolkits, [&](const Cell &cell) { return cell.toolkit.version == task.toolkit.version; });
  std::vector<Cell> nearestFirst(own, sweep.toolkits.end());
  nearestFirst.insert(nearestFirst.end(), std::make_reverse_iterator(own), sweep.toolkits.rend());
  for (const Cell &cell : nearestFirst)
    if (cell.result == CellResult::Compiles)
      listFor(Type::Toolkit)
          .push_back({formatted("Build with {} {}", sweep.product, cell.toolkit.release()),
                      cell.toolkit.adopt(task.command)});
  return proposals;
}

} // namespace

StringRef nameOf(Workaround::Type type) {
  constexpr std::array<StringRef, 4> names = {"source", "flag", "toolkit", "lower-optimisation"};
  return names.at(static_cast<std::size_t>(type));
}

std::optional<Workaround> trySourceChanges(const Task &task, const Bug &bug,
                                           std::vector<SourceChange> changes, const Trial &compile) {
  if (changes.empty())
    return std::nullopt;
  changes.resize(std::min(changes.size(), mostSourceChanges));
  const Snapshot original = takeSnapshot(task);
  const auto compileCopy = [&](const Snapshot &files, const Runner &runner) {
    const ScratchFolder copy;
    return compile(restoreSnapshot(files, task.command, copy.path()), runner);
  };
  // The first is the copy as it is, which ends the search if it does not fail.
  const auto found = task.runner.first(changes.size() + 1, [&](std::size_t at, const Runner &runner) {
    if (at == 0)
      return !bug.isResembledBy(compileCopy(original, runner));
    Snapshot changed = original;
    for (auto &[name, bytes] : changed)
      if (resolved(name) == resolved(changes[at - 1].file))
        bytes = changes[at - 1].after;
    return changed != original && compileCopy(changed, runner).result == Result::Compiles;
  });
  if (found.value_or(0) == 0)
    return std::nullopt;
  const SourceChange &change = changes[*found - 1];
  // patch refuses a path that leads out of its folder.
  const fs::path file = resolved(change.file);
  fs::path folder = resolved(task.command.folder);
  while (!isWithin(file, folder))
    folder = folder.parent_path();
  const std::string name = file.lexically_relative(folder);
  return Workaround{Type::Source,
                    formatted("{} in {}", change.description, name),
                    true,
                    unifiedDiff(name, change.before, name, change.after),
                    folder == resolved(task.command.folder) ? fs::path() : folder,
                    file};
}

std::vector<Workaround> workaroundsFrom(const Sweep &sweep, const Task &task, const Trial &compile) {
  const auto proposals = proposalsFrom(sweep, task);
  std::vector<Workaround> workarounds(proposals.size());
  task.runner.forEach(proposals.size(), [&](std::size_t type) {
    for (const Proposal &proposal : llvm::ArrayRef(proposals.at(type)).take_front(mostTriesOfAType)) {
      const bool verified = !compile || compile(proposal.command, task.runner).result == Result::Compiles;
      if (verified || workarounds[type].description.empty())
        workarounds[type] = {static_cast<Type>(type), proposal.description, verified};
      if (verified)
        break;
    }
  });
  llvm::erase_if(workarounds, [](const Workaround &workaround) { return workaround.description.empty(); });
  return workarounds;
}

} // namespace cushrink
