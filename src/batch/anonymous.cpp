#include "cushrink/batch/anonymous.h"

#include "cushrink/batch/reducing.h"
#include "cushrink/report/anonymity.h"
#include "cushrink/system/error.h"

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

void removePlainOutput(const fs::path &output, const fs::path &input) {
  const bool wasAnonymous =
      isFile(output / "summary.json") && readJson(output / "summary.json").value("anonymous", false);
  std::vector<fs::path> plain = {output / "records", output / "slurm"};
  for (const fs::path &entry : entriesOf(output / "bugs"))
    if (llvm::all_of(entry.stem().string(), llvm::isHexDigit) &&
        !reportOf(output, entry.stem()).contains("kept_from_original"))
      plain.push_back(entry);
  for (const fs::path &entry : entriesOf(output / "parts"))
    if (!isUnfinishedWrite(entry) && !readJson(entry).value("input", "").starts_with(anonymousInput))
      plain.push_back(entry);
  for (const fs::path &entry : entriesOf(output))
    if (const std::string name = entry.filename();
        name.starts_with(".scan-") ||
        (!wasAnonymous && isOneOf(name, {"summary.json", "summary.md", "junit.xml", "index.html"})))
      plain.push_back(entry);
  if (isWithin(resolved(fs::absolute(input)), resolved(output)))
    throw Error("{} lies in the output folder, which --anonymize is to keep free of your files; choose "
                "another with -o",
                input);
  llvm::for_each(plain, [](const fs::path &entry) { fs::remove_all(entry); });
}

Gate gateFor(const std::vector<Record> &records) {
  std::set<std::string> words;
  std::set<std::string> read;
  for (const Record &record : records) {
    addWords(toText(record.command) + record.path.string(), words);
    for (const auto &[name, digest] : record.files)
      if (!isWithin(name, "/usr/include") && read.insert(name + digest).second)
        addWords(name + " " + tryReadFile(record.path.parent_path() / "files" / digest).value_or(""), words);
  }
  return Gate({words.begin(), words.end()});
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
