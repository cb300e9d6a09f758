#include "cushrink/compiler/sources/header_search.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/flatten.h"

namespace cushrink {

Source withUsersHeaders(const fs::path &file, const Task &task, const Words &macros) {
  const Command &command = task.command;
  HeaderSearch search{.macros = macros};
  std::vector<fs::path> folders;
  for (const Option &option : command.options) {
    if (option.role == Role::Macro && option.name == "-D")
      search.macros.push_back(option.value);
    else if (option.name == "-include" && isFile(command.folder / option.value))
      search.included.push_back(command.folder / option.value);
    else if (option.role == Role::Include)
      llvm::append_range(folders, foldersIn(replaceAll(option.value, ",", ":")));
  }
  llvm::append_range(folders, foldersIn(command.variable("CPATH")));
  for (const fs::path &folder : folders)
    if (const fs::path real = resolved(command.folder / folder); llvm::none_of(
            task.toolkit.libraries(), [&](const fs::path &library) { return isWithin(real, library); }))
      search.folders.push_back(real);
  return inlineHeaders((command.folder / file).lexically_normal(), search);
}

SharedLanguage languageFor(StringRef text, Command command, const Runner &runner) {
  if (SharedLanguage other = command.compiler->languageOf(command); other != languages().front())
    return other;
  command.inputs.resize(1);
  return cudaAfter(command.compiler->preprocess(command, includesOf(text), runner), command.valueOf("-std"),
                   runner);
}

} // namespace cushrink
