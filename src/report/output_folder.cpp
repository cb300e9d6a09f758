#include "cushrink/report/output_folder.h"

#include "cushrink/language/cuda/link_units.h"
#include "cushrink/report/archive.h"
#include "cushrink/report/cmake.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

/// Lists the files that are cushrink's, and holds the progress for --resume.
constexpr const char *stateName = ".cushrink-state.json";
constexpr int stateSchema = 1;
constexpr const char *archiveName = "cushrink-report.tar.gz";

/// A larger text is not saved for --resume: the first slice takes little longer than writing it would.
constexpr std::size_t mostSavedBytes = 2'000'000;

bool isOutputName(StringRef name) {
  if (!name.consume_front("repro") && !name.consume_front("passing"))
    return isOneOf(name, {"report.md", "report.json", "workaround.patch", "workaround.cmake", archiveName});
  const StringRef suffix = name.ltrim("0123456789");
  return suffix.starts_with("_input") || isOneOf(suffix, {".sh", ".bat", "_driver.c"}) ||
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

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)) {
  std::error_code failure;
  created_ = fs::create_directories(path_, failure);
  if (failure || !isFolder(path_))
    throw Error("cannot make the output folder {}: {}; choose another with -o", path_,
                failure ? failure.message() : "it is a file");
  lock_ = tryLock(path_);
  if (!lock_)
    throw Error("another cushrink is writing to {}; wait for it, or choose another folder with -o", path_);
  const Words own = isFile(path_ / stateName)
                        ? readStored(path_ / stateName, stateSchema).value("files", Words())
                        : Words();
  for (const fs::path &entry : entriesOf(path_)) {
    const std::string name = entry.filename();
    if (isUnfinishedWrite(entry))
      fs::remove(entry, failure);
    if (isOutputName(name) && !llvm::is_contained(own, name))
      throw Error("{} was not written by cushrink and would be overwritten; move it, or choose another "
                  "folder with -o",
                  entry);
  }
}

void OutputFolder::requireApartFrom(const Command &command) const {
  for (const std::string &input : command.inputs)
    if (const fs::path file = resolved(command.folder / input);
        isOutputName(file.filename().string()) && file.parent_path() == resolved(fs::absolute(path_)))
      throw Error("the input {} would be overwritten; choose another folder with -o", input);
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (created_ && entriesOf(path_).empty())
    fs::remove(path_, ignored);
}

bool OutputFolder::holdsRepro() const { return isFile(path_ / "repro.sh"); }

std::optional<OutputFolder::Progress> OutputFolder::savedProgress() const {
  const Json state = isFile(path_ / stateName) ? readStored(path_ / stateName, stateSchema) : Json::object();
  if (!state.contains("progress"))
    return std::nullopt;
  const Json &progress = state["progress"];
  return Progress{
      progress.at("signature"), progress.value("input", ""), {progress.at("text"), progress.at("origins")}};
}

void OutputFolder::replaceFiles(const NamedTexts &files, const Json &state) {
  // The state claims each file before it exists and until it is gone, so that a kill cannot leave a stray
  // one.
  Words stale;
  for (const fs::path &entry : entriesOf(path_))
    if (const std::string name = entry.filename();
        isOutputName(name) && !llvm::is_contained(llvm::make_first_range(files), name))
      stale.push_back(name);
  Json claiming = state;
  claiming["files"] = stale;
  for (const std::string &name : llvm::make_first_range(files))
    claiming["files"].push_back(name);
  writeAtomically(path_ / stateName, claiming.dump(-1, ' ', false, Json::error_handler_t::replace));
  // A script from an earlier run must not be left beside this run's repro.
  const auto script = llvm::find_if(files, [](const auto &file) { return file.first == "repro.sh"; });
  if (script != files.end() && llvm::is_contained(stale, "report.json"))
    stale.emplace_back("repro.sh");
  for (const std::string &name : stale)
    fs::remove(path_ / name);
  for (const auto &[name, bytes] : files)
    if (fs::path(name).extension() != ".sh" || tryReadFile(path_ / name) != bytes)
      writeAtomically(path_ / name, bytes, /*executable=*/fs::path(name).extension() == ".sh");
}

void OutputFolder::saveProgress(const Report &report, const Progress &progress, const Command &command) {
  NamedTexts files = filesOf(progress.source.text, command.inputs);
  llvm::append_range(files, scriptFilesOf(report, command));
  replaceFiles(files, stateOf(progress));
}

void OutputFolder::save(const Report &report, const Gate &gate, const std::optional<Progress> &progress,
                        bool archive) {
  NamedTexts files;
  if (report.reduction) {
    const Repro &repro = report.reduction->repro;
    files = filesOf(repro.text, repro.command.inputs);
    llvm::append_range(files, scriptFilesOf(report, repro.command));
    llvm::append_range(files, report.attachments);
    if (const auto &step = report.stepReduction)
      files.emplace_back(step->repro.command.inputs.front(), step->repro.text);
    if (!report.explanation.passingVariant.empty())
      files.emplace_back("passing" + repro.language->traits.suffix.str(), report.explanation.passingVariant);
  }
  for (const Workaround &workaround : report.explanation.workarounds)
    if (!workaround.patch.empty())
      files.emplace_back("workaround.patch", workaround.patch);
  if (const std::string cmake = workaroundCMake(report); !cmake.empty())
    files.emplace_back("workaround.cmake", cmake);
  if (report.original.failure)
    files.emplace_back("report.md", toMarkdown(report));
  for (std::string &text : llvm::make_second_range(files))
    text = gate(text);
  files.emplace_back("report.json", toText(gate.pass(toJson(report))));
  if (archive)
    files.emplace(files.end() - 1, archiveName, packArchive("cushrink-report", files));
  replaceFiles(files, stateOf(report.anonymous ? std::nullopt : progress));
}

} // namespace cushrink
