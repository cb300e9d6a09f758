#include "cushrink/batch/record.h"

#include "cushrink/system/error.h"

namespace cushrink {
namespace {

constexpr int recordSchema = 1;
constexpr StringRef suffix = ".failure.json";

} // namespace

std::string Record::sourceFile() const {
  const Words sources = command.sources();
  return (command.folder / (sources.empty() ? "" : sources.front())).lexically_normal();
}

std::string Record::contentDigest() const {
  Words parts = command.without(Role::Include).flags();
  llvm::append_range(parts, llvm::make_second_range(files));
  llvm::sort(parts);
  return digestOf(llvm::join(parts, "\n"));
}

fs::path writeRecord(const fs::path &folder, const Task &task, const Observation &observation) {
  Json files = Json::object();
  for (const auto &[name, bytes] : takeSnapshot(task.command, task.toolkit)) {
    const std::string digest = digestOf(bytes);
    files[name] = digest;
    if (!isFile(folder / "files" / digest))
      writeAtomically(folder / "files" / digest, bytes);
  }
  const Json record = {{"schema", recordSchema},
                       {"command", task.command},
                       {"toolkit", {{"version", task.toolkit.version}}},
                       {"failure", observation.failure.value_or(Failure())},
                       {"output", printable(StringRef(observation.output).take_back(8000))},
                       {"seconds", observation.seconds},
                       {"files", files}};
  // The same compile failing again replaces its record.
  const std::string stem = fs::path(task.command.inputs.front()).stem();
  const fs::path path =
      folder / formatted("{}-{}{}", stem.substr(0, 100), digestOf(toText(record["command"])), suffix);
  writeAtomically(path, toText(record));
  return path;
}

bool isRecordFile(const fs::path &path) { return path.string().ends_with(suffix); }

Record readRecord(const fs::path &path) {
  const Json stored = readStored(path, recordSchema);
  try {
    return {path,
            stored.at("command"),
            stored.at("toolkit").at("version"),
            stored.at("failure"),
            stored.at("seconds"),
            stored.at("files")};
  } catch (const Json::exception &failure) {
    throw Error("{} is not a whole record: {}", path, StringRef(failure.what()).split("] ").second);
  }
}

std::vector<fs::path> findRecords(const fs::path &folder) {
  std::vector<fs::path> found;
  for (const fs::path &entry : entriesOf(folder)) {
    if (isRecordFile(entry))
      found.push_back(entry);
    else if (entry.filename() != "files" && isFolder(entry) && !fs::is_symlink(entry))
      llvm::append_range(found, findRecords(entry));
  }
  return found;
}

Command restoreRecord(const Record &record, const fs::path &root) {
  Snapshot snapshot;
  for (const auto &[name, digest] : record.files) {
    const auto bytes = llvm::all_of(digest, llvm::isHexDigit)
                           ? tryReadFile(record.path.parent_path() / "files" / digest)
                           : std::nullopt;
    if (!bytes || digestOf(*bytes) != digest)
      throw Error("the recorded copy of {} is missing or damaged; the folder `files` must travel with {}",
                  name, record.path);
    snapshot[name] = *bytes;
  }
  Command command = restoreSnapshot(snapshot, record.command, root);
  // The host compiler of another machine may be elsewhere here.
  return command.without([](const Option &option) {
    return option.name == "-ccbin" && option.value.starts_with("/") && !fs::exists(option.value);
  });
}

Toolkit toolkitOf(const Record &record) {
  if (findProgram(record.command.program))
    if (Toolkit same = identifyToolkit(record.command.program); same.version == record.toolkitVersion)
      return same;
  for (const Toolkit &toolkit : findToolkits())
    if (toolkit.version == record.toolkitVersion)
      return toolkit;
  return chooseToolkit(Toolkit{{}, record.toolkitVersion}.release());
}

} // namespace cushrink
