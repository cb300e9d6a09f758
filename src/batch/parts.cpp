#include "cushrink/batch/parts.h"

#include "cushrink/system/error.h"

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

} // namespace

void writePart(const fs::path &output, Shard shard, const Part &part) {
  writeAtomically(output / "parts" / formatted("{}-of-{}.json", shard.index, shard.count),
                  toText({{"schema", partSchema},
                          {"shard", shard.index},
                          {"shards", shard.count},
                          {"groups", part.groups},
                          {"problems", part.problems}}));
}

Part mergeParts(const std::vector<fs::path> &folders, const fs::path &output) {
  std::map<std::string, Group> groups;
  std::set<std::string> problems;
  std::set<std::size_t> shards;
  std::set<std::size_t> counts;
  for (const fs::path &folder : folders) {
    for (const fs::path &file : entriesOf(folder / "parts")) {
      if (isUnfinishedWrite(file))
        continue;
      const Json part = readStored(file, partSchema);
      shards.insert(part.at("shard").get<std::size_t>());
      counts.insert(part.at("shards").get<std::size_t>());
      problems.merge(part.at("problems").get<std::set<std::string>>());
      for (const Group &group : part.at("groups").get<std::vector<Group>>()) {
        copyBug(folder, output, group.id);
        if (const auto [known, added] = groups.try_emplace(group.id, group); !added)
          llvm::append_range(known->second.occurrences, group.occurrences);
      }
    }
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
  return {{llvm::make_second_range(groups).begin(), llvm::make_second_range(groups).end()},
          {problems.begin(), problems.end()}};
}

} // namespace cushrink
