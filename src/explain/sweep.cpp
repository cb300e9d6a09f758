#include "cushrink/explain/sweep.h"

#include "cushrink/system/error.h"
#include "cushrink/system/parallel.h"

#include <array>

namespace cushrink {
namespace {

using Cost = Variation::Cost;

void addLevels(const Words &prefix, std::vector<Variation> &variations) {
  for (const char *level : {"-O3", "-O2", "-O1", "-O0"}) {
    variations.push_back(
        {prefix, {}, StringRef(level) == "-O3" ? Cost::KeepsOptimisation : Cost::LowersOptimisation});
    variations.back().added.emplace_back(level);
  }
}

void fill(Cell &cell, const Task &task, const Failure &failure, const Signatures &signatures,
          const Compiler &compile) {
  const Command command = cell.variation.applyTo(cell.toolkit.adopt(task.command));
  Observation seen;
  try {
    seen = compile(command);
    if (seen.result == Result::NoAnswer)
      seen = compile(command);
  } catch (const Error &error) {
    seen = {.result = Result::Unsupported, .cause = error.what()};
  }
  cell.remark = seen.cause;
  if (seen.failure) {
    // Addresses can be compared only within one build of one back end.
    const bool comparable = cell.toolkit.version == task.toolkit.version && !failure.weak &&
                            cell.variation.cost != Cost::OtherTarget;
    const bool same =
        comparable ? signatures.contains(seen.failure->signature) : looksAlike(*seen.failure, failure);
    cell.result = same ? CellResult::SameFailure : CellResult::OtherFailure;
    cell.remark = same ? "" : seen.failure->phrase() + ": " + seen.failure->message;
  } else if (seen.result == Result::Compiles) {
    cell.result = CellResult::Compiles;
  } else {
    cell.result = seen.result == Result::OrdinaryError ? CellResult::OrdinaryError : CellResult::Unsupported;
  }
}

/// "12.0, 12.4 to 13.2": the toolkits with this result, neighbours joined.
std::string rangesOf(const std::vector<Cell> &cells, CellResult result) {
  Words ranges;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const std::size_t first = at;
    while (at < cells.size() && cells[at].result == result)
      ++at;
    if (at > first)
      ranges.push_back(cells[first].toolkit.release() +
                       (at - first > 1 ? " to " + cells[at - 1].toolkit.release() : ""));
  }
  return llvm::join(ranges, " and ");
}

} // namespace

StringRef nameOf(CellResult result) {
  constexpr std::array<StringRef, 5> names = {"same-failure", "other-failure", "compiles", "ordinary-error",
                                              "unsupported"};
  return names.at(static_cast<std::size_t>(result));
}

Command Variation::applyTo(const Command &command) const {
  return command.without([&](const Option &option) { return option.words == removed; }).with(added);
}

std::string Variation::label() const {
  return removed.empty() ? llvm::join(added, " ") : "without " + llvm::join(removed, " ");
}

std::vector<Variation> variationsFor(const Command &command, const Failure &failure) {
  std::vector<Variation> variations;
  for (const Option &option : command.options)
    if (option.role == Role::Other &&
        !isOneOf(option.name, {"-x", "-l", "-L", "-ccbin", "-m", "-Xcompiler", "-Xlinker", "-std"}) &&
        !option.name.starts_with("-forward-unknown"))
      variations.push_back({{}, option.words});
  const bool inDeviceCode = failure.stage != Stage::Cudafe && failure.stage != Stage::Host;
  if (command.runsPtxas()) {
    addLevels({}, variations);
    variations.push_back({{"-g"}, {}, Cost::LowersOptimisation});
  } else {
    for (const char *flag : {"-lineinfo", "-std=c++17", "-std=c++20", "-rdc=true", "--use_fast_math"})
      variations.push_back({{flag}});
    if (failure.stage == Stage::Ptxas || failure.stage == Stage::Runtime)
      addLevels({"-Xptxas"}, variations);
    if (inDeviceCode)
      addLevels({"-Xcicc"}, variations);
    variations.push_back({{"-G"}, {}, Cost::LowersOptimisation});
  }
  for (const char *architecture : {"sm_75", "sm_80", "sm_90", "sm_100", "sm_120"})
    if (inDeviceCode && failure.stage != Stage::Runtime && failure.architecture != architecture)
      variations.push_back({{formatted("-arch={}", architecture)}, {}, Cost::OtherTarget});
  llvm::erase_if(variations, [&](const Variation &variation) {
    return variation.added.size() == 1 && llvm::any_of(command.options, [&](const Option &own) {
             const Option added = parseArguments(variation.added).options.front();
             return own.name == added.name && own.value == added.value;
           });
  });
  return variations;
}

std::vector<Toolkit> toolkitsBeside(const Toolkit &own) {
  std::vector<Toolkit> all = findToolkits();
  llvm::erase_if(all, [&](const Toolkit &other) { return other.version == own.version; });
  all.insert(llvm::upper_bound(all, own, isOlder), own);
  return all;
}

