#include "cushrink/compiler/sources/advice.h"

#include "cushrink/language/cuda/line_markers.h"
#include "cushrink/system/encoding.h"
#include "cushrink/system/error.h"

#include <set>

namespace cushrink {
namespace {

/// "12.4", from the CUDART_VERSION of the headers in a folder; empty if they are not CUDA's.
std::string releaseOfHeaders(const fs::path &folder) {
  const std::string header = tryReadFile(folder / "cuda_runtime_api.h").value_or("");
  unsigned version = 0;
  if (StringRef(header).split("#define CUDART_VERSION").second.ltrim().consumeInteger(10, version))
    return "";
  return formatted("{}.{}", version / 1000, version % 1000 / 10);
}

void addForeignHeaders(const Command &command, const Toolkit &toolkit, const Compile &compile,
                       Words &advice) {
  const auto first =
      llvm::find_if(compile.steps, [](const Step &step) { return step.stage == Stage::Preprocessor; });
  if (first == compile.steps.end())
    return;
  std::set<fs::path> folders;
  // A mix of headers can stop the preprocessor, and then there is no output to read them from.
  const auto preprocessed = tryReadFile(first->outputFile());
  for (const std::string &file : filesIn(preprocessed.value_or("")))
    folders.insert(resolved(command.folder / file).parent_path());
  for (const Option &option : command.options)
    if (!preprocessed && option.role == Role::Include)
      folders.insert(resolved(command.folder / option.value));
  for (const fs::path &folder : folders)
    if (const std::string release = releaseOfHeaders(folder);
        !release.empty() && release != toolkit.release())
      advice.push_back(
          formatted("the command picks up headers of CUDA {} from {}, but nvcc is from another toolkit, {}; "
                    "mixed headers are a classic cause of crashes, so check -I, -isystem and CPATH",
                    release, folder, toolkit.version));
}

void addPasteDamage(const std::string &name, StringRef source, Words &advice) {
  unsigned number = 0;
  for (const StringRef whole : linesOf(source)) {
    ++number;
    const StringRef line = whole.split("//").first.split("/*").first.trim();
    if (line.starts_with("*"))
      continue;
    const StringRef unquoted = line.split('"').first;
    if (containsAny(unquoted, {"\u201c", "\u201d", "\u2018", "\u2019", "\u2013", "\u00a0"})) {
      advice.push_back(formatted("{}:{} has a smart quote, dash or space, as left by a web page; retype it",
                                 name, number));
      return;
    }
    if (startsWithAny(line, {"global void", "_global_ ", "**global**", "**device**", "device void",
                             "device float", "device int", "shared float", "shared int", "host device"})) {
      advice.push_back(formatted(
          "{}:{} has lost the underscores of a keyword such as __global__, as happens in a forum post", name,
          number));
      return;
    }
  }
}

/// The first characters of a source file are ASCII, which UTF-16 pads with NULs.
bool isUtf16(StringRef bytes) {
  return startsWithAny(bytes, {"\xFF\xFE", "\xFE\xFF"}) || bytes.take_front(4).count('\0') == 2;
}

} // namespace

void requireUsableInputs(const Command &command) {
  if (!isFolder(command.folder))
    throw Error("the command's folder {} does not exist", command.folder);
  if (command.inputs.empty())
    throw Error("the command names no input file");
  for (const std::string &source : command.sources()) {
    const fs::path file = command.folder / source;
    if (isFile(file) && fs::file_size(file) > maximumInputBytes)
      throw Error("{} is larger than the limit of {} MB", source, maximumInputBytes >> 20);
    if (isUtf16(readFile(file)))
      throw Error("{} is saved as UTF-16, which nvcc cannot read; save it as UTF-8", source);
  }
}

Words adviceOn(const Command &command, const Toolkit &toolkit, const Compile &compile) {
  Words advice;
  addForeignHeaders(command, toolkit, compile, advice);
  if (compile.observation.result == Result::OrdinaryError)
    for (const std::string &source : command.sources())
      addPasteDamage(source, decodeText(readFile(command.folder / source)), advice);
  return advice;
}

} // namespace cushrink
