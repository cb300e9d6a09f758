#include "cushrink/input/preprocessed/import.h"

#include "cushrink/compiler/nvcc/foreign.h"
#include "cushrink/compiler/run/evidence.h"
#include "cushrink/compiler/sources/advice.h"
#include "cushrink/input/windows/msvc.h"
#include "cushrink/language/cuda/flatten.h"
#include "cushrink/language/cuda/keywords.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/system/encoding.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

namespace cushrink {

Import::Import(const fs::path &file, Words flags) : file_(file), flags_(std::move(flags)) {
  if (!isFile(file))
    throw Error("the input {} does not exist", file);
  if (fs::file_size(file) > maximumInputBytes)
    throw Error("{} is larger than the limit of {} MB", file, maximumInputBytes >> 20);
  text_ = decodeText(readFile(file));
  provenance_ = provenanceOf(file, text_);
  provenance_.onWindows = provenance_.onWindows || StringRef(text_).contains("__declspec(__");
}

Command Import::command() const {
  Command command =
      Command{.program = "nvcc", .folder = fs::current_path()}.with(provenance_.flags).with(flags_);
  command.inputs = {folder_ / "input.cu"};
  return command.with({"-c"});
}

Compile Import::findFailure(Task &task) {
  std::vector<Command> commands;
  // A text from Linux mostly fits the headers that nvcc includes here, and is then far smaller.
  if (!provenance_.onWindows)
    commands.push_back(task.command);
  Command alone = task.command.with({standAloneFlag.str(), "-w"});
  if (provenance_.onWindows)
    alone = alone.with({windowsLongFlag.str()});
  // A newer toolkit may have dropped the architecture.
  if (compileEmpty(task.command, task.conditions, task.runner).result == Result::Unsupported) {
    log::warn("CUDA {} does not take the original's architecture, so its default is used",
              task.toolkit.release());
    alone = alone.without(Role::Architecture);
  }
  commands.push_back(alone.with({"-cubin"}));
  if (!file_.string().ends_with(".cpp1.ii"))
    commands.push_back(alone.with({"-cuda"}));
  for (const char *other : {"-arch=sm_90", "-arch=sm_120"})
    if (!alone.has("-arch") && !alone.has("-gencode"))
      commands.push_back(alone.with({"-cubin", other}));

  std::optional<Compile> mostTelling;
  bool translated = false;
  for (const Command &command : commands) {
    task.command = command;
    const bool standsAlone = hasFlag(command, standAloneFlag);
    if (!translated) {
      source_ = flatten(text_, {.folder = fs::absolute(file_).parent_path(),
                                .libraries = task.toolkit.libraries(),
                                .keepsPrelude = standsAlone});
      if (provenance_.onWindows) {
        source_ =
            source_.after(translateMsvc(Tokens(source_.text, cudaLexer), command.valueOf("-std") >= "c++20"));
        source_ = source_.after(restoreKeywords(Tokens(source_.text, cudaLexer)));
        deleteRejected(source_, Replay(reproCommandOf(command).with({"-ptx"})), task, /*sparesSource=*/true);
      }
      writeFile(command.inputs.front(), withLineMarkers(source_));
    }
    translated = standsAlone;
    Compile compiled = cushrink::findFailure(task);
    if (compiled.observation.failure)
      return compiled;
    if (!mostTelling || mostTelling->observation.result != Result::Compiles)
      mostTelling = std::move(compiled);
  }
  return std::move(*mostTelling);
}

std::string Import::lineOf(const std::string &file, unsigned line) const {
  const Offset at = source_.origins.find(file, line);
  const StringRef text = source_.text;
  return at == noOffset ? "" : text.substr(text.rfind('\n', at) + 1).split('\n').first.str();
}

} // namespace cushrink
