#include "cushrink/compiler/nvcc/foreign.h"

#include "cushrink/compiler/nvcc/shortcut.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/extent.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/language/cuda/library.h"
#include "cushrink/system/log.h"

#include <map>

namespace cushrink {

Command withoutForeignFlags(const Command &command) {
  return command.without(
      [](const Option &option) { return isOneOf(option.words.front(), {standAloneFlag, windowsLongFlag}); });
}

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

} // namespace cushrink
