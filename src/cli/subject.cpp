#include "subject.h"

#include "cushrink/batch/record.h"
#include "cushrink/explain/hunt.h"
#include "cushrink/failure/advice.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

namespace cushrink {

Subject::Subject(const Options &options) : task(options.task()), anyToolkit_(options.toolkit.empty()) {
  Words words = options.command;
  Words files = options.operands;
  // A whole command in quotes, or a file whose name starts with a dash.
  const bool quoted =
      words.empty() && files.size() == 1 && !fs::exists(files[0]) && StringRef(files[0]).contains("nvcc ");
  if (quoted || (files.empty() && words.size() == 1 && isFile(words[0]) && !findProgram(words[0])))
    std::swap(words, files);
  if (files.size() + (words.empty() ? 0 : 1) != 1)
    throw Error("give {} one file, or the failing command after --, as in `cushrink {} -- nvcc -c kernel.cu`",
                options.subcommand, options.subcommand);
  if (!files.empty() && isRecordFile(files[0])) {
    const Record record = readRecord(files[0]);
    recorded_ = record.command;
    task.toolkit = anyToolkit_ ? toolkitOf(record) : chooseToolkit(options.toolkit);
    task.command = task.toolkit.adopt(restoreRecord(record, restored_.emplace().path()));
    return;
  }
  hunts_ = !files.empty();
  task.command = hunts_ ? defaultCommandFor(files[0]) : parseCommand(words, fs::current_path());
  if (hunts_ && options.wrongCode)
    task.command = task.command.without(Role::Mode).with({"-arch=native"});
  requireUsableInputs(task.command);
  // A test script brings its own compiler, so the machine need have no other.
  if (options.test.empty() || !hunts_ || !anyToolkit_ || findProgram("nvcc") || !findToolkits().empty())
    task.toolkit = bindToolkit(task.command, options.toolkit);
}

Report Subject::emptyReport() const { return {task.toolkit, task.command, task.conditions.limits}; }

Compile Subject::examine(Report &report) {
  if (!hunts_)
    log::info("Running the command with CUDA {}", task.toolkit.version);
  Compile original = hunts_ ? huntFailure(task, anyToolkit_) : findFailure(task.command, task.conditions);
  if (original.observation.result == Result::NoAnswer)
    throw Error("{}. That says nothing about the compiler", original.observation.cause);
  report = emptyReport();
  report.original = original.observation;
  if (task.conditions.match && original.observation.result == Result::Compiles)
    report.original.cause = "No line of the compiler's output matches.";
  else if (hunts_ && original.observation.result == Result::Compiles)
    report.original.cause =
        "No compiler failure: no configuration tried fails. Give the failing command after --.";
  report.hostCompiler = hostCompilerOf(original);
  report.advice = adviceOn(task.command, task.toolkit, original);
  for (const std::string &warning : report.advice)
    log::warn("{}", warning);
  return original;
}

void Subject::restorePaths(Report &report) const {
  for (SourceLine &line : report.explanation.lines) {
    if (isWithin(line.file, resolved(task.command.folder)))
      line.file = fs::path(line.file).lexically_relative(resolved(task.command.folder));
    else if (restored_)
      line.file = replaceAll(line.file, resolved(restored_->path()).string(), "");
  }
  if (!restored_)
    return;
  report.command = recorded_;
  if (report.original.failure)
    report.original.failure->message =
        replaceAll(report.original.failure->message, restored_->path().string(), "");
}

int conclude(const Options &options, const Report &report) {
  print(options.json ? toText(toJson(report)) : toSummary(report, options.outputFolder()));
  return report.original.failure ? Found : NotFound;
}

} // namespace cushrink
