#include "cushrink/batch/recheck.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/explain/flakiness.h"
#include "cushrink/process/gpu.h"
#include "cushrink/system/error.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

constexpr int newestReport = 1;

/// Runs repro.sh, which compares two builds of a program.
Observation runComparison(const fs::path &folder, const Command &command, const Failure &failure,
                          const Conditions &conditions, const Runner &runner) {
  const Outcome outcome = runner.run(
      {{"/bin/sh", folder / "repro.sh"}, {}, {"NVCC=" + command.program.string()}, conditions.limits});
  if (!StringRef(outcome.output).contains("expected:"))
    return {.result = Result::Unsupported, .cause = printable(StringRef(outcome.output).split('\n').first)};
  return outcome.succeeded() ? Observation() : Observation{.result = Result::Fails, .failure = failure};
}

/// The message as the repro gives it, whose names are not the original's.
std::string patternFor(const Failure &failure, StringRef output) {
  const auto textOf = [](StringRef line) {
    const auto diagnostic = parseDiagnostic(line);
    return diagnostic ? diagnostic->text : line;
  };
  static const Regex quoted(R"("[^"]*"|'[^']*')");
  const std::string shape = quoted.replaceAll(textOf(failure.message), "");
  for (const StringRef line : linesOf(output))
    if (quoted.replaceAll(textOf(line), "") == shape)
      return Regex::escape(textOf(line));
  return Regex::escape(textOf(failure.message).split('"').first);
}

Words changesFrom(const Json &report, const std::vector<Cell> &cells) {
  std::map<std::string, std::string> before = {
      {report.at("toolkit").at("version"), nameOf(CellResult::SameFailure).str()}};
  for (const Json &cell : report.value("sweep", Json::array()))
    before[cell.at("toolkit")] = cell.at("result");
  Words changes;
  for (const Cell &cell : cells) {
    const std::string now = Sweep().wordsFor(cell.result);
    if (!before.contains(cell.toolkit.version))
      changes.push_back(formatted("{}, not tried before: {}.", cell.toolkit.version, now));
    else if (const std::string was = replaceAll(before[cell.toolkit.version], "-", " "); was != now)
      changes.push_back(formatted("{}: {}, where the report has {}.", cell.toolkit.version, now, was));
  }
  return changes;
}

} // namespace

bool Recheck::stillFails() const {
  const auto newest = llvm::find_if(llvm::reverse(cells),
                                    [](const Cell &cell) { return cell.result != CellResult::Unsupported; });
  return newest != cells.rend() &&
         (newest->result == CellResult::SameFailure || newest->result == CellResult::OtherFailure);
}

std::vector<fs::path> reproFoldersIn(const fs::path &folder) {
  std::vector<fs::path> folders = entriesOf(folder / "bugs");
  folders.insert(folders.begin(), folder);
  llvm::erase_if(folders, [](const fs::path &each) {
    return !isFile(each / "report.json") || !readStored(each / "report.json", newestReport).contains("repro");
  });
  if (folders.empty() && !isFile(folder / "summary.json"))
    throw Error("{} holds no repro; give an output folder of `cushrink reduce` or `cushrink batch`", folder);
  return folders;
}

Recheck recheck(const fs::path &folder, Conditions conditions, bool timeoutGiven, const Words &toolkits,
                const Runner &runner) {
  const Json report = readStored(folder / "report.json", newestReport);
  const Json &repro = report.at("repro");
  const Failure failure = report.at("failure");
  Recheck result{folder, report.value("title", "")};
  if (failure.kind == Kind::UserTest ||
      (failure.kind == Kind::WrongCode && findGpu().empty() &&
       StringRef(readFile(folder / repro.at("file").get<std::string>())).contains("<<<"))) {
    result.changes = {failure.kind == Kind::UserTest ? "Not run: its test script chooses its own compiler."
                                                     : "Not run: it needs a GPU."};
    return result;
  }
  const Compiler &compiler = compilerNamed(repro.value("program", defaultCompiler().description.name.str()));
  Words arguments = repro.at("args");
  // A driver takes its files in the order that they had.
  const Words files = repro.value("files", Words{repro.at("file")});
  arguments.resize(arguments.size() - (files.size() - 1));
  llvm::append_range(arguments, files);
  for (const std::string &file : files)
    if (!isFile(folder / file))
      throw Error("{} is missing", folder / file);
  const Command command = compiler.read({.folder = fs::absolute(folder), .compiler = &compiler}, arguments);
  const std::string script = tryReadFile(folder / "repro.sh").value_or("");
  if (const auto limit = Regex(R"(\ntimeout (\d+) )").search(script); !limit.empty() && !timeoutGiven)
    conditions.limits.seconds = std::stod(limit[1].str());
  if (failure.kind == Kind::Diagnostic)
    conditions.match = Pattern(patternFor(failure, repro.value("output", "")));
  const TryCommand trial =
      repeating({repro.value("failed_runs", 1), repro.value("runs", 1)}, conditions,
                [&](const Command &call, const Conditions &under, const Runner &own) {
                  return failure.kind == Kind::WrongCode
                             ? runComparison(fs::absolute(folder), call, failure, under, own)
                             : compile(call, under, own).observation;
                });
  for (const Toolkit &toolkit : findToolkits(compiler, toolkits))
    result.cells.push_back({toolkit});
  const Bug bug(failure);
  runner.forEach(result.cells.size(), [&](std::size_t at) {
    fill(result.cells[at], {command, {}, conditions, runner}, bug, trial);
  });
  result.changes = result.cells.empty()
                       ? Words{formatted("Not run: no {} is installed.", compiler.description.name)}
                       : changesFrom(report, result.cells);
  return result;
}

} // namespace cushrink
