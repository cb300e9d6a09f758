#include "cushrink/capture/record.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/places.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

constexpr int recordSchema = 1;
constexpr StringRef suffix = ".failure.json";
constexpr StringRef successSuffix = ".passed.json";

/// The source's name for the reader, and a digest to tell it from others.
std::string fileNameFor(const Command &command, StringRef identity, StringRef ending) {
  constexpr std::size_t longestStem = 100;
  return formatted("{}-{}{}", fs::path(Product::of(command).source).stem().string().substr(0, longestStem),
                   digestOf(identity), ending);
}

fs::path successFileOf(const fs::path &folder, const Command &command) {
  const Product product = Product::of(command);
  return folder / "passed" / fileNameFor(command, product.source + "\n" + product.output, successSuffix);
}

std::vector<fs::path> filesEndingIn(StringRef ending, const fs::path &folder) {
  std::vector<fs::path> found;
  for (const fs::path &entry : entriesOf(folder)) {
    if (entry.string().ends_with(ending))
      found.push_back(entry);
    else if (entry.filename() != "files" && isFolder(entry) && !fs::is_symlink(entry))
      llvm::append_range(found, filesEndingIn(ending, entry));
  }
  return found;
}

} // namespace

Product Product::of(const Command &command) {
  const Words sources = command.sources();
  return {(command.folder / (sources.empty() ? "" : sources.front())).lexically_normal(),
          command.output.empty() ? "" : (command.folder / command.output).lexically_normal()};
}

std::string Record::contentDigest() const {
  Words parts = command.without(Role::Include).flags();
  llvm::append_range(parts, llvm::make_second_range(files));
  llvm::sort(parts);
  return digestOf(llvm::join(parts, "\n"));
}

bool Record::isCurrent() const {
  return isFolder(command.folder) && !files.empty() && llvm::all_of(files, [](const auto &file) {
           const auto bytes = tryReadFile(file.first);
           return bytes && digestOf(*bytes) == file.second;
         });
}

Command withCompilersVariables(Command command) {
  const Command given = command;
  command.environment.clear();
  // By GCC's manual, nvcc's, and the nvcc.profile of a toolkit.
  for (const char *name :
       {"PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
        "NVCC_CCBIN", "INCLUDES", "SYSTEM_INCLUDES", "CUDAFE_FLAGS", "PTXAS_FLAGS", "NVVMIR_LIBRARY_DIR"})
    if (const std::string value = given.variable(name); !value.empty())
      command.setVariable(name, value);
  return command;
}

fs::path writeRecord(const fs::path &folder, const Command &command, StringRef toolkitVersion,
                     const Observation &observation, const Snapshot &files, double time) {
  Json digests = Json::object();
  for (const auto &[name, bytes] : files) {
    const std::string digest = digestOf(bytes);
    digests[name] = digest;
    if (!isFile(folder / "files" / digest))
      writeAtomically(folder / "files" / digest, bytes);
  }
  const Json record = {{"schema", recordSchema},
                       {"command", command},
                       {"toolkit", {{"version", toolkitVersion}}},
                       {"failure", observation.failure.value_or(Failure())},
                       {"output", printable(StringRef(observation.output).take_back(mostQuotedOutput))},
                       {"seconds", observation.seconds},
                       {"time", time},
                       {"files", digests}};
  // The same compile failing again replaces its record.
  const fs::path path =
      folder /
      fileNameFor(command,
                  formatted("{}\n{}\n{}", llvm::join(command.words(), "\n"), command.folder,
                            command.output.empty() ? observation.failure.value_or(Failure()).signature
                                                   : command.output),
                  suffix);
  writeAtomically(path, toText(record));
  std::error_code ignored;
  fs::remove(successFileOf(folder, command), ignored);
  return path;
}

void announce(const Failure &failure, const fs::path &record) {
  log::info("cushrink: {}{}", failure.phrase(),
            StringRef(record.native()).contains(scratchPrefix) ? "" : "; recorded as " + record.string());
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
            stored.at("files"),
            stored.value("time", 0.0)};
  } catch (const Json::exception &failure) {
    throw Error("{} is not a whole record: {}", path, StringRef(failure.what()).split("] ").second);
  }
}

std::vector<fs::path> findRecords(const fs::path &folder) { return filesEndingIn(suffix, folder); }

Snapshot filesOf(const Record &record) {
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
  return snapshot;
}

Command commandHere(const Record &record) {
  // The host compiler of another machine may be elsewhere here.
  Command command = record.command.without([](const Option &option) {
    return option.name == "-ccbin" && option.value.starts_with("/") && !fs::exists(option.value);
  });
  // PATH matters only where it leads to another host compiler than ours does.
  const auto hostIn = [](StringRef path) {
    for (const fs::path &folder : foldersIn(path))
      if (isFile(folder / "gcc"))
        return resolved(folder / "gcc");
    return fs::path();
  };
  if (const fs::path host = hostIn(command.variable("PATH"));
      host.empty() || host == hostIn(environmentValue("PATH")))
    llvm::erase_if(command.environment, [](StringRef setting) { return setting.starts_with("PATH="); });
  return command;
}

Toolkit toolkitOf(const Record &record) {
  const Compiler &compiler = *record.command.compiler;
  if (isFile(record.command.program))
    if (Toolkit same = identifyToolkit(compiler, record.command.program);
        same.version == record.toolkitVersion)
      return same;
  for (const Toolkit &toolkit : findToolkits(compiler))
    if (toolkit.version == record.toolkitVersion)
      return toolkit;
  return chooseToolkit(compiler, Toolkit{{}, record.toolkitVersion}.release());
}

void noteSuccess(const fs::path &folder, const Command &command) {
  writeAtomically(successFileOf(folder, command),
                  toText({{"schema", recordSchema}, {"command", command}, {"time", secondsSince1970()}}));
}

std::vector<Success> findSuccesses(const fs::path &folder) {
  std::vector<Success> found;
  for (const fs::path &file : filesEndingIn(successSuffix, folder)) {
    const Json stored = readStored(file, recordSchema);
    found.push_back({stored.at("command"), stored.at("time")});
  }
  return found;
}

} // namespace cushrink
