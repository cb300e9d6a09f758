#include "cushrink/report/output_folder.h"

#include "cushrink/report/archive.h"
#include "cushrink/report/cmake.h"
#include "cushrink/report/next_steps.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

/// Holds the progress for --resume.
constexpr const char *stateName = ".cushrink-state.json";
constexpr int stateSchema = 1;
constexpr const char *archiveName = "cushrink-report.tar.gz";

/// A larger text is not saved for --resume: the first slice takes little longer than writing it would.
constexpr std::size_t mostSavedBytes = 2'000'000;

bool isOutputName(StringRef name) {
  if (!name.consume_front("repro") && !name.consume_front("passing"))
    return isOneOf(name, {"report.md", "report.json", "workaround.patch", "workaround.cmake", "launch.txt",
                          "next-steps.md", archiveName});
  const StringRef suffix = name.ltrim("0123456789");
  return suffix.starts_with("_input") ||
         isOneOf(suffix, {".sh", "_ptx.sh", "_python.sh", ".bat", "_driver.c"}) ||
         languageWithSuffix(suffix)->traits.suffix == suffix;
}

Json stateOf(const std::optional<OutputFolder::Progress> &progress) {
  Json state = {{"schema", stateSchema}};
  if (progress && progress->source.text.size() <= mostSavedBytes)
    state["progress"] = {{"signature", progress->signature},
                         {"input", progress->inputDigest},
                         {"text", progress->source.text},
                         {"origins", progress->source.origins}};
  return state;
}

} // namespace

OwnedFolder filesOfReduction(const fs::path &folder) {
  // Before there was a ledger, the state listed the files, apart from the records of a build's failures.
  return OwnedFolder(folder, [](const fs::path &place) -> std::vector<fs::path> {
    if (!isFile(place / stateName))
      return {};
    const Words listed = readStored(place / stateName, stateSchema).value("files", Words());
    std::vector<fs::path> files(listed.begin(), listed.end());
    files.emplace_back(stateName);
    if (llvm::is_contained(listed, "report.json") && isFile(place / "report.json") &&
        !isFolder(place / "failures/passed") &&
        readJson(place / "report.json").value("/found_in/other_failures"_json_pointer, 0) > 0)
      for (const fs::path &file : filesBelow(place, "failures"))
        if ((isRecordFile(file) || file.parent_path() == "failures/files") &&
            fs::last_write_time(place / file) <= fs::last_write_time(place / stateName))
          files.push_back(file);
    return files;
  });
}

OutputFolder::OutputFolder(const fs::path &path)
    : created_(!isFolder(path)), lock_(lockFolder(path)), files_(filesOfReduction(path)) {
  for (const fs::path &entry : entriesOf(path)) {
    if (std::error_code ignored; isUnfinishedWrite(entry))
      fs::remove(entry, ignored);
    if (isOutputName(entry.filename().string()))
      files_.requireReplaceable(entry.filename());
  }
}

void OutputFolder::requireApartFrom(const Command &command) const {
  for (const std::string &input : command.inputs)
    if (const fs::path file = resolved(command.folder / input);
        isOutputName(file.filename().string()) && file.parent_path() == resolved(fs::absolute(path())))
      throw Error("the input {} would be overwritten; choose another folder with -o", input);
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (created_ && entriesOf(path()).empty())
    fs::remove(path(), ignored);
}

bool OutputFolder::holdsRepro() const { return isFile(path() / "repro.sh"); }

Words OutputFolder::otherEntries() const {
  Words names;
  for (const fs::path &entry : entriesOf(path()))
    if (const std::string name = entry.filename();
        !isOutputName(name) && !isOneOf(name, {stateName, OwnedFolder::ledgerName}))
      names.push_back(name);
  return names;
}

std::optional<OutputFolder::Progress> OutputFolder::savedProgress() const {
  const Json state =
      isFile(path() / stateName) ? readStored(path() / stateName, stateSchema) : Json::object();
  if (!state.contains("progress"))
    return std::nullopt;
  const Json &progress = state["progress"];
  return Progress{
      progress.at("signature"), progress.value("input", ""), {progress.at("text"), progress.at("origins")}};
}

void OutputFolder::replaceFiles(const NamedTexts &files, const std::optional<Progress> &progress) {
  const auto isWritten = [&](StringRef name) {
    return llvm::is_contained(llvm::make_first_range(files), name);
  };
  // Its name is enough to make it ours.
  files_.reserve(stateName);
  writeAtomically(path() / stateName, stateOf(progress).dump(-1, ' ', false, Json::error_handler_t::replace));
  // A script from an earlier run must not be left beside this run's repro.
  if (!isWritten("report.json") && isFile(path() / "report.json"))
    files_.remove("repro.sh");
  for (const fs::path &entry : entriesOf(path()))
    if (const std::string name = entry.filename(); isOutputName(name) && !isWritten(name))
      files_.remove(name);
  for (const auto &[name, bytes] : files)
    if (fs::path(name).extension() != ".sh" || tryReadFile(path() / name) != bytes)
      files_.write(name, bytes, /*executable=*/fs::path(name).extension() == ".sh");
}

void OutputFolder::saveProgress(const Progress &progress, const Command &command,
                                const NamedTexts &scriptFiles) {
  NamedTexts files = filesOf(progress.source.text, command.inputs);
  llvm::append_range(files, scriptFiles);
  replaceFiles(files, progress);
}

void OutputFolder::save(const Report &report, const WordFilter &filter,
                        const std::optional<Progress> &progress, bool archive) {
  NamedTexts files;
  if (report.reduction) {
    const Repro &repro = report.reduction->repro;
    files = filesOf(repro.text, repro.command.inputs);
    llvm::append_range(files, report.scriptFiles);
    llvm::append_range(files, report.attachments);
    if (const auto &step = report.stepReduction)
      files.emplace_back(step->repro.command.inputs.front(), step->repro.text);
    if (!report.explanation.passingVariant.empty())
      files.emplace_back("passing" + repro.language->traits.suffix.str(), report.explanation.passingVariant);
  }
  if (report.original.failure)
    files.emplace_back("report.md", toMarkdown(report));
  // What follows is for the user alone.
  const auto forMakers = std::ssize(files);
  for (const Workaround &workaround : report.explanation.workarounds)
    if (!workaround.patch.empty())
      files.emplace_back("workaround.patch", workaround.patch);
  if (const std::string cmake = workaroundCMake(report); !cmake.empty())
    files.emplace_back("workaround.cmake", cmake);
  if (report.original.failure)
    files.emplace_back("next-steps.md", toNextSteps(report));
  for (std::string &text : llvm::make_second_range(files))
    text = filter(text);
  if (archive)
    files.emplace_back(archiveName,
                       packArchive("cushrink-report", {files.begin(), files.begin() + forMakers}));
  files.emplace_back("report.json", toText(filter.pass(toJson(report))));
  replaceFiles(files, report.anonymous ? std::nullopt : progress);
}

} // namespace cushrink
