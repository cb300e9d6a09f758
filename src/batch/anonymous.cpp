#include "cushrink/batch/anonymous.h"

#include "cushrink/batch/folder.h"
#include "cushrink/batch/reducing.h"
#include "cushrink/report/anonymity.h"
#include "cushrink/report/output_folder.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

std::string hidden(const std::string &path) { return path.empty() ? "" : "file-" + digestOf(path); }

Failure withoutMessage(const Failure &failure) {
  const bool silent = failure.kind == Kind::Crash || failure.isEndless();
  return {failure.stage,
          failure.kind,
          "",
          silent ? failure.reason : "",
          silent ? failure.signature : digestOf(failure.signature),
          failure.weak};
}

} // namespace

void removePlainOutput(const OwnedFolder &output) {
  const fs::path &folder = output.path();
  const Words summaries = {"summary.json", "summary.md", "junit.xml", "index.html"};
  if (isFile(folder / "summary.json") && !readJson(folder / "summary.json").value("anonymous", false))
    for (const std::string &name : summaries)
      output.remove(name);
  removeRecords(output, "records");
  output.remove("slurm");
  for (const fs::path &entry : entriesOf(folder / "bugs")) {
    if (!isBugName(entry) || reportOf(folder, entry.stem()).contains("kept_from_original"))
      continue;
    if (isFolder(entry))
      filesOfReduction(entry).remove("");
    else
      output.remove("bugs" / entry.filename());
  }
  for (const fs::path &part : output.filesIn("parts"))
    if (isUnfinishedWrite(part) || !readJson(folder / part).value("input", "").starts_with(anonymousInput))
      output.remove(part);
  std::size_t others = 0;
  for (const fs::path &entry : entriesOf(folder)) {
    const std::string name = entry.filename();
    if (name.starts_with(".scan-"))
      output.remove(name);
    else if (!llvm::is_contained(summaries, name) &&
             !isOneOf(name, {"bugs", "parts", OwnedFolder::ledgerName}) && !name.starts_with(".lock"))
      ++others;
  }
  if (others > 0)
    log::warn("the output folder also holds {} that cushrink has no record of writing and has not looked "
              "into; share "
              "only the summaries and the bugs",
              counted(others, "item"));
}

WordFilter filterFor(const std::vector<Record> &records) {
  std::set<std::string> words;
  std::set<std::string> read;
  for (const Record &record : records) {
    addWords(toText(record.command) + record.path.string(), words);
    for (const auto &[name, digest] : record.files)
      if (!isWithin(name, "/usr/include") && read.insert(name + digest).second)
        addWords(name + " " + tryReadFile(record.path.parent_path() / "files" / digest).value_or(""), words);
  }
  return WordFilter({words.begin(), words.end()});
}

Part anonymised(Part part) {
  for (Group &group : part.groups) {
    group.failure = withoutMessage(group.failure);
    for (Occurrence &each : group.occurrences)
      each = {hidden(each.file), each.toolkitVersion, "", hidden(each.output)};
  }
  for (Product &product : part.passed)
    product = {hidden(product.source), hidden(product.output)};
  for (const auto [number, problem] : llvm::enumerate(part.problems))
    problem = formatted("input {} could not be used; a run without --anonymize says why", number + 1);
  part.input.insert(0, anonymousInput);
  return part;
}

Json anonymisedBaseline(Json summary) {
  if (summary.is_null() || summary.value("anonymous", false))
    return summary;
  for (const char *list : {"bugs", "not_seen"}) {
    for (Json &bug : summary[list]) {
      const Failure failure = withoutMessage(bug.at("failure"));
      Json files = Json::array();
      for (const Json &each : bug.at("files"))
        files.push_back({{"file", hidden(each.at("file"))},
                         {"toolkit", each.at("toolkit")},
                         {"output", hidden(each.value("output", ""))}});
      bug.update({{"title", failure.phrase()},
                  {"failure", failure},
                  {"files", files},
                  {"folder", nullptr},
                  {"repro", nullptr},
                  {"error", nullptr},
                  {"sweep", Json::array()},
                  {"workarounds", Json::array()}});
    }
  }
  return summary;
}

} // namespace cushrink
