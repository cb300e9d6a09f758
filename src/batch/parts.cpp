#include "cushrink/batch/parts.h"

#include "cushrink/system/error.h"

#include <unistd.h>

namespace cushrink {
namespace {

constexpr int partSchema = 1;

void copyBug(const fs::path &from, const fs::path &output, const std::string &id) {
  if (resolved(from) == resolved(output) || isReduced(output, id))
    return;
  noteError(output, id, errorOf(from, id));
  std::vector<fs::path> files = entriesOf(folderOf(from, id));
  // The report last: it is what marks a bug as done.
  std::ranges::stable_partition(files, [](const fs::path &file) { return file.filename() != "report.json"; });
  for (const fs::path &file : files)
    writeAtomically(folderOf(output, id) / file.filename(), readFile(file), file.extension() == ".sh");
}

fs::path partFileOf(const fs::path &output, Shard shard) {
  return output / "parts" / formatted("{}-of-{}.json", shard.index, shard.count);
}

/// Throws unless the parts are one whole night's.
void requireOneNight(const std::map<fs::path, Json> &parts, const Words &mergedRuns) {
  std::set<std::size_t> shards;
  std::set<std::size_t> counts;
  std::set<std::string> inputs;
  std::vector<fs::path> merged;
  for (const auto &[file, part] : parts) {
    shards.insert(part.at("shard").get<std::size_t>());
    counts.insert(part.at("shards").get<std::size_t>());
    inputs.insert(part.value("input", ""));
    if (part.value("merged", false) || llvm::is_contained(mergedRuns, part.value("run", "?")))
      merged.push_back(file);
  }
  if (counts.size() != 1)
    throw Error(
        "{}",
        counts.empty()
            ? "nothing to merge: no folder holds the output of `batch --shard`"
            : "the parts are from runs with different numbers of shards; remove the old ones from `parts`");
  for (std::size_t index = 1; index <= *counts.begin(); ++index)
    if (!shards.contains(index))
      throw Error("shard {}/{} is missing; run it, then merge again", index, *counts.begin());
  if (!merged.empty() && merged.size() < parts.size())
    throw Error("{} is from an earlier run, and was merged then; run that shard again, then merge",
                merged.front());
  if (inputs.size() > 1)
    throw Error(
        "the parts were made from different inputs, so one is from an earlier run; run the shards again");
}

} // namespace

void writePart(const fs::path &output, Shard shard, const Part &part) {
  writeAtomically(partFileOf(output, shard),
                  toText({{"schema", partSchema},
                          {"shard", shard.index},
                          {"shards", shard.count},
                          {"run", digestOf(formatted("{} {:F6}", shard.index, secondsSince1970()))},
                          {"input", part.input},
                          {"groups", part.groups},
                          {"problems", part.problems},
                          {"passed", part.passed}}));
}

void removePart(const fs::path &output, Shard shard) { fs::remove(partFileOf(output, shard)); }

Part mergeParts(const std::vector<fs::path> &folders, const fs::path &output, const Words &mergedRuns) {
  std::map<fs::path, Json> parts;
  for (const fs::path &folder : folders)
    for (const fs::path &file : entriesOf(folder / "parts"))
      if (!isUnfinishedWrite(file))
        parts[file] = readStored(file, partSchema);
  requireOneNight(parts, mergedRuns);
  Part whole;
  std::map<std::string, Group> groups;
  std::set<std::string> problems;
  for (auto &[file, part] : parts) {
    problems.merge(part.at("problems").get<std::set<std::string>>());
    llvm::append_range(whole.passed, part.value("passed", std::vector<Product>()));
    whole.input = part.value("input", "");
    whole.runs.push_back(part.value("run", ""));
    for (const Group &group : part.at("groups").get<std::vector<Group>>()) {
      copyBug(file.parent_path().parent_path(), output, group.id);
      if (const auto [known, added] = groups.try_emplace(group.id, group); !added)
        llvm::append_range(known->second.occurrences, group.occurrences);
    }
    part["merged"] = true;
    if (access(file.parent_path().c_str(), W_OK) == 0)
      writeAtomically(file, toText(part));
  }
  llvm::append_range(whole.groups, llvm::make_second_range(groups));
  llvm::append_range(whole.problems, problems);
  return whole;
}

} // namespace cushrink
