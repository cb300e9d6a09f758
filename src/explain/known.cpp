#include "cushrink/explain/known.h"

#include "cushrink/process/embedded.h"

#include <set>

CUSHRINK_EMBED(knownBugs, CUSHRINK_KNOWN_BUGS)

namespace cushrink {
namespace {

/// Whether nearly all that the repro says in the language's own words is among an entry's.
bool isAlike(const Repro &repro, const std::set<std::string> &known) {
  constexpr double leastShare = 0.9;
  constexpr std::size_t leastWords = 3;
  constexpr std::size_t mostBytes = 20'000;
  const Tokens tokens(repro.text.size() <= mostBytes ? repro.text : "", repro.language->traits.lexer);
  std::set<std::string> words;
  for (int at = 0; at < tokens.size(); ++at)
    if (tokens.is(at, TokenKind::Word) && !repro.language->isAuthorsName(tokens, at) && tokens[at - 1] != "%")
      words.insert(tokens[at].str());
  const auto shared = llvm::count_if(words, [&](const std::string &word) { return known.contains(word); });
  return words.size() >= leastWords &&
         static_cast<double>(shared) >= leastShare * static_cast<double>(words.size());
}

} // namespace

std::optional<KnownBug> findKnownBug(const Failure &failure, const Toolkit &toolkit, const Repro *repro) {
  static const Json list = Json::parse(knownBugsBytes());
  std::optional<KnownBug> found;
  for (const Json &bug : list.at("bugs")) {
    const Json &signatures = bug.at("signatures");
    const bool signsAlike = std::ranges::count(signatures, Json(failure.signature)) != 0;
    // A crash's addresses mean nothing in a build that the list has not seen.
    const bool mayBeIt =
        signsAlike || (bug.at("stage") == nameOf(failure.stage).str() && bug.at("reason") == failure.reason &&
                       failure.kind == Kind::Crash && !signatures.contains(toolkit.version) &&
                       std::ranges::count(bug.at("affected"), Json(toolkit.release())) != 0);
    const bool certain = signsAlike && !failure.weak;
    if (certain || (!found && mayBeIt && repro != nullptr && isAlike(*repro, bug.at("words"))))
      found = {bug.at("id"),
               certain,
               bug.at("fixed_in").is_null() ? "" : bug.at("fixed_in"),
               bug.at("links"),
               bug.at("workaround"),
               bug.at("affected")};
    if (certain)
      break;
  }
  return found;
}

std::string KnownBug::sentence() const {
  return formatted("{} the known bug `{}`, {}.{}{}", certain ? "It has the signature of" : "Perhaps it is",
                   id,
                   fixedIn.empty() ? "for which no fix has been seen"
                                   : formatted("whose example compiles from CUDA {} on", fixedIn),
                   workaround.empty() ? "" : formatted(" What helps that example: {}.", workaround),
                   links.empty() ? "" : " See " + llvm::join(links, " and "));
}

} // namespace cushrink
