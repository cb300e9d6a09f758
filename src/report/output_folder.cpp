#include "cushrink/report/output_folder.h"

#include "cushrink/reduce/link_units.h"
#include "cushrink/report/archive.h"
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
  if (name.consume_front("repro"))
    return isOneOf(name.ltrim("0123456789"), {".cu", ".ptx", ".sh"});
  return isOneOf(name,
                 {"report.md", "report.json", "passing.cu", "passing.ptx", "workaround.patch", archiveName});
}

Json stateOf(const Report &report, const Source *source) {
  Json state = {{"schema", stateSchema}};
  if (source != nullptr && source->text.size() <= mostSavedBytes && !report.anonymous)
    state["progress"] = {
        {"signature", report.failure().signature}, {"text", source->text}, {"origins", source->origins}};
  return state;
}

} // namespace

OutputFolder::OutputFolder(fs::path path, const Command &command) : path_(std::move(path)) {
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
    if (!isOutputName(name))
      continue;
    if (llvm::any_of(command.inputs, [&](const std::string &input) {
          return resolved(command.folder / input) == resolved(fs::absolute(entry));
        }))
      throw Error("the input {} would be overwritten; choose another folder with -o", entry);
    if (!llvm::is_contained(own, name))
      throw Error("{} was not written by cushrink and would be overwritten; move it, or choose another "
                  "folder with -o",
                  entry);
  }
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (created_ && entriesOf(path_).empty())
    fs::remove(path_, ignored);
}

bool OutputFolder::holdsRepro() const { return isFile(path_ / "repro.sh"); }

std::optional<Source> OutputFolder::savedProgress(const Failure &failure) const {
  const Json state = isFile(path_ / stateName) ? readStored(path_ / stateName, stateSchema) : Json::object();
  if (!state.contains("progress"))
    return std::nullopt;
  const Json &progress = state["progress"];
  if (progress.at("signature") != failure.signature)
    throw Error("{} holds the reduction of another failure, {}; leave out --resume to replace it", path_,
                progress.at("signature").get<std::string>());
  return Source{progress.at("text"), progress.at("origins")};
}

void OutputFolder::replaceFiles(const Files &files, const Json &state) {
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

void OutputFolder::saveProgress(const Report &report, const Source &source, const Command &command) {
  Files files = filesOf(source.text, command);
  files.emplace_back("repro.sh", toScript(report, command));
  replaceFiles(files, stateOf(report, &source));
}

void OutputFolder::save(const Report &report, bool archive) {
  Files files;
  if (report.reduction) {
    const Repro &repro = report.reduction->repro;
    files = filesOf(repro.text, repro.command);
    files.emplace_back("repro.sh", toScript(report, repro.command));
    if (report.ptx)
      files.emplace_back("repro.ptx", report.ptx->text);
    if (!report.explanation.passingVariant.empty())
      files.emplace_back(repro.command.readsPtx() ? "passing.ptx" : "passing.cu",
                         report.explanation.passingVariant);
  }
  for (const Workaround &workaround : report.explanation.workarounds)
    if (!workaround.patch.empty())
      files.emplace_back("workaround.patch", workaround.patch);
  if (report.original.failure)
    files.emplace_back("report.md", toMarkdown(report));
  files.emplace_back("report.json", toText(toJson(report)));
  if (archive)
    files.emplace(files.end() - 1, archiveName, packArchive("cushrink-report", files));
  replaceFiles(files, stateOf(report, report.reduction ? &report.reduction->source : nullptr));
}

} // namespace cushrink
