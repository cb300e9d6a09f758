#include "cushrink/language/cuda/flatten.h"

#include "cushrink/language/cuda/keywords.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/language/cuda/line_markers.h"

#include <set>

namespace cushrink {
namespace {

using FileRole = Origins::Role;

bool silencesDiagnostics(StringRef line) {
  return line.starts_with("#pragma") &&
         containsAny(line, {"diagnostic", "diag_", "visibility", "system_header", "warning", "once"});
}

void appendLine(Source &source, StringRef line, const Origins::File &file, unsigned number) {
  source.origins.note(source.text.size(), file, number);
  source.text += line;
  source.text += '\n';
}

bool isIncludedByCompiler(StringRef header) {
  return isOneOf(header.rsplit('/').second,
                 {"cuda_runtime.h", "stdc-predef.h", "__clang_cuda_runtime_wrapper.h"});
}

/// By pip, conda or CMake's FetchContent, whose headers come by a plain `-I`.
bool isOfPackage(const fs::path &header, const fs::path &folder) {
  fs::path above;
  for (const fs::path &name : header.parent_path()) {
    if ((isOneOf(name.native(), {"site-packages", "dist-packages", "_deps"}) ||
         (name == "include" && isFolder(above / "conda-meta"))) &&
        !isWithin(folder, above / name))
      return true;
    above /= name;
  }
  return false;
}

bool isInstalledOnWindows(StringRef header) {
  return isWindowsPath(header) && containsAny(header.lower(), {"program files", "windows kits", "msvc",
                                                               "gpu computing toolkit", "site-packages"});
}

} // namespace

Source flatten(StringRef preprocessed, const Flattening &how) {
  Source source;
  if (how.lenient)
    source.text = "# 1 \"repro.cu\" 3\n";
  std::map<std::string, Origins::File> files;
  const Origins::File unknown;
  const Origins::File *file = &unknown;
  unsigned number = 0;
  int depth = 0;
  bool implicit = false;
  std::set<std::string> onlyOnDevice(how.devicePrelude.begin(), how.devicePrelude.end());
  // The depth of the header around which a condition is open.
  int guarded = 0;
  for (const StringRef line : linesOf(preprocessed)) {
    const auto marker = parseLineMarker(line);
    if (!marker) {
      if (!implicit && !line.trim().empty() && (how.lenient || !silencesDiagnostics(line)))
        appendLine(source, line.ltrim(), *file, number);
      ++number;
      continue;
    }
    // What the command line includes is entered from a file called <command-line>, or <built-in> with Clang.
    const bool fromCommandLine = file->name.ends_with(">");
    depth += static_cast<int>(marker->entersFile) - static_cast<int>(marker->leavesFile);
    if (marker->entersFile && fromCommandLine)
      implicit = !how.keepsPrelude && isIncludedByCompiler(marker->file);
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
      const fs::path path = marker->file.starts_with("<") || isWindowsPath(marker->file)
                                ? fs::path(marker->file)
                                : resolved(how.folder / marker->file);
      const FileRole role =
          marker->isSystemHeader || isInstalledOnWindows(marker->file) || isOfPackage(path, how.folder) ||
                  llvm::any_of(how.libraries,
                               [&](const fs::path &library) { return isWithin(path, library); })
              ? FileRole::Library
              : FileRole::UsersHeader;
      // `#line` does not say when a file is entered, so there the source is the first one named.
      const bool isSource = line.starts_with("#line") ? files.size() == 1 : depth == 0;
      known->second = {path, isSource ? FileRole::Source : role};
    }
    file = &known->second;
    number = marker->line;
  }
  return source.after(restoreKeywords(Tokens(source.text, cudaLexer)));
}

std::string withLineMarkers(const Source &source) {
  std::string text = "# 1 \"input.cu\"\n";
  // A header is entered from the source and left to it again, which tells the two apart.
  std::string includer = "input.cu";
  Origins::Place last;
  for (const StringRef line : linesOf(source.text)) {
    const Origins::Place place = source.origins.at(line.data() - source.text.data());
    if (place.file != nullptr && (place.file != last.file || place.line != last.line + 1)) {
      const std::string name = replaceAll(replaceAll(place.file->name, "\\", "\\\\"), "\"", "\\\"");
      if (last.file != nullptr && last.file->role != FileRole::Source)
        text += formatted("# 1 \"{}\" 2\n", includer);
      includer = place.file->role == FileRole::Source ? name : includer;
      text += formatted("# {} \"{}\"{}\n", place.line, name,
                        place.file->role == FileRole::Source    ? ""
                        : place.file->role == FileRole::Library ? " 1 3"
                                                                : " 1");
    }
    last = place.file != nullptr ? place : last;
    text += line.str() + "\n";
  }
  return last.file != nullptr && last.file->role != FileRole::Source
             ? text + formatted("# 1 \"{}\" 2\n", includer)
             : text;
}

std::string withoutDirectives(StringRef preprocessed) {
  std::string text;
  for (const StringRef line : linesOf(preprocessed))
    if (!line.starts_with("#") && !line.trim().empty())
      text += (line.ltrim() + "\n").str();
  return text;
}

std::string includesOf(StringRef text) {
  std::string includes;
  for (const StringRef line : linesOf(text))
    if (line.ltrim().starts_with("#") && line.ltrim().drop_front().ltrim().starts_with("include"))
      includes += formatted("#if __has_include({0})\n#include {0}\n#endif\n",
                            line.split("include").second.split("//").first.trim());
  return includes;
}

} // namespace cushrink
