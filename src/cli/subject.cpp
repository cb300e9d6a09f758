#include "subject.h"

#include "cushrink/capture/command_line.h"
#include "cushrink/compiler/advice.h"
#include "cushrink/explain/hunt.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

/// Copies the records to where `batch` can take them, and returns the line that does so.
std::string batchLineFor(const std::vector<Record> &records, const Options &options) {
  if (options.anonymize)
    return "cushrink launch -o failures -- YOUR-COMMAND; cushrink batch --anonymize failures";
  const fs::path folder = options.outputFolder() / "failures";
  llvm::for_each(findRecords(folder), [](const fs::path &earlier) { fs::remove(earlier); });
  for (const Record &record : records)
    writeRecord(folder, record.command, record.toolkitVersion,
                {.failure = record.failure, .seconds = record.seconds}, filesOf(record), record.time);
  return joinShell({"cushrink", "batch", "-o", options.outputFolder() / "batch", folder});
}

/// What to say of a command in which no compiler failed.
Observation withoutCompilerFailure(const WatchedRun &watched) {
  const Outcome &outcome = watched.outcome;
  if (outcome.succeeded())
    return {.cause = watched.sawCompile
                         ? "No compiler failure: the command succeeds."
                         : "No compiler failure: the command succeeds, and it started no CUDA compiler."};
  for (const Incident &incident : watched.triage.incidents)
    if (incident.observation.result == Result::NoAnswer)
      throw Error("{}. That says nothing about the compiler", incident.observation.cause);
  // The end of the output, where a program says why it gives up.
  constexpr std::size_t lastLines = 12;
  const std::vector<StringRef> lines = linesOf(outcome.output);
  const std::string ending =
      formatted("The command {} {}{}.",
                outcome.ending == Ending::Signalled ? "was ended by signal" : "exits with status",
                outcome.status, watched.sawCompile ? "" : ", and it started no CUDA compiler");
  if (watched.triage.incidents.empty())
    return {.result = Result::OrdinaryError,
            .output = llvm::join(llvm::ArrayRef(lines).take_back(lastLines), "\n") + "\n" + ending};
  const Observation &first = watched.triage.incidents.front().observation;
  return {.result = first.result, .cause = first.cause, .output = outcome.output};
}

} // namespace

Subject::Subject(const Options &options, const Runner &runner)
    : task{.conditions = options.conditions(), .runner = runner, .sweptToolkits = options.toolkits},
      options_(options) {
  Words words = options.command;
  Words files = options.operands;
  // A whole command in quotes, or a file whose name starts with a dash.
  const bool quoted =
      words.empty() && files.size() == 1 && !fs::exists(files[0]) && StringRef(files[0]).contains("nvcc ");
  if (quoted || (files.empty() && words.size() == 1 && isFile(words[0]) && !findProgram(words[0])))
    std::swap(words, files);
  if (files.size() + (words.empty() ? 0 : 1) != 1)
    throw Error("give {0} one file, or the failing command after --, as in `cushrink {0} -- make`",
                options.subcommand);
  if (!files.empty() && isRecordFile(files[0]))
    takeRecord(readRecord(files[0]), /*mayUseInPlace=*/false);
  else if (!files.empty())
    takeFile(files[0]);
  else
    takeCommand(wordsToRun(words));
  // One that is missing is named now, and not after the reduction.
  for (const std::string &wanted : options.toolkits)
    chooseToolkit(*task.command.compiler, wanted);
}

void Subject::takeCommand(const Words &words) {
  if (takeForeignCall(words))
    return;
  if (callsCompiler(words) || options_.wrongCode || !options_.test.empty())
    takeCall(words, fs::current_path());
  else
    takeBuild(words);
}

void Subject::takeFile(const fs::path &file) {
  if (isPreprocessedName(file.string()) && options_.test.empty()) {
    takePreprocessed(file, {}, "");
    return;
  }
  task.command = defaultCommandFor(file);
  hunted_ = task.command.compiler->argumentsFor(file);
  // The plainest is left out where another has all that it has.
  if (hunted_.size() > 1 &&
      task.command.without(Role::Architecture).options.size() == task.command.options.size())
    hunted_.erase(hunted_.begin());
  if (options_.wrongCode)
    task.command = task.command.without(Role::Mode).with({"-arch=native"});
  requireUsableInputs(task.command);
  std::string wanted = options_.toolkit;
  if (const Provenance made = file.extension() == ".ptx" ? provenanceOf(file, readFile(file)) : Provenance();
      made.onWindows && !made.release.empty()) {
    fromWindows_ = true;
    wanted = toolkitFor(made, file);
  }
  // A test script brings its own compiler, so the machine need have no other.
  if (options_.test.empty() || !options_.toolkit.empty() || !findToolkits(*task.command.compiler).empty())
    task.toolkit = bindToolkit(task.command, wanted);
}

