#include "cushrink/batch/reducing.h"

#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"
#include "cushrink/system/parallel.h"
#include "cushrink/system/stopwatch.h"

namespace cushrink {
namespace {

fs::path errorFileOf(const std::string &id) { return "bugs/" + id + ".error"; }

/// Returns what went wrong; nothing on success.
std::string reduceOne(const Group &group, const BatchSettings &settings, std::optional<double> budget) {
  // A second one helps where the first is damaged or flaky; a third seldom would.
  constexpr std::size_t mostRecordsTried = 2;
  std::string error;
  for (const Occurrence &occurrence : llvm::ArrayRef(group.occurrences).take_front(mostRecordsTried)) {
    // The reduction of a batch that was killed may not have died yet, and another shard may have this bug
    // too.
    const fs::path folder = folderOf(settings.output.path(), group.id);
    settings.runner.waitUntil([&] { return !isFolder(folder) || tryLock(folder); });
    if (isReduced(settings.output.path(), group.id))
      return "";
    Words words = reduceWords(group, occurrence, settings, budget);
    llvm::append_range(words, Words{"-j", std::to_string(settings.runner.jobs())});
    // The child keeps its own compiles within their limits.
    const Outcome outcome =
        settings.runner.runAside({words, {}, {"CUSHRINK_SLOTS=" + settings.slots.string()}, Limits::none()});
    if (outcome.succeeded())
      return "";
    error = outcome.status == 1 ? "the recorded compile does not fail on this machine"
                                : StringRef(outcome.output).trim().take_back(mostQuotedOutput).str();
    error =
        error.empty() ? formatted("cushrink reduce ended with status or signal {}", outcome.status) : error;
  }
  return error;
}

} // namespace

fs::path folderOf(const fs::path &output, const std::string &id) { return output / "bugs" / id; }

Json reportOf(const fs::path &output, const std::string &id) {
  const fs::path file = folderOf(output, id) / "report.json";
  const Json report = isFile(file) ? readStored(file, 1) : Json::object();
  return report.contains("repro") ? report : Json();
}

std::string errorOf(const fs::path &output, const std::string &id) {
  return tryReadFile(output / errorFileOf(id)).value_or("");
}

bool isReduced(const fs::path &output, const std::string &id) {
  const Json report = reportOf(output, id);
  return !report.is_null() && report["repro"].value("complete", true) && report.value("finished", true);
}

void noteError(const OwnedFolder &output, const std::string &id, const std::string &error) {
  if (error.empty())
    output.remove(errorFileOf(id));
  else
    output.write(errorFileOf(id), error);
}

void noteError(const BatchSettings &settings, const std::string &id, const std::string &error) {
  noteError(settings.output, id,
            settings.anonymous && !error.empty() ? "a run without --anonymize says why" : error);
}

std::vector<Group> unreduced(std::vector<Group> groups, const fs::path &output) {
  llvm::erase_if(groups, [&](const Group &group) { return isReduced(output, group.id); });
  return groups;
}

Words reduceWords(const Group &group, const Occurrence &occurrence, const BatchSettings &settings,
                  std::optional<double> budget) {
  Words words = {settings.program,
                 "reduce",
                 occurrence.record,
                 "-q",
                 "--resume",
                 "-o",
                 folderOf(settings.output.path(), group.id)};
  llvm::append_range(words, settings.reduceOptions);
  if (budget)
    llvm::append_range(words, Words{"--time-budget", formatted("{:F1}", std::max(*budget, 1.0))});
  return words;
}

std::size_t reduceGroups(const std::vector<Group> &groups, const BatchSettings &settings) {
  const std::vector<Group> pending = unreduced(groups, settings.output.path());
  if (pending.empty())
    return 0;
  // What one cushrink may need beside its compiles.
  constexpr std::uint64_t bytesForEach = 3ULL << 30;
  const std::size_t lanes = std::min<std::size_t>(
      {settings.runner.jobs(), std::max<std::size_t>(allowanceOfThisProcess().bytes / bytesForEach, 1),
       pending.size()});
  const Stopwatch stopwatch;
  std::atomic<std::size_t> started = 0;
  firstIndex(pending.size(), lanes, [&](std::size_t at) {
    const Group &group = pending[at];
    const std::string name = settings.anonymous ? group.id : group.occurrences.front().file;
    // Each gets an even share of the time that is left, so what one does not use goes to those after it.
    const std::size_t turnsLeft = (pending.size() - at + lanes - 1) / lanes;
    const auto budget =
        settings.budget
            ? std::optional((*settings.budget - stopwatch.seconds()) / static_cast<double>(turnsLeft))
            : std::nullopt;
    std::string error = "the time budget ran out before its turn";
    if (!budget || *budget > 0) {
      ++started;
      log::info("Reducing {} of {}: {} in {}", at + 1, pending.size(), group.failure.phrase(), name);
      error = reduceOne(group, settings, budget);
    }
    noteError(settings, group.id, error);
    if (!error.empty())
      log::warn("{}: {}", name, error);
    return false;
  });
  return started;
}

} // namespace cushrink