Sweep sweep(const Task &task, const Failure &failure, const Signatures &signatures, const Compiler &compile) {
  Sweep result{.ranPrograms = failure.kind == Kind::WrongCode};
  for (const Toolkit &toolkit : toolkitsBeside(task.toolkit))
    result.toolkits.push_back({toolkit, {}, CellResult::SameFailure});
  for (const Variation &variation : variationsFor(task.command, failure))
    result.flags.push_back({task.toolkit, variation});
  forEachIndex(result.toolkits.size() + result.flags.size(), task.jobs, [&](std::size_t at) {
    if (at >= result.toolkits.size())
      fill(result.flags[at - result.toolkits.size()], task, failure, signatures, compile);
    else if (result.toolkits[at].toolkit.version != task.toolkit.version)
      fill(result.toolkits[at], task, failure, signatures, compile);
  });

  const auto newest = llvm::find_if(llvm::reverse(result.toolkits),
                                    [](const Cell &cell) { return cell.result == CellResult::SameFailure; });
  const std::size_t known = result.flags.size();
  for (std::size_t at = 0; at < known && newest->toolkit.version != task.toolkit.version; ++at)
    if (result.flags[at].result == CellResult::Compiles)
      result.flags.push_back({newest->toolkit, result.flags[at].variation});
  forEachIndex(result.flags.size() - known, task.jobs,
               [&](std::size_t at) { fill(result.flags[known + at], task, failure, signatures, compile); });
  return result;
}

void confirmOnOriginal(Sweep &sweep, const Task &task, const Failure &failure, bool everywhere,
                       const Compiler &compile) {
  std::vector<Cell> &cells = sweep.toolkits;
  const auto fails = [&](std::size_t at) {
    return at < cells.size() && cells[at].result == CellResult::SameFailure;
  };
  for (std::set<std::size_t> confirmed;;) {
    std::vector<std::size_t> doubtful;
    for (std::size_t at = 0; at < cells.size(); ++at)
      if (cells[at].result == CellResult::Compiles && (everywhere || fails(at - 1) || fails(at + 1)) &&
          confirmed.insert(at).second)
        doubtful.push_back(at);
    if (doubtful.empty())
      return;
    forEachIndex(doubtful.size(), task.jobs, [&](std::size_t at) {
      Cell cell{cells[doubtful[at]].toolkit};
      fill(cell, task, failure, {}, compile);
      cell.onlyOriginal = true;
      cell.remark += cell.remark.empty() ? "only the original" : " (only the original)";
      if (cell.result == CellResult::SameFailure || cell.result == CellResult::OtherFailure)
        cells[doubtful[at]] = cell;
    });
  }
}

std::string Sweep::wordsFor(CellResult result) const {
  return ranPrograms && result == CellResult::Compiles ? "correct" : replaceAll(nameOf(result), "-", " ");
}

std::string Sweep::history() const {
  if (toolkits.size() < 2)
    return "No other toolkit was at hand to compare with; `cushrink toolkits install all` gets ten.";
  Words sentences = {formatted("Fails on CUDA {}.", rangesOf(toolkits, CellResult::SameFailure))};
  if (const std::string others = rangesOf(toolkits, CellResult::OtherFailure); !others.empty())
    sentences.push_back(formatted("Fails in another way on {}.", others));
  if (const std::string good = rangesOf(toolkits, CellResult::Compiles); !good.empty())
    sentences.push_back(formatted("{} on {}.", ranPrograms ? "Correct" : "Compiles", good));
  Words changes;
  const Cell *previous = nullptr;
  bool seen = false;
  for (const Cell &cell : toolkits) {
    if (cell.result != CellResult::SameFailure && cell.result != CellResult::Compiles &&
        cell.result != CellResult::OtherFailure)
      continue;
    const bool compiled = previous != nullptr && previous->result == CellResult::Compiles;
    if (cell.result == CellResult::SameFailure && compiled)
      changes.push_back(formatted("{} {}", seen ? "came back in" : "came in with", cell.toolkit.release()));
    else if (cell.result == CellResult::Compiles && seen && !compiled)
      changes.push_back("was fixed in " + cell.toolkit.release());
    seen = seen || cell.result == CellResult::SameFailure;
    previous = &cell;
  }
  if (previous != nullptr && previous->result == CellResult::SameFailure)
    changes.push_back(formatted("is still there in {}, the newest tested", previous->toolkit.release()));
  if (!changes.empty())
    sentences.push_back(formatted("It {}{}{}.", llvm::join(llvm::ArrayRef(changes).drop_back(), ", "),
                                  changes.size() > 1 ? " and " : "", changes.back()));
  Words missed;
  for (const Cell &cell : toolkits)
    if (cell.onlyOriginal)
      missed.push_back(cell.toolkit.release());
  if (!missed.empty())
    sentences.push_back(
        formatted("On {} the original fails but this repro does not; `--toolkit {}` makes one for that.",
                  llvm::join(missed, ", "), missed.back()));
  return llvm::join(sentences, " ");
}

} // namespace cushrink