void Subject::takeRecord(const Record &record, bool mayUseInPlace) {
  task.toolkit = options_.toolkit.empty() ? toolkitOf(record)
                                          : chooseToolkit(*record.command.compiler, options_.toolkit);
  task.command = task.toolkit.adopt(commandHere(record));
  if (mayUseInPlace && record.isCurrent())
    return;
  recorded_ = task.command;
  task.command = restoreSnapshot(filesOf(record), task.command, restored_.emplace().path());
}

void Subject::takeCall(const Words &words, const fs::path &folder) {
  task.command = parseCommand(words, folder);
  requireUsableInputs(task.command);
  const auto program = findProgram(task.command.program, task.command.folder);
  if (program && !isCompilersOwnFile(*program) && !task.command.sources().empty())
    task.command = callBehindScript(task.command, task.runner).value_or(task.command);
  task.toolkit = bindToolkit(task.command, options_.toolkit);
}

void Subject::takeBuild(const Words &words) {
  const std::string line =
      words.size() == 3 && words[1] == "-c" && options_.command.size() == 1 ? words[2] : joinShell(words);
  log::info("Running {} as it is, in this folder, and watching the compilers that it starts",
            options_.anonymize ? "the command" : "`" + line + "`");
  const WatchedRun watched =
      watchCommand(words, task.conditions, /*echoes=*/!options_.anonymize, task.runner);
  foundIn_ = {line};
  if (!watched.records.empty()) {
    takeRecord(watched.records.front(), /*mayUseInPlace=*/true);
    if (watched.records.front().failure.isEndless())
      endless_ = watched.records.front().failure;
    if (watched.records.size() > 1)
      foundIn_ = {line, watched.records.size() - 1, batchLineFor(watched.records, options_)};
    return;
  }
  const std::vector<Incident> &incidents = watched.triage.incidents;
  const auto failed = llvm::find_if(
      incidents, [](const Incident &incident) { return incident.observation.failure.has_value(); });
  if (failed == incidents.end()) {
    requireVisibleLibraries(words, watched);
    settled_ = withoutCompilerFailure(watched);
    return;
  }
  requireVisibleLibraries(words, watched);
  // A compiler under a name of its own, which starts no other.
  const bool isCall = !watched.sawCompile && !parseCommand(words, {}).sources().empty();
  if (!failed->command && !isCall)
    throw Error(
        "the command's output shows that {}, but the compile could not be seen, and the output does not have "
        "its command line. If a server or a static program runs the compiler, make it print its commands "
        "(VERBOSE=1, ninja -v, bazel --verbose_failures):\n    {}",
        failed->observation.failure->phrase(), failed->observation.failure->message);
  findings_.emplace_back("The compile could not be seen as it ran, as under a server or a static program, so "
                         "it was taken from the command's output.");
  log::info("{}", findings_.back());
  if (watched.triage.failures() > 1)
    foundIn_ = {line, watched.triage.failures() - 1,
                "YOUR-COMMAND >build.log 2>&1; cushrink batch build.log"};
  takeCall(failed->command ? failed->command->words : words,
           fs::current_path() / (failed->command ? failed->command->folder : ""));
}

Report Subject::emptyReport() const {
  Report report{task.toolkit, task.command, task.conditions.limits};
  report.foundIn = foundIn_;
  report.findings = findings_;
  report.standsFor = standsFor_;
  report.fromWindows = fromWindows_;
  return report;
}

