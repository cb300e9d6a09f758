#include "cushrink/explain/cause.h"

#include "cushrink/clang/format.h"
#include "cushrink/failure/bisect.h"
#include "cushrink/ptx/statements.h"
#include "cushrink/reduce/validity.h"
#include "cushrink/system/encoding.h"
#include "cushrink/system/parallel.h"

namespace cushrink {
namespace {

/// The fast rig if the repro fails there too.
Rig rigFor(const Repro &repro, const Command &command, const Failure &failure, const Conditions &conditions) {
  if (const auto fast = Rig::replaying(command, failure.stage, failure.architecture, repro.dialect.prelude))
    if (const Observation seen = fast->run(repro.text, conditions);
        seen.failure && looksAlike(*seen.failure, failure))
      return *fast;
  return Rig(command);
}

/// The texts that one edit of any pass leads to, those that change the fewest tokens first.
Words neighboursOf(const Repro &repro) {
  constexpr std::size_t most = 150;
  Reading reading({repro.text}, repro.dialect, {});
  std::vector<const Pass *> passes;
  for (const Pass &pass : passesFor(repro.dialect.language))
    if (!pass.is(Pass::Slices) && !pass.is(Pass::WrongCodeOnly))
      passes.push_back(&pass);
  std::vector<std::pair<std::size_t, std::string>> found;
  std::set<std::string> seen;
  for (llvm::ArrayRef<const Pass *> rest = passes; !rest.empty(); rest = rest.drop_front()) {
    for (const Candidate &candidate : reading.list(rest, /*withGraph=*/false)) {
      std::size_t changed = 0;
      for (const Edit &edit : candidate.edits)
        changed += std::max<std::size_t>(std::max(reading.tokens().within(edit.span).size(), 0),
                                         countTokens(edit.text));
      if (std::string text = applyCandidate(repro.text, candidate.edits); seen.insert(text).second)
        found.emplace_back(changed, std::move(text));
    }
  }
  llvm::stable_sort(found, llvm::less_first());
  found.resize(std::min(found.size(), most));
  return {llvm::make_second_range(found).begin(), llvm::make_second_range(found).end()};
}

} // namespace

std::optional<GuiltyPass> findGuiltyPass(const Repro &repro, const Failure &failure,
                                         const Conditions &conditions) {
  if (failure.stage != Stage::Cicc)
    return std::nullopt;
  const Rig rig = rigFor(repro, repro.command, failure, conditions);
  const auto runUpTo = [&](int limit) {
    return rig.withCiccOptions(ciccPassLimit(limit)).run(repro.text, conditions);
  };
  const auto fails = [&](const Observation &seen) {
    return seen.failure && looksAlike(*seen.failure, failure);
  };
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

std::vector<SourceLine> linesBehind(const Source &source) {
  const Tokens tokens(source.text);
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
      if (number > 0 && number <= all.size() && !wordsIn(all[number - 1]).empty())
        lines.push_back({file, number, all[number - 1].str(), !users.empty()});
  }
  return lines;
}

std::string findPassingVariant(const Repro &repro, const Failure &failure, const Conditions &conditions,
                               unsigned jobs) {
  constexpr std::size_t mostBytes = 20'000;
  if (repro.text.size() > mostBytes || repro.command.inputs.size() != 1)
    return "";
  const bool isPtx = repro.dialect.language == Language::Ptx;
  const auto review = [&](const std::string &text) {
    return repro.dialect.reviewOf(text).value_or(Review());
  };
  const Review allowed = review(repro.text);
  const Rig rig = rigFor(repro, repro.command, failure, conditions);
  Words texts = neighboursOf(repro);
  Conditions unsteady = conditions;
  unsteady.steady = false;
  const auto found = firstIndex(texts.size(), jobs, [&](std::size_t at) {
    if (!isWithin(review(texts[at]), allowed) || rig.run(texts[at], conditions).result != Result::Compiles)
      return false;
    texts[at] = isPtx ? ptx::layOut(texts[at]) : formatSource(texts[at]);
    return Rig(repro.command).run(texts[at], unsteady).result == Result::Compiles;
  });
  return found ? texts[*found] : "";
}

} // namespace cushrink
