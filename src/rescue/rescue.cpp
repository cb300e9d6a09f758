#include "cushrink/rescue/rescue.h"

#include "cushrink/capture/library_calls.h"
#include "cushrink/capture/observer.h"
#include "cushrink/capture/protocol.h"
#include "cushrink/compiler/compiler.h"
#include "cushrink/process/foreground.h"
#include "cushrink/records/record.h"

namespace cushrink {
namespace {

using Cost = StepRemedy::Cost;
constexpr int rememberedSchema = 1;
constexpr std::array<StringRef, 4> costNames = {"none", "other-release", "lower-optimisation",
                                                "no-optimisation"};

fs::path folderOfRemedies() {
  const std::string cache = environmentValue("XDG_CACHE_HOME");
  return (cache.empty() ? fs::path(environmentValue("HOME")) / ".cache" : fs::path(cache)) /
         "cushrink/remedies";
}

std::string costOf(const Rescue &rescue) {
  switch (rescue.cost) {
  case Cost::Nothing:
    return "Optimisation is as it was.";
  case Cost::OtherRelease:
    return "Optimisation is as it was, by another release.";
  case Cost::LowersOptimisation:
    return "That code is less optimised, and may be slower.";
  default:
    return "WARNING: THAT CODE IS NOT OPTIMISED, and its kernels may run many times slower.";
  }
}

} // namespace

Remembered::Remembered(const fs::path &folder, const Failure &failure, const Toolkit &toolkit)
    : file_(folder / (digestOf(toolkit.version + failure.signature) + ".json")) {}

std::string Remembered::change() const {
  const Json stored = Json::parse(tryReadFile(file_).value_or("{}"), nullptr, /*allow_exceptions=*/false);
  return stored.is_object() && stored.value("schema", 0) == rememberedSchema ? stored.value("change", "")
                                                                             : "";
}

void Remembered::keep(const std::string &change) const {
  try {
    fs::create_directories(file_.parent_path());
    writeAtomically(file_, toText({{"schema", rememberedSchema}, {"change", change}}));
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the next file then takes the long way.
  }
}

void to_json(Json &json, const Rescue &rescue) {
  json = {{"file", rescue.file},
          {"architecture", rescue.architecture.empty() ? Json() : Json(rescue.architecture)},
          {"change", rescue.change},
          {"cost", costNames.at(static_cast<std::size_t>(rescue.cost))},
          {"failure", rescue.failure}};
}

void from_json(const Json &json, Rescue &rescue) {
  rescue = {json.at("file"), json.at("failure"), json.at("change"),
            static_cast<Cost>(llvm::find(costNames, json.at("cost").get<std::string>()) - costNames.begin()),
            json.at("architecture").is_null() ? "" : json.at("architecture")};
}

RescuedBuild rescueBuild(const Words &words, const Conditions &conditions, const fs::path &records) {
  if (!findProgram(words.front()))
    throw Error("cannot run {}: there is no such program, or it is not executable", words.front());
  const ScratchFolder scratch;
  const Recording recording{.records = records.empty() ? scratch.path() : fs::absolute(records),
                            .conditions = conditions,
                            .remedies = folderOfRemedies()};
  const std::vector<fs::path> earlier = findRecords(recording.records);
  const Session session(recording);
  RescuedBuild build{inForeground([&] { return session.start(words); })};
  if (build.status < 0)
    throw Error("cannot start a process: {}", std::generic_category().message(errno));
  setenv(watching::sessionVariable, "", 1);
  if (!wasInterrupted(shellStatusOf(build.status)))
    CallWatch(session, recording).examineUnfinished(Runner(2));
  for (const std::string &note : session.notes(Note::Rescue))
    build.rescues.push_back(Json::parse(note).get<Rescue>());
  // A compiler that is a library runs inside its client, where nothing can stand in for it.
  for (const fs::path &file : findRecords(recording.records))
    if (const Record record = readRecord(file);
        !llvm::is_contained(earlier, file) && record.command.compiler->isLibrary())
      build.rescues.push_back({record.command.inputs.front(), record.failure});
  for (Rescue &rescue : build.rescues)
    if (isWithin(rescue.file, fs::current_path()))
      rescue.file = fs::path(rescue.file).lexically_relative(fs::current_path());
  llvm::stable_sort(build.rescues, [](const Rescue &a, const Rescue &b) {
    return std::tie(a.file, a.architecture) < std::tie(b.file, b.architecture);
  });
  return build;
}

Json RescuedBuild::toJson() const {
  Json json = {{"schema", 1},
               {"status", shellStatusOf(status)},
               {"rescued", Json::array()},
               {"not_rescued", Json::array()}};
  for (const Rescue &rescue : rescues)
    json[rescue.change.empty() ? "not_rescued" : "rescued"].push_back(rescue);
  return json;
}

std::string RescuedBuild::summary() const {
  std::string text;
  for (const Rescue &rescue : rescues)
    text += formatted(
        "  {}{}: {}. {}\n", rescue.file,
        rescue.architecture.empty() ? "" : ", for " + rescue.architecture + " only", rescue.failure.phrase(),
        rescue.change.empty() ? "Nothing that was tried gets past it."
                              : formatted("Got past it by: {}. {}", rescue.change, costOf(rescue)));
  const auto failed = static_cast<std::size_t>(
      llvm::count_if(rescues, [](const Rescue &each) { return each.change.empty(); }));
  return rescues.empty()
             ? "cushrink: no compiler failed, and nothing was changed.\n"
             : printable(formatted(
                   "cushrink: got past {} of {}, and changed none of your files.\n{}"
                   "`cushrink reduce` makes a bug report, and finds a change to keep in your build.\n",
                   rescues.size() - failed, counted(rescues.size(), "compiler failure"), text));
}

} // namespace cushrink
