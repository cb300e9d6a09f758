#include "cushrink/batch/summary.h"

#include "cushrink/failure/identity.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

constexpr int summarySchema = 1;
/// A summary holds many repros, and a larger one is read from its file.
constexpr std::size_t mostQuotedBytes = 20'000;

/// Whether two bugs of a summary are one, although their groups differ: a weak signature, or the same crash
/// in two toolkits, and repros that agree.
bool isSameBug(const Json &a, const Json &b) {
  for (const Json &id : a.at("groups"))
    if (llvm::count(b.at("groups"), id) != 0)
      return true;
  const Failure first = a.at("failure");
  const Failure second = b.at("failure");
  const bool comparable = a.at("toolkit") == b.at("toolkit") && !first.weak && !second.weak;
  return Bug(first).likenessOf(second, comparable ? Build::Same : Build::Other) == Likeness::Perhaps &&
         a.at("repro").is_object() && b.at("repro").is_object() &&
         reprosAgree(a["repro"].at("source"), b["repro"].at("source"));
}

/// Failures with a weak signature are told apart by their repros, once those are reduced to the end.
bool isUntold(const Json &bug) {
  return bug["failure"].value("weak_signature", false) &&
         !(bug["repro"].is_object() && bug["repro"].value("complete", true));
}

/// Whether each compile that had the bug is known to have succeeded since.
bool hasPassed(const Json &bug, const std::vector<Product> &passed) {
  return llvm::all_of(bug.at("files"), [&](const Json &each) {
    const Product failed{each.at("file"), each.value("output", "")};
    return llvm::any_of(passed, [&](const Product &product) { return product.matches(failed); });
  });
}

Json bugOf(const Group &group, const fs::path &output) {
  Json bug = {{"id", group.id},
              {"status", "new"},
              {"told_apart", true},
              {"title", group.failure.phrase()},
              {"failure", group.failure},
              {"toolkit", group.occurrences.front().toolkitVersion},
              {"groups", Json::array({group.id})},
              {"files", Json::array()},
              {"folder", nullptr},
              {"repro", nullptr},
              {"error", nullptr},
              {"history", nullptr},
              {"sweep", Json::array()},
              {"workarounds", Json::array()}};
  for (const Occurrence &each : std::set(group.occurrences.begin(), group.occurrences.end()))
    bug["files"].push_back({{"file", each.file}, {"toolkit", each.toolkitVersion}, {"output", each.output}});
  const Json report = reportOf(output, group.id);
  if (report.is_null()) {
    const std::string error = errorOf(output, group.id);
    bug["error"] = error.empty() ? "not reduced" : error;
    return bug;
  }
  for (const char *field : {"title", "failure", "repro", "history", "sweep", "workarounds"})
    bug[field] = report.value(field, bug[field]);
  bug["folder"] = "bugs/" + group.id;
  const fs::path file = fs::path(report["repro"].at("file").get<std::string>()).filename();
  bug["repro"]["source"] =
      shortened(tryReadFile(folderOf(output, group.id) / file).value_or(""), mostQuotedBytes);
  return bug;
}

} // namespace

Json summarise(const Part &part, const fs::path &output, const Json &baseline, std::size_t reduced) {
  Json bugs = Json::array();
  for (const Group &group : part.groups) {
    Json bug = bugOf(group, output);
    auto same = llvm::find_if(bugs, [&](const Json &other) { return isSameBug(bug, other); });
    const auto sharesSignature = [&](const Json &other) {
      return other["failure"]["signature"] == bug["failure"]["signature"];
    };
    if (same == bugs.end() && isUntold(bug))
      same =
          llvm::find_if(bugs, [&](const Json &other) { return isUntold(other) && sharesSignature(other); });
    if (same == bugs.end()) {
      bugs.push_back(std::move(bug));
      continue;
    }
    if (isUntold(*same))
      (*same)["told_apart"] = false;
    for (const char *field : {"groups", "files"})
      (*same)[field].insert((*same)[field].end(), bug[field].begin(), bug[field].end());
  }
  std::ranges::stable_sort(bugs.get_ref<Json::array_t &>(), std::greater(),
                           [](const Json &bug) { return bug["files"].size(); });
  std::size_t untold = 0;
  for (Json &bug : bugs) {
    if (isUntold(bug) && llvm::count_if(bugs, [&](const Json &other) {
                           return other["failure"]["signature"] == bug["failure"]["signature"];
                         }) > 1)
      bug["told_apart"] = false;
    if (bug["told_apart"] == true)
      continue;
    untold += bug["files"].size();
    bug["title"] = bug["title"].get<std::string>() + ", not yet told apart from others with that message";
  }
  Json fixed = Json::array();
  Json notSeen = Json::array();
  for (const char *list : {"bugs", "not_seen"}) {
    for (Json old : baseline.is_null() ? Json() : baseline.value(list, Json())) {
      bool remains = false;
      for (Json &bug : bugs) {
        if (isSameBug(bug, old)) {
          bug["status"] = "known";
          remains = true;
        }
      }
      const bool passed = hasPassed(old, part.passed);
      old["status"] = passed ? "fixed" : "not-seen";
      if (!remains)
        (passed ? fixed : notSeen).push_back(old);
    }
  }
  std::size_t failures = 0;
  for (const Json &bug : bugs)
    failures += bug["files"].size();
  const std::size_t known = llvm::count_if(bugs, [](const Json &bug) { return bug["status"] == "known"; });
  return {{"schema", summarySchema},
          {"generator", "cushrink " CUSHRINK_VERSION},
          {"counts",
           {{"failures", failures},
            {"bugs", bugs.size()},
            {"new", bugs.size() - known},
            {"known", known},
            {"fixed", fixed.size()},
            {"not_seen", notSeen.size()},
            {"not_told_apart", untold},
            {"reduced", reduced}}},
          {"bugs", bugs},
          {"fixed", fixed},
          {"not_seen", notSeen},
          {"problems", part.problems},
          {"anonymous", part.isAnonymous()},
          {"shard_runs", part.runs}};
}

Json readSummary(const fs::path &place) {
  const fs::path file = isFolder(place) ? place / "summary.json" : place;
  Json summary = readStored(file, summarySchema);
  if (!summary.contains("bugs"))
    throw Error("{} is not the summary.json of a batch", file);
  return summary;
}

void requireOwnSummaries(const OwnedFolder &output) {
  for (const char *name : {"summary.json", "summary.md", "junit.xml", "index.html"})
    output.requireReplaceable(name);
}

void writeSummaries(const Json &summary, const OwnedFolder &output, bool knownFail) {
  output.write("summary.md", summaryAsMarkdown(summary));
  output.write("junit.xml", summaryAsJunit(summary, knownFail));
  output.write("index.html", summaryAsHtml(summary));
  output.write("summary.json", toText(summary));
}

} // namespace cushrink
