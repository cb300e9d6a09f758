#include "cushrink/batch/intake.h"

#include "cushrink/compiler/command/command_line.h"
#include "cushrink/compiler/run/evidence.h"
#include "cushrink/compiler/sources/advice.h"
#include "cushrink/logs/triage.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

struct Job {
  Words words;
  fs::path folder;
  /// In place of those.
  const Record *record = nullptr;
};

/// Without a launcher that is not known by name; empty if the words call no compiler.
Words fromCompilerOn(const Words &words) {
  for (auto first = words.begin(); first != words.end() && !first->starts_with("-"); ++first)
    if (callsCompiler({first, words.end()}) || first->ends_with("nvcc_wrapper"))
      return {first, words.end()};
  return {};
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
      if (job.words = fromCompilerOn(job.words); !job.words.empty())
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

/// What a job's note says if it compiled. Otherwise it holds the name of the record, or nothing.
constexpr StringRef compiles = "compiles";

Command commandOfJob(const Job &job) {
  return job.record != nullptr ? commandHere(*job.record)
                               : parseCommand(job.words, job.folder.lexically_normal());
}

std::string scan(const Job &job, const IntakeSettings &settings) {
  Task task{commandOfJob(job), {}, settings.conditions, settings.runner};
  if (job.record == nullptr)
    requireUsableInputs(task.command);
  task.toolkit = bindToolkit(task.command, settings.toolkit);
  task.command = withoutNative(task.command, "", task.runner);
  const Command asGiven = withCompilersVariables(task.command);
  const ScratchFolder restored;
  if (job.record != nullptr)
    task.command = restoreSnapshot(filesOf(*job.record), task.command, restored.path());
  const bool expectsFailure = job.record != nullptr;
  Compile compiled = expectsFailure ? findFailure(task) : compile(task.command, task.conditions, task.runner);
  if (!expectsFailure)
    weighEvidence(task, compiled);
  const Observation &seen = compiled.observation;
  if (seen.result == Result::NoAnswer || seen.result == Result::Unsupported)
    throw Error("{}", seen.cause);
  if (!seen.failure)
    return seen.result == Result::Compiles ? compiles.str() : "";
  return writeRecord(settings.folder, "records", asGiven, task.toolkit.version, seen,
                     job.record != nullptr ? filesOf(*job.record) : takeSnapshot(task))
      .filename();
}

/// Returns the records of those that fail.
std::vector<fs::path> scanAll(const std::vector<Job> &jobs, const IntakeSettings &settings, Intake &intake) {
  const Shard shard = settings.shard;
  Words notes(jobs.size());
  Words errors(jobs.size());
  std::atomic<std::size_t> done = 0;
  log::info("Compiling {} to find the failures", counted(jobs.size() / shard.count, "file"));
  settings.runner.forEach(jobs.size(), [&](std::size_t at) {
    if (!shard.holds(at))
      return;
    const Job &job = jobs[at];
    // A note for each finished compile lets a killed batch carry on.
    const fs::path note =
        scanNotesOf(shard) / digestOf(settings.toolkit + job.folder.string() + joinShell(job.words) +
                                      (job.record != nullptr ? readFile(job.record->path) : ""));
    try {
      const auto known = tryReadFile(settings.folder.path() / note);
      notes[at] = known ? *known : scan(job, settings);
      settings.folder.write(note, notes[at]);
    } catch (const Error &error) {
      errors[at] = formatted("{}: {}",
                             job.record != nullptr
                                 ? Product::of(job.record->command).source
                                 : parseLoggedCommand(joinShell(job.words)).value_or(LoggedCommand()).source,
                             error.what());
    }
    log::progress(formatted("  {} of {}", ++done, jobs.size() / shard.count));
  });
  std::set<fs::path> paths;
  for (const auto &[job, note, error] : llvm::zip(jobs, notes, errors)) {
    if (!error.empty())
      intake.problems.push_back(error);
    else if (note == compiles)
      intake.passed.push_back(Product::of(commandOfJob(job)));
    else if (!note.empty())
      paths.insert(settings.folder.path() / "records" / note);
  }
  intake.sharded = true;
  return {paths.begin(), paths.end()};
}

std::vector<Record> readRecords(const std::vector<fs::path> &paths, const Runner &runner, Words &problems) {
  std::vector<std::optional<Record>> read(paths.size());
  Words errors(paths.size());
  runner.forEach(paths.size(), [&](std::size_t at) {
    try {
      read[at] = readRecord(fs::absolute(paths[at]));
    } catch (const Error &error) {
      errors[at] = error.what();
    }
  });
  std::vector<Record> records;
  for (auto [record, error] : llvm::zip(read, errors)) {
    if (record)
      records.push_back(std::move(*record));
    else
      problems.push_back(error);
  }
  return records;
}

/// Of a failure and a success of one compile, the later stands.
void weighSuccesses(const std::vector<Success> &successes, Intake &intake) {
  std::multimap<std::string, const Success *> bySource;
  for (const Success &success : successes)
    bySource.emplace(Product::of(success.command).source, &success);
  std::set<const Success *> outdated;
  llvm::erase_if(intake.records, [&](const Record &record) {
    const Product product = Product::of(record);
    bool passedSince = false;
    for (const Success *success :
         llvm::make_second_range(llvm::make_range(bySource.equal_range(product.source)))) {
      if (!product.matches(Product::of(success->command)))
        continue;
      passedSince = passedSince || success->time > record.time;
      if (success->time <= record.time)
        outdated.insert(success);
    }
    return passedSince;
  });
  for (const Success &success : successes)
    if (!outdated.contains(&success))
      intake.passed.push_back(Product::of(success.command));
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

Intake takeIn(const fs::path &input, const IntakeSettings &settings) {
  Intake intake;
  std::vector<Record> recorded;
  std::vector<Job> jobs;
  if (isFolder(input) || isRecordFile(input)) {
    intake.records = readRecords(isFolder(input) ? findRecords(input) : std::vector{input}, settings.runner,
                                 intake.problems);
    weighSuccesses(findSuccesses(input), intake);
    for (const Record &record : intake.records)
      intake.digest = digestOf(formatted("{} {} {}", intake.digest, record.path.filename(), record.time));
    if (settings.toolkit.empty())
      return intake;
    // What passed did so with another toolkit.
    intake.passed.clear();
    recorded = std::move(intake.records);
    for (const Record &record : recorded)
      jobs.push_back({.record = &record});
  } else {
    jobs = StringRef(input.string()).ends_with_insensitive(".json") ? jobsInDatabase(input)
                                                                    : jobsInLog(input, intake.problems);
    for (const Job &job : jobs) {
      const fs::path source = parseLoggedCommand(joinShell(job.words)).value_or(LoggedCommand()).source;
      intake.digest = digestOf(intake.digest + source.filename().string() +
                               tryReadFile(job.folder / source).value_or(""));
    }
  }
  intake.records = readRecords(scanAll(jobs, settings, intake), settings.runner, intake.problems);
  return intake;
}

fs::path scanNotesOf(Shard shard) { return formatted(".scan-{}-of-{}", shard.index, shard.count); }

} // namespace cushrink
