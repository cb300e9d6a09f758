#include "cushrink/reduce/flatten.h"

#include "cushrink/nvcc/line_markers.h"
#include "cushrink/syntax/cuda_keywords.h"
#include "cushrink/system/encoding.h"

#include <set>

namespace cushrink {
namespace {

using FileRole = Origins::Role;

bool silencesDiagnostics(StringRef line) {
  return line.starts_with("#pragma") &&
         containsAny(line, {"diagnostic", "diag_", "visibility", "system_header", "warning", "once"});
}

bool isLibraryFile(const fs::path &file, const Toolkit &toolkit) {
  return isWithin(file, toolkit.root() / "targets") || isWithin(file, toolkit.root() / "include") ||
         isWithin(file, "/usr/include");
}

void appendLine(Source &source, StringRef line, const Origins::File &file, unsigned number) {
  source.origins.note(source.text.size(), file, number);
  source.text += line;
  source.text += '\n';
}

class Inliner {
public:
  Inliner(const Command *command, const Toolkit *toolkit) : command_(command), toolkit_(toolkit) {}

  void add(const fs::path &file, FileRole role) {
    open_.insert(file);
    const std::string bytes = readFile(file);
    StringRef text = bytes;
    text.consume_front(utf8ByteOrderMark);
    unsigned number = 0;
    for (const StringRef line : linesOf(text)) {
      ++number;
      if (const auto header = headerNamedIn(line, file)) {
        if (!open_.contains(*header) && !onceOnly_.contains(*header))
          add(*header, FileRole::UsersHeader);
      } else if (role != FileRole::Source && line.trim() == "#pragma once") {
        onceOnly_.insert(file);
      } else {
        appendLine(source, line, {file, role}, number);
      }
    }
    open_.erase(file);
  }

  Source source;

private:
  std::optional<fs::path> headerNamedIn(StringRef line, const fs::path &includer) const {
    line = line.ltrim();
    if (command_ == nullptr || !line.consume_front("#") || !(line = line.ltrim()).consume_front("include"))
      return std::nullopt;
    const bool quoted = line.ltrim().starts_with("\"");
    const std::string name = (quoted ? between(line, "\"", "\"") : between(line, "<", ">")).str();
    std::vector<fs::path> folders(quoted ? 1 : 0, includer.parent_path());
    for (const Option &option : command_->options)
      if (isOneOf(option.name, {"-I", "-isystem"}))
        for (const StringRef folder : llvm::split(option.value, ','))
          folders.push_back(command_->folder / folder.str());
    for (const fs::path &folder : folders)
      if (const fs::path header = resolved(folder / name); isFile(header))
        return isLibraryFile(header, *toolkit_) ? std::nullopt : std::optional(header);
    return std::nullopt;
  }

  const Command *command_;
  const Toolkit *toolkit_;
  std::set<fs::path> open_;
  std::set<fs::path> onceOnly_;
};

} // namespace

Source flatten(StringRef preprocessed, const fs::path &folder, const Toolkit &toolkit, bool lenient,
               const Words &devicePrelude) {
  Source source;
  if (lenient)
    source.text = "# 1 \"repro.cu\" 3\n";
  std::map<std::string, Origins::File> files;
  const Origins::File unknown;
  const Origins::File *file = &unknown;
  unsigned number = 0;
  int depth = 0;
  bool implicit = false;
  std::set<std::string> onlyOnDevice(devicePrelude.begin(), devicePrelude.end());
  // The depth of the header around which a condition is open.
  int guarded = 0;
  for (const StringRef line : linesOf(preprocessed)) {
    const auto marker = parseLineMarker(line);
    if (!marker) {
      if (!implicit && !line.trim().empty() && (lenient || !silencesDiagnostics(line)))
        appendLine(source, line.ltrim(), *file, number);
      ++number;
      continue;
    }
    // What the command line includes is entered from a file called <command-line>, or <built-in> with Clang.
    const bool fromCommandLine = file->name.ends_with(">");
    depth += static_cast<int>(marker->entersFile) - static_cast<int>(marker->leavesFile);
    if (marker->entersFile && fromCommandLine)
      implicit = marker->file.ends_with("/cuda_runtime.h") || marker->file.ends_with("/stdc-predef.h");
    else if (depth == 0)
      implicit = false;
    if (implicit)
      onlyOnDevice.erase(marker->file);
    if (depth < guarded) {
      source.text += "#endif\n";
      guarded = 0;
    } else if (guarded == 0 && marker->entersFile && onlyOnDevice.contains(marker->file)) {
      source.text += "#ifndef __CUDA_ARCH__\n";
      guarded = depth;
    }
    const auto [known, added] = files.try_emplace(marker->file);
    if (added) {
      const fs::path path =
          marker->file.starts_with("<") ? fs::path(marker->file) : resolved(folder / marker->file);
      const FileRole role =
          marker->isSystemHeader || isLibraryFile(path, toolkit) ? FileRole::Library : FileRole::UsersHeader;
      known->second = {path, depth == 0 ? FileRole::Source : role};
    }
    file = &known->second;
    number = marker->line;
  }
  return source.after(restoreKeywords(Tokens(source.text)));
}

std::string withoutDirectives(StringRef preprocessed) {
  std::string text;
  for (const StringRef line : linesOf(preprocessed))
    if (!line.starts_with("#") && !line.trim().empty())
      text += (line.ltrim() + "\n").str();
  return text;
}

Source readSource(const fs::path &file) {
  Inliner inliner(nullptr, nullptr);
  inliner.add(resolved(file), FileRole::Source);
  return inliner.source;
}

Source inlineHeaders(const fs::path &file, const Command &command, const Toolkit &toolkit) {
  Inliner inliner(&command, &toolkit);
  for (const Option &option : command.options)
    if (option.name == "-include" && isFile(command.folder / option.value))
      inliner.add(resolved(command.folder / option.value), FileRole::UsersHeader);
  inliner.add(file.lexically_normal(), FileRole::Source);
  return inliner.source;
}

} // namespace cushrink
