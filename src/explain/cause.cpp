#include "cushrink/explain/cause.h"

#include "cushrink/compiler/tactics.h"
#include "cushrink/failure/bisect.h"
#include "cushrink/reduction/validity.h"
#include "cushrink/system/encoding.h"

namespace cushrink {
namespace {

/// The compiler's shortcut for the repro under this command, or else the whole command.
Replay replayOf(const Repro &repro, const Command &command, const Bug &bug, bool fast, const Runner &runner) {
  return (fast ? command.compiler->tactics.shortcut(command, bug.failure(), repro.language, runner)
               : std::nullopt)
      .value_or(Replay(command));
}

bool failsByShortcut(const Repro &repro, const Bug &bug, const Conditions &conditions, const Runner &runner) {
  return repro.preprocessed &&
         bug.isResembledBy(
             replayOf(repro, repro.command, bug, true, runner).run(repro.text, conditions, runner));
}

/// Code that is gone, or is no longer compiled for the device, cannot fail; that tells a reader nothing.
bool keepsMeaning(StringRef repro, StringRef variant, std::size_t changed, std::size_t size) {
  constexpr std::size_t largestShare = 4;
  return changed <= size / largestShare &&
         llvm::all_of(std::array{"__global__", "__device__", ".entry", "define "},
                      [&](StringRef word) { return variant.count(word) >= repro.count(word); });
}

/// The texts that one edit of any pass leads to, those that change the fewest tokens first.
Words neighboursOf(const Repro &repro, const Runner &runner) {
  // Each costs a compile.
  constexpr std::size_t most = 150;
  ParsedText parsed({repro.text}, repro.language, {});
  std::vector<const Pass *> passes;
  for (const Pass &pass : repro.language->traits.passes)
    if (!pass.is(Pass::Slices) && !pass.is(Pass::ForPrograms) && !pass.is(Pass::Reframes) &&
        !pass.is(Pass::Cheapens))
      passes.push_back(&pass);
  std::vector<std::pair<std::size_t, std::string>> found;
  std::set<std::string> seen;
  for (llvm::ArrayRef<const Pass *> rest = passes; !rest.empty(); rest = rest.drop_front()) {
    for (const Candidate &candidate : parsed.list(rest, /*withGraph=*/false, runner)) {
      std::size_t changed = 0;
      for (const Edit &edit : candidate.edits)
        changed += std::max<std::size_t>(std::max(parsed.tokens().within(edit.span).size(), 0),
                                         repro.language->traits.lexer.count(edit.text));
      // With a constant in the place of an expression, the code around it is simply gone.
      if (llvm::any_of(candidate.edits, [](const Edit &edit) {
            return isOneOf(StringRef(edit.text).trim(), {"0", "1", "true", "false", "nullptr", "{}"});
          }))
        continue;
      if (std::string text = applyCandidate(repro.text, candidate.edits);
          keepsMeaning(repro.text, text, changed, parsed.size()) && seen.insert(text).second)
        found.emplace_back(changed, std::move(text));
    }
  }
  llvm::stable_sort(found, llvm::less_first());
  found.resize(std::min(found.size(), most));
  return {llvm::make_second_range(found).begin(), llvm::make_second_range(found).end()};
}

} // namespace

std::optional<GuiltyPass> findGuiltyPass(const Repro &repro, const Bug &bug, const Conditions &conditions,
                                         const Runner &runner) {
  const auto limitedTo = [&](int limit) {
    return repro.command.compiler->tactics.withPassLimit(repro.command, bug.failure(), limit);
  };
  if (!limitedTo(0))
    return std::nullopt;
  const bool fast = failsByShortcut(repro, bug, conditions, runner);
  const auto runUpTo = [&](int limit) {
    return replayOf(repro, *limitedTo(limit), bug, fast, runner).run(repro.text, conditions, runner);
  };
  const auto fails = [&](const Observation &seen) { return bug.isResembledBy(seen); };
  const Observation whole = runUpTo(unlimitedPasses);
  const std::vector<PassRun> passes = passesRunIn(whole.output);
  if (passes.empty() || !fails(whole) || fails(runUpTo(0)))
    return std::nullopt;
  // It is mostly the last, which takes one run to see.
  auto guilty = passes.end() - 1;
  if (fails(runUpTo(guilty->number - 1)))
    guilty = std::partition_point(passes.begin(), guilty,
                                  [&](const PassRun &pass) { return !fails(runUpTo(pass.number)); });
  return GuiltyPass{guilty->pass, guilty->function,
                    guilty->pass == passes.back().pass ? "" : passes.back().pass};
}

std::vector<SourceLine> linesBehind(const Source &source, const Lexer &lexer) {
  // So much is no trace of a cause, but a text that has hardly been reduced.
  constexpr std::size_t mostBytes = 200'000;
  const Tokens tokens(source.text.size() <= mostBytes ? source.text : "", lexer);
  std::map<std::string, std::set<unsigned>> users;
  std::map<std::string, std::set<unsigned>> libraries;
  for (int at = 0; at < tokens.size(); ++at)
    if (const Origins::Place place = source.origins.at(tokens.span(at).begin);
        place.file != nullptr && place.line != 0 && !tokens.is(at, TokenKind::Punctuation))
      (place.file->role == Origins::Role::Library ? libraries : users)[place.file->name].insert(place.line);
  std::vector<SourceLine> lines;
  for (const auto &[file, numbers] : users.empty() ? libraries : users) {
    const std::string text = decodeText(tryReadFile(file).value_or(""));
    const std::vector<StringRef> all = linesOf(text);
    for (const unsigned number : numbers)
      if (all.empty() && isWindowsPath(file))
        lines.push_back({file, number, "", !users.empty()});
      else if (number > 0 && number <= all.size() && !wordsIn(all[number - 1]).empty())
        lines.push_back({file, number, all[number - 1].str(), !users.empty()});
  }
  return lines;
}

std::string findPassingVariant(const Repro &repro, const Bug &bug, const Conditions &conditions,
                               const Runner &runner) {
  // A reader would not look for the change in a larger one.
  constexpr std::size_t mostBytes = 20'000;
  if (repro.text.size() > mostBytes || repro.command.inputs.size() != 1)
    return "";

  const auto review = [&](const std::string &text) {
    return repro.language->review(text, runner).value_or(Review());
  };
  const Review allowed = review(repro.text);
  const Replay replay =
      replayOf(repro, repro.command, bug, failsByShortcut(repro, bug, conditions, runner), runner);
  Words texts = neighboursOf(repro, runner);
  Conditions unsteady = conditions;
  unsteady.steady = false;
  const auto found = runner.first(texts.size(), [&](std::size_t at, const Runner &own) {
    if (!isWithin(review(texts[at]), allowed) ||
        replay.run(texts[at], conditions, own).result != Result::Compiles)
      return false;
    texts[at] = repro.language->format(texts[at]);
    return Replay(repro.command).run(texts[at], unsteady, own).result == Result::Compiles;
  });
  return found ? texts[*found] : "";
}

} // namespace cushrink
