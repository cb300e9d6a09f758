#include "cushrink/compiler/nvcc/foreign.h"

#include "cushrink/compiler/nvcc/shortcut.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/failure/identity.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/extent.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/language/cuda/library.h"
#include "cushrink/system/log.h"
#include "cushrink/system/regex.h"

#include <map>

namespace cushrink {
namespace {

Command withoutForeignFlags(const Command &command) {
  return command.without(
      [](const Option &option) { return isOneOf(option.words.front(), {standAloneFlag, windowsLongFlag}); });
}

/// A word as cmd.exe must be given it in a batch file.
std::string quoteBatch(StringRef word) {
  const std::string text = replaceAll(word, "%", "%%");
  return word.find_first_of(" &|<>^()\"") == StringRef::npos ? text
                                                             : "\"" + replaceAll(text, "\"", "\"\"") + "\"";
}

} // namespace

bool hasFlag(const Command &command, StringRef flag) { return llvm::is_contained(command.flags(), flag); }

Observation deleteRejected(Source &source, const Replay &replay, const Task &task, bool sparesSource) {
  // The front end gives up after a hundred errors, and each deletion can bring new ones.
  constexpr int mostRounds = 12;
  for (int round = 0;; ++round) {
    Observation seen = replay.run(source.text, task.conditions, task.runner);
    if (round == mostRounds || llvm::none_of(seen.messages, std::mem_fn(&Message::rejectsSource)))
      return seen;
    const Tokens tokens(source.text, cudaLexer);
    const std::vector<StringRef> lines = linesOf(source.text);
    std::map<int, int> doomed;
    for (const Message &message : seen.messages) {
      if (!message.rejectsSource || message.line == 0 || message.line > lines.size() ||
          !message.source.ends_with(replay.command().inputs.front()))
        continue;
      log::detail("Rejected: {}: {}", message.text, shortened(lines[message.line - 1], mostQuotedOutput));
      const Offset offset = lines[message.line - 1].data() - source.text.data();
      const Origins::File *file = source.origins.at(offset).file;
      const TokenRange range = declarationAround(tokens, tokens.indexAt(offset));
      if (range.size() > 0 && !(sparesSource && file != nullptr && file->role == Origins::Role::Source &&
                                containsAny(tokens.textOf(tokens.span(range)), {"__global__", "__device__"})))
        doomed[range.first] = range.last;
    }
    Edits edits;
    for (const auto &[first, last] : doomed)
      if (edits.empty() || tokens.span(first).begin >= edits.back().span.end)
        edits.push_back(erase(tokens.span(first, last)));
    if (edits.empty())
      return seen;
    source = source.after(edits);
  }
}

std::optional<Form> plainNvccForm(Form reduced, const Task &task, const Failure &failure) {
  if (hasFlag(reduced.command, standAloneFlag)) {
    reduced.command = withoutForeignFlags(reduced.command);
    deleteRejected(reduced.source, Replay(reduced.command), task, /*sparesSource=*/false);
    reduced.language = cudaAfter(preprocess(reduced.command, failure.stage, "", task.runner),
                                 reduced.command.valueOf("-std"), task.runner);
  } else if (auto own = reduced.command.inputs.size() == 1 ? withOwnLibrary(reduced.source, *reduced.language)
                                                           : std::nullopt) {
    reduced.source = std::move(*own);
  } else {
    return std::nullopt;
  }
  reduced.test = nvccShortcut(reduced.command, failure, reduced.language, task.runner);
  return reduced;
}

Words windowsFlagsOf(const Command &command) {
  Words words = withoutForeignFlags(command).flags();
  if (hasFlag(command, standAloneFlag))
    words.insert(words.begin(), {"-D__CUDA_RUNTIME_H__", "-include", "crt/host_defines.h"});
  return words;
}

std::string batchFileFor(const Command &command) {
  Words words = windowsFlagsOf(command);
  llvm::append_range(words, command.inputs);
  return formatted(
      "@echo off\r\nrem Shows the failure. Run it in the x64 Native Tools Command Prompt.\r\nsetlocal\r\n"
      "if not defined NVCC set NVCC={}\r\ncd /d \"%~dp0\"\r\n\"%NVCC%\" {} -o \"%TEMP%\\repro.out\"\r\n",
      command.compiler->description.name, llvm::join(llvm::map_range(words, quoteBatch), " "));
}

std::string widthFinding(const Task &task, const Failure &failure, const Command &command,
                         const std::string &text) {
  if (hasFlag(command, windowsLongFlag))
    return formatted("The repro depends on the width of `long`: on Linux it needs `{}`.", windowsLongFlag);
  static const Regex loneLong(R"((?<!long )\blong\b(?! +(?:long|double)\b)(?: +int\b)?)");
  if (loneLong.isIn(text) && !Bug(failure).isResembledBy(Replay(command).run(loneLong.replaceAll(text, "int"),
                                                                             task.conditions, task.runner)))
    return "The repro depends on the width of `long`: for Windows, write `long long` in its place.";
  return "The repro does not depend on the width of `long`.";
}

} // namespace cushrink
