#include "cushrink/batch/folder.h"

#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

bool matches(const fs::path &file, const std::string &expression) {
  return Regex(expression).isIn(tryReadFile(file).value_or(""));
}

/// Before there was a ledger, and where an artifact store has dropped it, the files are known by their names
/// and their beginnings. A record in `records/` could as well be from `launch`, so it is not among them.
std::vector<fs::path> formerFiles(const fs::path &folder) {
  std::vector<fs::path> files = formerSlurmFiles(folder, "slurm");
  if (matches(folder / "summary.json", R"(^\{\s*"schema": 1,\s*"generator": "cushrink )"))
    for (const auto &[name, beginning] : {std::pair("summary.json", ""),
                                          {"summary.md", R"(^# cushrink: [\d,]+ compiler bugs? in )"},
                                          {"junit.xml", R"(<testsuite name="cushrink")"},
                                          {"index.html", "<title>cushrink: compiler bugs</title>"}})
      if (matches(folder / name, beginning))
        files.emplace_back(name);
  for (const fs::path &file : entriesOf(folder / "parts"))
    if (isPartName(file) && matches(file, R"(^\{\s*"schema": 1,\s*"shard": )"))
      files.push_back("parts" / file.filename());
  for (const fs::path &file : entriesOf(folder / "bugs"))
    if (isBugName(file) && file.extension() == ".error")
      files.push_back("bugs" / file.filename());
  static const Regex notes(R"(^\.scan-\d+-of-\d+$)");
  for (const fs::path &entry : entriesOf(folder))
    if (notes.isIn(entry.filename().string()))
      llvm::append_range(files, filesBelow(folder, entry.filename()));
  return files;
}

} // namespace

OwnedFolder filesOfBatch(const fs::path &folder) { return OwnedFolder(folder, formerFiles); }

std::vector<fs::path> formerSlurmFiles(const fs::path &folder, const fs::path &name) {
  static const Regex own(R"(^(?:task\.sh|\d+_\d+\.log)$)");
  std::vector<fs::path> files;
  if (matches(folder / name / "task.sh", R"(SLURM_ARRAY_TASK_ID[\s\S]* reduce .* --resume )"))
    for (const fs::path &file : entriesOf(folder / name))
      if (own.isIn(file.filename().string()))
        files.push_back(name / file.filename());
  return files;
}

bool isPartName(const fs::path &file) {
  static const Regex shape(R"(^\d+-of-\d+\.json$)");
  return shape.isIn(file.filename().string());
}

bool isBugName(const fs::path &file) {
  static const Regex shape(R"(^[\da-f]{12}(?:\.error)?$)");
  return shape.isIn(file.filename().string());
}

} // namespace cushrink
