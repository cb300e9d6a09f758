#include "cushrink/explain/workarounds.h"

#include "cushrink/compiler/sources/snapshot.h"
#include "cushrink/explain/diff.h"
#include "cushrink/process/shell.h"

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
  Words flags;
  std::optional<SourceSetting> setting;
};

std::array<std::vector<Proposal>, 4> proposalsFrom(const Sweep &sweep, const Task &task, StringRef repro) {
  std::array<std::vector<Proposal>, 4> proposals;
  const auto listFor = [&](Type type) -> std::vector<Proposal> & {
    return proposals.at(static_cast<std::size_t>(type));
  };
  // These only inform the optimiser, and a macro reaches them in any header.
  for (const auto &[hint, macro] : {std::pair("__builtin_unreachable", "-D__builtin_unreachable()="),
                                    {"__builtin_assume(", "-D__builtin_assume(x)="},
                                    {"__restrict__", "-D__restrict__="}})
    if (repro.contains(hint))
      listFor(Type::Flag)
          .push_back({formatted("Add `{}`, which disarms that hint", quoteShell(macro)),
                      task.command.with({macro}),
                      {macro}});
  for (const Cell &cell : sweep.flags) {
    if (cell.result != CellResult::Compiles || cell.toolkit.version != task.toolkit.version ||
        cell.variation.cost == Variation::Cost::OtherTarget)
      continue;
    const bool lowers = cell.variation.cost == Variation::Cost::LowersOptimisation;
    const std::optional<SourceSetting> setting =
        task.command.compiler->tactics.settingFor(task, cell.variation);
    listFor(lowers ? Type::LowerOptimisation : Type::Flag)
        .push_back({setting ? formatted("Set `{}`", setting->text) : describe(cell.variation),
                    cell.variation.applyTo(task.command), setting ? Words() : cell.variation.added, setting});
  }
  // The nearest newer toolkit, then the nearest older.
  const auto own = llvm::find_if(
      sweep.toolkits, [&](const Cell &cell) { return cell.toolkit.version == task.toolkit.version; });
  std::vector<Cell> nearestFirst(own, sweep.toolkits.end());
  nearestFirst.insert(nearestFirst.end(), std::make_reverse_iterator(own), sweep.toolkits.rend());
  for (const Cell &cell : nearestFirst)
    if (cell.result == CellResult::Compiles)
      listFor(Type::Toolkit)
          .push_back({formatted("Build with {} {}{}", sweep.product, cell.toolkit.label(),
                                cell.hostFlags.empty() ? "" : " and an older GCC"),
                      cell.toolkit.adopt(task.command).with(cell.hostFlags)});
  return proposals;
}

} // namespace

std::string describe(const Variation &variation) {
  const std::string label = variation.label();
  if (!variation.name.empty())
    return formatted("Use {} as the host compiler", label);
  if (!variation.removed.empty())
    return formatted("Leave out `{}`", llvm::join(variation.removed, " "));
  const StringRef caveat = label == "--use_fast_math" ? " (changes floating-point results)"
                           : label == "-rdc=true"     ? " (needs a device link step)"
                                                      : "";
  return formatted("{} `{}`{}", label.starts_with("-std") ? "Use" : "Add", label, caveat);
}

void rank(std::vector<Workaround> &workarounds) {
  const auto order = [](const Workaround &each) {
    return std::tuple(!each.verified, each.type, containsAny(each.description, {"-O0", "`-G`"}),
                      StringRef(each.description).contains("-O1"));
  };
  llvm::stable_sort(workarounds,
                    [&](const Workaround &a, const Workaround &b) { return order(a) < order(b); });
  workarounds.erase(llvm::unique(workarounds,
                                 [](const Workaround &a, const Workaround &b) {
                                   return a.type == b.type && a.verified == b.verified;
                                 }),
                    workarounds.end());
  const auto optimised = llvm::find_if(
      workarounds, [](const Workaround &each) { return each.code && each.type != Type::LowerOptimisation; });
  for (Workaround &workaround : workarounds)
    if (workaround.type == Type::LowerOptimisation && optimised != workarounds.end())
      workaround.baseline = optimised->code;
}

StringRef nameOf(Workaround::Type type) {
  constexpr std::array<StringRef, 4> names = {"source", "flag", "toolkit", "lower-optimisation"};
  return names.at(static_cast<std::size_t>(type));
}

std::optional<Workaround> trySourceChanges(const Task &task, const Bug &bug,
                                           std::vector<SourceChange> changes, const TryCommand &compile,
                                           const HasTime &hasTime) {
  if (changes.empty())
    return std::nullopt;
  changes.resize(std::min(changes.size(), mostSourceChanges));
  const Snapshot original = takeSnapshot(task);
  const auto compileCopy = [&](const Snapshot &files, const Runner &runner) {
    const ScratchFolder copy;
    return compile(restoreSnapshot(files, task.command, copy.path()), runner);
  };
  std::vector<Observation> seen(changes.size() + 1);
  // The first is the copy as it is, which ends the search if it does not fail.
  const auto found = task.runner.first(changes.size() + 1, [&](std::size_t at, const Runner &runner) {
    if (at == 0)
      return !bug.isResembledBy(compileCopy(original, runner));
    if (at > 1 && !hasTime())
      return false;
    Snapshot changed = original;
    for (auto &[name, bytes] : changed)
      if (resolved(name) == resolved(changes[at - 1].file))
        bytes = changes[at - 1].after;
    return changed != original && (seen[at] = compileCopy(changed, runner)).result == Result::Compiles;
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
                    file,
                    {},
                    seen[*found].code};
}

std::vector<Workaround> workaroundsFrom(const Sweep &sweep, const Task &task, const TryCommand &compile,
                                        StringRef repro) {
  const auto proposals = proposalsFrom(sweep, task, repro);
  std::vector<Workaround> workarounds(proposals.size());
  task.runner.forEach(proposals.size(), [&](std::size_t type) {
    for (const Proposal &proposal : llvm::ArrayRef(proposals.at(type)).take_front(mostTriesOfAType)) {
      const Observation seen = compile ? compile(proposal.command, task.runner) : Observation();
      const bool verified = seen.result == Result::Compiles;
      if (verified || workarounds[type].description.empty())
        workarounds[type] = {.type = static_cast<Type>(type),
                             .description = proposal.description,
                             .verified = verified,
                             .flags = proposal.flags,
                             .code = seen.code,
                             .tried = seen.result != Result::NoAnswer,
                             .setting = proposal.setting};
      if (verified)
        break;
    }
  });
  llvm::erase_if(workarounds, [](const Workaround &workaround) { return workaround.description.empty(); });
  std::ranges::stable_partition(workarounds, &Workaround::verified);
  return workarounds;
}

std::string Workaround::cost() const {
  Words sentences;
  if (type == Type::LowerOptimisation && containsAny(description, {"-O0", "`-G`"}))
    sentences.emplace_back("Warning: this turns optimisation off for the whole file, and its kernels may run "
                           "many times slower.");
  if (code && baseline)
    sentences.push_back(
        formatted("The file then has {} instead of the {:N} of a workaround that keeps optimisation, and a "
                  "kernel at most {} instead of {} and {} of spills instead of {:N}.",
                  counted(code->instructions, "instruction"), baseline->instructions,
                  counted(code->registers, "register"), baseline->registers,
                  counted(code->spilledBytes, "byte"), baseline->spilledBytes));
  return llvm::join(sentences, " ");
}

} // namespace cushrink
