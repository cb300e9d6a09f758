#pragma once

#include "cushrink/syntax/edit.h"
#include "cushrink/system/files.h"
#include "cushrink/system/json.h"

namespace cushrink {

/// Which line of which file each part of a text came from, kept up through every edit.
class Origins {
public:
  enum class Role : std::uint8_t { Library, UsersHeader, Source };
  struct File {
    std::string name;
    Role role = Role::Library;
  };
  struct Place {
    const File *file = nullptr;
    unsigned line = 0;
  };

  /// Says where the text from `offset` on came from. Offsets must not fall.
  void note(Offset offset, const File &file, unsigned line);
  /// The file is null where nothing is known.
  Place at(Offset offset) const;
  /// Where the last piece of that line begins, or `noOffset`. Files are told apart by their names alone.
  Offset find(const fs::path &file, unsigned line) const;

  const std::vector<File> &files() const { return files_; }
  void rename(llvm::function_ref<std::string(const std::string &)> newName);

  /// The origins of the text that `applyEdits` makes.
  Origins after(const Edits &edits) const;

  friend void to_json(Json &json, const Origins &origins);
  friend void from_json(const Json &json, Origins &origins);

private:
  struct Run {
    Offset offset;
    std::uint32_t file;
    std::uint32_t line;
  };
  std::vector<Run>::const_iterator runAfter(Offset offset) const;
  void copyRuns(Span from, Offset to, std::vector<Run> &runs) const;
  std::vector<File> files_;
  std::vector<Run> runs_;
};

/// A text and where it came from.
struct Source {
  std::string text;
  Origins origins;

  Source after(const Edits &edits) const { return {applyEdits(text, edits), origins.after(edits)}; }
};

/// A file as it stands, less a byte order mark and carriage returns.
Source readSource(const fs::path &file);

} // namespace cushrink
