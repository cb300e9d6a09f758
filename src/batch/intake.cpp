#include "cushrink/batch/intake.h"

#include "cushrink/batch/triage.h"
#include "cushrink/failure/advice.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"
#include "cushrink/system/parallel.h"

namespace cushrink {
namespace {

struct Job {
  Words words;
  fs::path folder;
};

fs::path journalOf(const fs::path &output, Shard shard) {
  return output / formatted(".scan-{}-of-{}", shard.index, shard.count);
}

// Clang's own reader of this format would bring its driver and tooling libraries into the program for these
// few lines.
std::vector<Job> jobsInDatabase(const fs::path &file) {
  const Json database = readJson(file);
  if (!database.is_array())
    throw Error("{} is not a compilation database, which is a list of commands", file);
  std::vector<Job> jobs;
  for (const auto &[number, entry] : llvm::enumerate(database)) {
    try {
      Job job{entry.contains("arguments") ? entry["arguments"].get<Words>()
                                          : splitShell(entry.at("command").get<std::string>()),
              fs::absolute(file).parent_path() / entry.at("directory").get<std::string>()};
      if (llvm::any_of(llvm::ArrayRef(job.words).take_front(8), namesCompiler))
        jobs.push_back(std::move(job));
    } catch (const Json::exception &) {
      throw Error("entry {} of {} needs a \"directory\", and a \"command\" or \"arguments\"", number + 1,
                  file);
    }
  }
  return jobs;
}

std::vector<Job> jobsInLog(const fs::path &log, Words &problems) {
  std::vector<Job> jobs;
  for (const Incident &incident : triageLog(log).incidents) {
    if (incident.observation.failure && incident.command)
      jobs.push_back({incident.command->words, fs::current_path() / incident.command->folder});
    else if (incident.observation.failure)
      problems.push_back(
          formatted("{}: the log has no command for the failure at line {}", incident.file, incident.line));
  }
  return jobs;
}

/// Compiles one job. Returns the path of its record; nothing if it does not fail.
std::string scan(const Job &job, const Task &model, const fs::path &output) {
  Task task = model;
  task.command = parseCommand(job.words, job.folder.lexically_normal());
  requireUsableInputs(task.command);
  task.toolkit = bindToolkit(task.command, model.toolkit.program);
  const Observation seen = compile(task.command, task.conditions).observation;
  if (seen.result == Result::NoAnswer || seen.result == Result::Unsupported)
    throw Error("{}", seen.cause);
  return seen.failure ? writeRecord(output / "records", task, seen).filename() : "";
}

std::vector<fs::path> scanAll(const std::vector<Job> &jobs, const fs::path &output, const Task &model,
                              Shard shard, Words &problems) {
  Words records(jobs.size());
  Words errors(jobs.size());
  std::atomic<std::size_t> done = 0;
  log::info("Compiling {} to find the failures", counted(jobs.size() / shard.count, "file"));
  forEachIndex(jobs.size(), jobsThatFit(model.jobs, model.conditions.limits.bytes), [&](std::size_t at) {
    if (!shard.holds(at))
      return;
    // A note for each finished compile lets a killed batch carry on.
    const fs::path note =
        journalOf(output, shard) / digestOf(jobs[at].folder.string() + joinShell(jobs[at].words));
    try {
      const auto known = tryReadFile(note);
      records[at] = known ? *known : scan(jobs[at], model, output);
      writeAtomically(note, records[at]);
    } catch (const Error &error) {
      errors[at] =
          formatted("{}: {}", parseLoggedCommand(joinShell(jobs[at].words)).value_or(LoggedCommand()).source,
                    error.what());
    }
    log::progress(formatted("  {} of {}", ++done, jobs.size() / shard.count));
  });
  llvm::copy_if(errors, std::back_inserter(problems),
                [](const std::string &error) { return !error.empty(); });
  std::vector<fs::path> paths;
  for (const std::string &name : std::set(records.begin(), records.end()))
    if (!name.empty())
      paths.push_back(output / "records" / name);
  return paths;
}

} // namespace

Shard parseShard(StringRef text) {
  Shard shard;
  const auto [index, count] = text.split('/');
  if (index.getAsInteger(10, shard.index) || count.getAsInteger(10, shard.count) || shard.index < 1 ||
      shard.index > shard.count)
    throw Error("--shard takes I/N with I from 1 to N, not '{}'", text);
  return shard;
}

Intake takeIn(const fs::path &input, const fs::path &output, const Task &model, Shard shard) {
  Intake intake;
  std::vector<fs::path> paths = {input};
  if (isFolder(input)) {
    paths = findRecords(input);
  } else if (!isRecordFile(input)) {
    const std::vector<Job> jobs = StringRef(input.string()).ends_with_insensitive(".json")
                                      ? jobsInDatabase(input)
                                      : jobsInLog(input, intake.problems);
    paths = scanAll(jobs, output, model, shard, intake.problems);
    intake.sharded = true;
  }
  std::vector<std::optional<Record>> records(paths.size());
  Words errors(paths.size());
  forEachIndex(paths.size(), model.jobs, [&](std::size_t at) {
    try {
      records[at] = readRecord(fs::absolute(paths[at]));
    } catch (const Error &error) {
      errors[at] = error.what();
    }
  });
  for (auto [record, error] : llvm::zip(records, errors)) {
    if (record)
      intake.records.push_back(std::move(*record));
    else
      intake.problems.push_back(error);
  }
  return intake;
}

void forgetScan(const fs::path &output, Shard shard) {
  std::error_code ignored;
  fs::remove_all(journalOf(output, shard), ignored);
}

} // namespace cushrink
