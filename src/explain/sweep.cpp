#include "cushrink/explain/sweep.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/tactics.h"
#include "cushrink/compiler/toolkit/install.h"
#include "cushrink/system/error.h"

#include <array>

namespace cushrink {
namespace {

using Cost = Variation::Cost;

void fillOnce(Cell &cell, const Task &task, const Bug &bug, const TryCommand &compile) {
  const Command command = cell.variation.applyTo(cell.toolkit.adopt(task.command).with(cell.hostFlags));
  Observation seen;
  try {
    seen = compile(command, task.runner);
    if (seen.result == Result::NoAnswer)
      seen = compile(command, task.runner);
  } catch (const Error &error) {
    seen = {.result = Result::Unsupported, .cause = error.what()};
  }
  const bool sameBuild = cell.toolkit.version == task.toolkit.version &&
                         cell.variation.cost != Cost::OtherTarget && !bug.failure().weak;
  const bool same = bug.isShownBy(seen, sameBuild ? Build::Same : Build::Other);
  cell.remark = seen.failure && !same ? seen.failure->phrase() + ": " + seen.failure->message : seen.cause;
  cell.result = CellResult::Unsupported;
  if (same || seen.result == Result::Compiles) {
    cell.result = same ? CellResult::SameFailure : CellResult::Compiles;
  } else if (seen.failure || seen.result == Result::OrdinaryError) {
    // A toolkit that lacks a part, or refuses the host compiler, gets no further with an empty file.
    Command anywhere = command;
    anywhere.folder = command.folder.empty() ? scratchRoot() : command.folder;
    if (const Observation empty = compileEmpty(anywhere, task.conditions, task.runner);
        empty.result == Result::Compiles)
      cell.result =
          seen.failure && !seen.failure->needsControl ? CellResult::OtherFailure : CellResult::OrdinaryError;
    else
      cell.remark = "not even an empty file compiles: " +
                    (empty.failure          ? empty.failure->message
                     : !empty.cause.empty() ? empty.cause
                                            : printable(StringRef(empty.output).trim().split('\n').first));
  }
}

} // namespace

void fill(Cell &cell, const Task &task, const Bug &bug, const TryCommand &compile) {
  fillOnce(cell, task, bug, compile);
  const StringRef hostOption = task.command.compiler->description.hostOption;
  Cell again{.toolkit = cell.toolkit,
             .variation = cell.variation,
             .hostFlags = {hostOption.str(), spareHostCompiler()}};
  if (cell.result != CellResult::Unsupported || hostOption.empty() || !isFile(spareHostCompiler()) ||
      !cell.variation.label().empty())
    return;
  fillOnce(again, task, bug, compile);
  if (again.result == CellResult::Unsupported)
    return;
  again.remark +=
      (again.remark.empty() ? "" : "; ") +
      std::string("tried with cushrink's own GCC, since this toolkit refuses yours or its headers");
  cell = std::move(again);
}

StringRef nameOf(CellResult result) {
  constexpr std::array<StringRef, 5> names = {"same-failure", "other-failure", "compiles", "ordinary-error",
                                              "unsupported"};
  return names.at(static_cast<std::size_t>(result));
}

std::vector<Variation> variationsFor(const Command &command, const Failure &failure) {
  std::vector<Variation> variations;
  for (const Option &option : command.options)
    if (option.role == Role::Other &&
        !isOneOf(option.name, {"-x", "-l", "-L", "-ccbin", "-m", "-Xcompiler", "-Xlinker", "-std"}) &&
        !option.name.starts_with("-forward-unknown"))
      variations.push_back({{}, option.words});
  llvm::append_range(variations, command.compiler->tactics.variations(command, failure));
  llvm::erase_if(variations, [&](const Variation &variation) {
    return variation.added.size() == 1 && llvm::any_of(command.options, [&](const Option &own) {
             const Option added = command.compiler->parse(variation.added).options.front();
             return own.name == added.name && own.value == added.value;
           });
  });
  return variations;
}

Sweep sweep(const Task &task, const Bug &bug, const TryCommand &compile, StringRef text) {
  const Compiler &compiler = *task.command.compiler;
  Sweep result{.ranPrograms = bug.failure().kind == Kind::WrongCode,
               .product = compiler.description.product,
               .hasMinorReleases = compiler.description.hasMinorReleases};
  for (const Toolkit &toolkit : toolkitsBeside(compiler, task.toolkit, task.sweptToolkits))
    result.toolkits.push_back({toolkit, {}, CellResult::SameFailure});
  for (const Variation &variation : llvm::concat<const Variation>(compiler.tactics.variationsIn(text),
                                                                  variationsFor(task.command, bug.failure())))
    result.flags.push_back({task.toolkit, variation});
  task.runner.forEach(result.toolkits.size() + result.flags.size(), [&](std::size_t at) {
    if (at >= result.toolkits.size())
      fill(result.flags[at - result.toolkits.size()], task, bug, compile);
    else if (result.toolkits[at].toolkit.version != task.toolkit.version)
      fill(result.toolkits[at], task, bug, compile);
  });

  const auto newest = llvm::find_if(llvm::reverse(result.toolkits),
                                    [](const Cell &cell) { return cell.result == CellResult::SameFailure; });
  const std::size_t known = result.flags.size();
  for (std::size_t at = 0; at < known && newest->toolkit.version != task.toolkit.version; ++at)
    if (result.flags[at].result == CellResult::Compiles)
      result.flags.push_back({.toolkit = newest->toolkit,
                              .variation = result.flags[at].variation,
                              .hostFlags = newest->hostFlags});
  task.runner.forEach(result.flags.size() - known,
                      [&](std::size_t at) { fill(result.flags[known + at], task, bug, compile); });
  return result;
}

void confirmOnOriginal(Sweep &sweep, const Task &task, const Bug &bug, bool everywhere,
                       const TryCommand &compile) {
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
    task.runner.forEach(doubtful.size(), [&](std::size_t at) {
      Cell cell{cells[doubtful[at]].toolkit};
      fill(cell, task, bug, compile);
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

} // namespace cushrink
