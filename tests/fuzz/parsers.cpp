// One libFuzzer program for the parsers; CUSHRINK_PARSER picks which.

#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/failure/classify.h"
#include "cushrink/input/windows/msvc.h"
#include "cushrink/language/cuda/extent.h"
#include "cushrink/language/cuda/flatten.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/language/cuda/line_markers.h"
#include "cushrink/language/language.h"
#include "cushrink/language/ptx/statements.h"
#include "cushrink/logs/triage.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"

using namespace cushrink;

namespace {

void applyTokenPasses(const Language &language, const std::string &text) {
  const Tokens tokens(text, language.traits.lexer);
  language.emptied(text);
  for (const Pass &pass : language.traits.passes)
    if (const auto *list = std::get_if<Pass::OnTokens>(&pass.list))
      for (const Candidate &candidate : (*list)(tokens))
        applyCandidate(text, candidate.edits);
}

void fuzz(StringRef parser, const std::string &text) {
  if (parser == "command") {
    const Words words = splitShell(text);
    if (splitShell(joinShell(words)) != words)
      __builtin_trap();
    // An option file would be read from the disk.
    if (!containsAny(llvm::join(words, " "), {"@", "optf", "options-file"}))
      parseCommand(words, "/").with({"-ptx"}).sources();
  } else if (parser == "steps") {
    for (const Step &step : parseSteps(text))
      step.architecture();
    filesIn(text);
    classify({.status = 1, .output = text}, {Stage::Cicc});
  } else if (parser == "log") {
    static const ScratchFolder folder;
    writeFile(folder / "log", text);
    toSummary(triageLog(folder / "log"));
  } else if (parser == "ir") {
    applyTokenPasses(*languageWithSuffix(".ll"), text);
  } else if (parser == "msvc") {
    const Source source = flatten(text, {"/"});
    const Tokens tokens(source.text, cudaLexer);
    withLineMarkers(source.after(translateMsvc(tokens)));
    declarationAround(tokens, tokens.size() / 2);
  } else if (parser == "ptx") {
    ptx::layOut(text);
    applyTokenPasses(*languageWithSuffix(".ptx"), text);
  } else {
    applyTokenPasses(*languageWithSuffix(".cu"), text);
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  static const std::string parser = environmentValue("CUSHRINK_PARSER");
  try {
    fuzz(parser, std::string(data, data + size));
  } catch (const Error &) {
    return 0; // A clear refusal is a right answer.
  }
  return 0;
}
