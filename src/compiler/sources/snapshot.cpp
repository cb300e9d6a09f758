#include "cushrink/compiler/sources/snapshot.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

/// Where each header that the compiler finds by itself lies: inside the toolkit, or in one of these.
bool comesWithCompiler(const fs::path &file, const Toolkit &toolkit) {
  const fs::path real = resolved(file);
  const fs::path root = toolkit.root();
  // A toolkit's root can be /usr or a conda environment, which hold other libraries too.
  const bool ownsInclude = !isFolder(root / "targets") && root != "/usr";
  return isWithin(real, root / "targets") || (ownsInclude && isWithin(real, root / "include")) ||
         containsAny(real.string(), {"/include/c++/", "/lib/gcc/", "-linux-gnu/c++/", "/lib/clang/"});
}

/// Where an absolute path lies below `root`. A `..` is kept, since it may follow a folder that must exist.
fs::path below(const fs::path &root, const fs::path &path) {
  fs::path inside = root / path.relative_path();
  if (!isWithin(inside.lexically_normal() / ".", root))
    throw Error("the stored path {} leads outside the stored files", path);
  return inside;
}

constexpr std::array includeVariables = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
constexpr std::array systemFolders = {"/usr/local/include", "/usr/include"};

/// Every path that the command's options and variables mention.
std::vector<fs::path> foldersNamedBy(const Command &command) {
  std::vector<fs::path> folders(systemFolders.begin(), systemFolders.end());
  for (const char *variable : includeVariables)
    llvm::append_range(folders, foldersIn(command.variable(variable)));
  static const Regex flag(R"(^-(?:I|isystem|iquote|idirafter)=?)");
  for (const Option &option : command.options)
    for (const std::string &word : splitShell(replaceAll(quoteShell(option.value), ",", "' '") + " " +
                                              replaceAll(option.value, ",", " ")))
      if (const fs::path folder = flag.replaceAll(word, "");
          !folder.empty() && isFolder(command.folder / folder))
        folders.push_back(folder);
  return folders;
}

/// The preprocessor does not name a header that it only asks about.
void addProbedHeaders(const Task &task, Snapshot &snapshot) {
  const std::vector<fs::path> folders = foldersNamedBy(task.command);
  static const Regex probe(R"(__has_include(?:_next)?\s*\(\s*["<]([^">\n]+)[">])");
  for (const auto &[name, bytes] : Snapshot(snapshot)) {
    StringRef rest = bytes;
    for (auto found = probe.search(rest); !found.empty(); found = probe.search(rest)) {
      rest = rest.drop_front(found[0].end() - rest.begin());
      for (const fs::path &folder :
           llvm::concat<const fs::path>(std::array{fs::path(name).parent_path()}, folders))
        if (const fs::path file = task.command.folder / folder / found[1].str();
            isFile(file) && !comesWithCompiler(file, task.toolkit))
          snapshot.try_emplace(file, readFile(file));
    }
  }
}

/// Points each absolute path in the text that leads to a stored file or folder at its copy.
std::string withCopiedPaths(StringRef text, const Regex &path, const fs::path &root) {
  std::string result;
  for (auto found = path.search(text); !found.empty(); found = path.search(text)) {
    const StringRef name = found[1];
    const bool copied = !llvm::is_contained(systemFolders, name) && name != "/" && !name.starts_with("/..") &&
                        fs::exists(root.string() + name.str());
    result += text.take_front(name.begin() - text.begin()).str() + (copied ? root.string() : "") + name.str();
    text = text.drop_front(name.end() - text.begin());
  }
  return result + text.str();
}

} // namespace

Snapshot takeSnapshot(const Task &task) {
  const Command &command = task.command;
  Snapshot snapshot;
  for (const std::string &name :
       llvm::concat<const std::string>(command.inputs, command.compiler->headersOf(command, task.runner)))
    if (const fs::path file = command.folder / name;
        !snapshot.contains(file) && isFile(file) && !comesWithCompiler(file, task.toolkit))
      snapshot[file] = readFile(file);
  addProbedHeaders(task, snapshot);
  return snapshot;
}

Command restoreSnapshot(const Snapshot &snapshot, Command command, const fs::path &root) {
  for (const auto &[name, bytes] : snapshot)
    writeFile(below(root, name), bytes);
  static const Regex inDirective(R"((?:#\s*(?:include|define\s+\w+)|__has_include\s*\()\s*["<](/[^">\n]+))");
  for (const auto &[name, bytes] : snapshot) {
    if (const std::string copied = withCopiedPaths(bytes, inDirective, root); copied != bytes)
      writeFile(below(root, name), copied);
    // GCC takes two files for one, under `#pragma once`, when their bytes and times are equal.
    fs::last_write_time(below(root, name), fs::file_time_type::clock::from_sys(std::chrono::sys_seconds()));
  }
  const auto moved = [&](StringRef name) {
    const fs::path path = name.str();
    const bool stored =
        path.is_absolute() ? fs::exists(below(root, path)) : fs::exists(below(root, command.folder / path));
    if (stored)
      return path.is_absolute() ? below(root, path).string() : name.str();
    // Not a folder of the user's: it may be the toolkit's, and still be there.
    return path.is_absolute() || !fs::exists(command.folder / path) ? name.str()
                                                                    : (command.folder / path).string();
  };
  fs::create_directories(below(root, command.folder));
  static const Regex inOption(R"((?:-I|-isystem|-iquote|-idirafter|-include|=\\?["<])[ ,=]?(/[^ ,\\">]+))");
  const auto movedList = [&](StringRef list, char separator) {
    return llvm::join(llvm::map_range(llvm::to_vector(llvm::split(list, separator)), moved),
                      StringRef(&separator, 1));
  };
  for (Option &option : command.options) {
    if (option.role == Role::Include && !llvm::is_contained(systemFolders, option.value))
      option = command.compiler->withValue(option, movedList(option.value, ','));
    else if (const std::string value = withCopiedPaths(option.value, inOption, root); value != option.value)
      option = command.compiler->withValue(option, value);
  }
  for (const char *variable : includeVariables)
    if (const std::string list = command.variable(variable); !list.empty())
      command.setVariable(variable, movedList(list, ':'));
  for (std::string &input : command.inputs)
    input = moved(input);
  command.folder = below(root, command.folder);
  // Libraries from the system's folders serve where this machine lacks them.
  for (const char *system : systemFolders) {
    const bool lacking = llvm::any_of(llvm::make_first_range(snapshot), [&](const std::string &name) {
      return isWithin(name, system) && !isFile(name);
    });
    if (const StringRef flag = command.compiler->description.lastHeadersFlag; lacking && !flag.empty())
      command = command.with({flag.str() + below(root, system).string()});
  }
  return command;
}

} // namespace cushrink
