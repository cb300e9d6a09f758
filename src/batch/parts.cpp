#include "cushrink/batch/parts.h"

#include "cushrink/batch/folder.h"
#include "cushrink/report/output_folder.h"
#include "cushrink/system/error.h"

#include <unistd.h>

namespace cushrink {
namespace {

constexpr int partSchema = 1;

void copyBug(const fs::path &from, const OwnedFolder &output, const std::string &id) {
  if (resolved(from) == resolved(output.path()) || isReduced(output.path(), id))
    return;
  noteError(output, id, errorOf(from, id));
  std::vector<fs::path> files = filesBelow(folderOf(from, id), "");
  std::erase(files, OwnedFolder::ledgerName);
  // The report last: it is what marks a bug as done.
  std::ranges::stable_partition(files, [](const fs::path &file) { return file != "report.json"; });
  const OwnedFolder bug = filesOfReduction(folderOf(output.path(), id));
  for (const fs::path &file : files)
    bug.write(file, readFile(folderOf(from, id) / file), file.extension() == ".sh");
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

fs::path partFileOf(Shard shard) { return formatted("parts/{}-of-{}.json", shard.index, shard.count); }

void writePart(const OwnedFolder &output, Shard shard, const Part &part) {
  output.write(partFileOf(shard),
               toText({{"schema", partSchema},
                       {"shard", shard.index},
                       {"shards", shard.count},
                       {"run", digestOf(formatted("{} {:F6}", shard.index, secondsSince1970()))},
                       {"input", part.input},
                       {"groups", part.groups},
                       {"problems", part.problems},
                       {"passed", part.passed}}));
}

Part mergeParts(const std::vector<fs::path> &folders, const OwnedFolder &output, const Words &mergedRuns) {
  std::map<fs::path, Json> parts;
  for (const fs::path &folder : folders)
    for (const fs::path &file : entriesOf(folder / "parts"))
      if (isPartName(file))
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
    if (const OwnedFolder shards = filesOfBatch(file.parent_path().parent_path());
        access(file.parent_path().c_str(), W_OK) == 0 && shards.owns("parts" / file.filename()))
      shards.write("parts" / file.filename(), toText(part));
  }
  llvm::append_range(whole.groups, llvm::make_second_range(groups));
  llvm::append_range(whole.problems, problems);
  return whole;
}

} // namespace cushrink