Compile Subject::examine(Report &report, llvm::function_ref<Compile(const Task &)> compileFirst) {
  Compile original;
  if (settled_) {
    original.observation = *settled_;
  } else if (import_) {
    log::info("Compiling {} with CUDA {}", import_->file().filename(), task.toolkit.version);
    original = import_->findFailure(task);
  } else if (!hunted_.empty()) {
    original = huntFailure(task, hunted_, options_.toolkit.empty());
  } else {
    log::info("Running the compile with {} {}", task.command.compiler->description.product,
              task.toolkit.version);
    Task first = task;
    // It has had its whole time once; this run is only for its files.
    constexpr double secondsOfAKnownHang = 5;
    if (endless_ && endless_->kind == Kind::Hang && options_.toolkit.empty())
      first.conditions.limits.culprit = {nameOf(endless_->stage).str(), secondsOfAKnownHang,
                                         task.conditions.limits.bytes};
    original = compileFirst(first);
  }
  Observation &seen = original.observation;
  if (seen.result == Result::NoAnswer)
    throw Error("{}. That says nothing about the compiler", seen.cause);
  report = emptyReport();
  report.original = seen;
  if (fromWindows_ && !seen.failure)
    explainAbsence(report);
  else if (task.conditions.match && seen.result == Result::Compiles)
    report.original.cause = "No line of the compiler's output matches.";
  else if (!hunted_.empty() && seen.result == Result::Compiles)
    report.original.cause =
        "No compiler failure: no configuration tried fails. Give the failing command after --.";
  else if (seen.result == Result::Compiles)
    report.findings.emplace_back("If it builds a program that gives wrong answers, use `cushrink reduce "
                                 "--wrong-code -- nvcc ... -o app main.cu`.");
  if (settled_)
    return original;
  report.hostCompiler = task.command.compiler->hostCompilerOf(task.command, task.runner);
  report.advice = import_ ? Words() : adviceOn(task.command, task.toolkit, original);
  for (const std::string &warning : options_.anonymize ? Words() : report.advice)
    log::warn("{}", warning);
  return original;
}

std::string Subject::usersPath(StringRef path) const {
  // An earlier run's scratch folder may still be in what it saved.
  static const Regex root(formatted("(?:/[^/\\s]+)*/{}\\w+/\\w+", scratchPrefix));
  return restored_ ? root.replaceAll(replaceAll(path, resolved(restored_->path()).string(), ""), "")
                   : path.str();
}

std::string Subject::tasksPath(StringRef path) const {
  const std::string copy = restored_ ? resolved(restored_->path()).string() + usersPath(path) : "";
  return isFile(copy) ? copy : path.str();
}

void Subject::restorePaths(Report &report) const {
  std::vector<SourceLine> &lines = report.explanation.lines;
  if (report.explanation.userLine)
    lines.push_back(*report.explanation.userLine);
  if (import_) {
    report.command.inputs = {import_->file().filename()};
    for (SourceLine &line : lines)
      line.text = line.text.empty() ? import_->lineOf(line.file, line.line) : line.text;
  }
  for (SourceLine &line : lines)
    line.file = isWithin(line.file, resolved(task.command.folder))
                    ? fs::path(line.file).lexically_relative(resolved(task.command.folder)).string()
                    : usersPath(line.file);
  if (report.explanation.userLine) {
    report.explanation.userLine = lines.back();
    lines.pop_back();
  }
  for (Workaround &workaround : report.explanation.workarounds) {
    if (import_)
      workaround.flags.clear();
    // A program held the text in memory, or has removed its file.
    if (foundIn_ && !isFile(usersPath(workaround.file.string()))) {
      workaround.patch.clear();
      workaround.applyIn.clear();
    }
    if (workaround.patch.empty())
      continue;
    // The compile of a build need not have run where the user stands.
    const fs::path folder = workaround.applyIn.empty() ? resolved(task.command.folder) : workaround.applyIn;
    if (!workaround.applyIn.empty() ||
        (foundIn_ && usersPath(folder.string()) != resolved(fs::current_path())))
      workaround.applyIn = fs::path("/") / usersPath(folder.string());
    workaround.patch = usersPath(workaround.patch);
  }
  report.command = recorded_.value_or(report.command);
  if (report.original.failure)
    report.original.failure->message = usersPath(report.original.failure->message);
}

int conclude(const Options &options, const Report &report, const Gate &gate) {
  Gate forTerminal = gate;
  forTerminal.allow(options.outputFolder().string());
  print(options.json ? toText(gate.pass(toJson(report)))
                     : forTerminal(toSummary(report, options.outputFolder())));
  return report.original.failure ? Found : NotFound;
}

} // namespace cushrink
