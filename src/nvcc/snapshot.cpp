#include "cushrink/nvcc/snapshot.h"

#include "cushrink/nvcc/line_markers.h"
#include "cushrink/nvcc/steps.h"
#include "cushrink/process/reaper.h"
#include "cushrink/system/error.h"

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

} // namespace

Snapshot takeSnapshot(const Command &command, const Toolkit &toolkit) {
  const ScratchFolder kept;
  Words files = command.inputs;
  for (const Step &step : planSteps(command, kept.path())) {
    if (step.stage != Stage::Preprocessor)
      continue;
    Invocation preprocessing = invocationOf(step, command.folder, {});
    llvm::append_range(preprocessing.environment, command.environment);
    run(preprocessing);
    llvm::append_range(files, filesIn(tryReadFile(step.outputFile()).value_or("")));
  }
  Snapshot snapshot;
  for (const std::string &name : files)
    if (const fs::path file = command.folder / name;
        !snapshot.contains(file) && isFile(file) && !comesWithCompiler(file, toolkit))
      snapshot[file] = readFile(file);
  return snapshot;
}

Command restoreSnapshot(const Snapshot &snapshot, Command command, const fs::path &root) {
  for (const auto &[name, bytes] : snapshot) {
    writeFile(below(root, name), bytes);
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
  for (Option &option : command.options) {
    if (option.role != Role::Include || isOneOf(option.value, {"/usr/include", "/usr/local/include"}))
      continue;
    option.value = llvm::join(llvm::map_range(llvm::to_vector(llvm::split(option.value, ',')), moved), ",");
    option.words = {option.name, option.value};
  }
  for (std::string &input : command.inputs)
    input = moved(input);
  command.folder = below(root, command.folder);
  // Libraries from the system's folders serve where this machine lacks them.
  for (const char *system : {"/usr/local/include", "/usr/include"}) {
    const bool lacking = llvm::any_of(llvm::make_first_range(snapshot), [&](const std::string &name) {
      return isWithin(name, system) && !isFile(name);
    });
    if (lacking && !command.runsPtxas())
      command = command.with({"-Xcompiler=-idirafter," + below(root, system).string()});
  }
  return command;
}

} // namespace cushrink
