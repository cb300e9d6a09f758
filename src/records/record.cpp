#include "cushrink/records/record.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/toolkit/places.h"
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

/// `store` is given the name of each file, relative to the folder of records, and its bytes.
fs::path storeRecord(const Command &command, StringRef toolkitVersion, const Observation &observation,
                     const Snapshot &files, double time,
                     llvm::function_ref<void(const fs::path &, StringRef)> store) {
  Json digests = Json::object();
  for (const auto &[name, bytes] : files) {
    const std::string digest = digestOf(bytes);
    digests[name] = digest;
    store(fs::path("files") / digest, bytes);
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
  std::string name = fileNameFor(
      command,
      formatted("{}\n{}\n{}", llvm::join(command.words(), "\n"), command.folder,
                command.output.empty() ? observation.failure.value_or(Failure()).signature : command.output),
      suffix);
  store(name, toText(record));
  return name;
}

} // namespace

Product Product::of(const Command &command) {
  const Words sources = command.sources();
  const fs::path source = sources.empty() ? "" : sources.front();
  // A compile that stops earlier, at PTX say, is not the same one.
  const std::string mode = isOneOf(command.mode(), {"-c", "-dc", "-dw"}) ? "-o" : command.mode();
  const fs::path output = !command.output.empty() || mode.empty()
                              ? command.output
                              : formatted("{}.{}", source.stem(), mode.substr(1));
  return {(command.folder / source).lexically_normal(),
          output.empty() ? "" : (command.folder / output).lexically_normal()};
}

Product Product::of(const Record &record) {
  // The first release stored no output.
  return {of(record.command).source, record.time == 0 ? "" : of(record.command).output};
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
  const fs::path name = storeRecord(command, toolkitVersion, observation, files, time,
                                    [&](const fs::path &file, StringRef bytes) {
                                      if (isRecordFile(file) || !isFile(folder / file))
                                        writeAtomically(folder / file, bytes);
                                    });
  std::error_code ignored;
  fs::remove(successFileOf(folder, command), ignored);
  return folder / name;
}

fs::path writeRecord(const OwnedFolder &owner, const fs::path &folder, const Command &command,
                     StringRef toolkitVersion, const Observation &observation, const Snapshot &files,
                     double time) {
  fs::path path;
  storeRecord(command, toolkitVersion, observation, files, time, [&](const fs::path &file, StringRef bytes) {
    fs::path name = folder / file;
    const auto isOthers = [&] { return isFile(owner.path() / name) && !owner.owns(name); };
    const auto hasTheseFiles = [&] {
      const std::string stored = readFile(owner.path() / name);
      return llvm::all_of(
          files, [&](const auto &each) { return StringRef(stored).contains(digestOf(each.second)); });
    };
    if (isRecordFile(file) && isOthers() && !hasTheseFiles())
      name = folder / ("again-" + file.string());
    if (isRecordFile(file) ? !isOthers() : !isFile(owner.path() / name))
      owner.write(name, bytes);
    path = owner.path() / name;
  });
  return path;
}

void removeRecords(const OwnedFolder &owner, const fs::path &folder) {
  std::string others;
  for (const fs::path &file : findRecords(owner.path() / folder))
    if (!owner.owns(file.lexically_relative(owner.path())))
      others += tryReadFile(file).value_or("");
  for (const fs::path &file : owner.filesIn(folder))
    if (isRecordFile(file) || !StringRef(others).contains(file.filename().native()))
      owner.remove(file);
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
  // Earlier releases recorded this as it stood.
  if (command.valueOf("-arch") == "native" && record.failure.architecture.starts_with("sm_"))
    command = command.with({"-arch=" + record.failure.architecture});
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
