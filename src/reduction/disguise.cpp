#include "cushrink/reduction/disguise.h"

#include "cushrink/search/offer.h"
#include "cushrink/search/repairer.h"
#include "cushrink/search/search.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>

namespace cushrink {
namespace {

/// Rejects every text once a few tests have been made and a few seconds have passed.
class HurriedOracle : public Oracle {
public:
  explicit HurriedOracle(Oracle &inner) : inner_(inner) {}

  Answer test(const std::string &text, const Runner &runner) override {
    constexpr unsigned leastTests = 2;
    constexpr double leastSeconds = 1;
    return ++tests_ > leastTests && stopwatch_.seconds() > leastSeconds ? Answer()
                                                                        : judge(inner_, text, runner);
  }

private:
  Oracle &inner_;
  Stopwatch stopwatch_;
  std::atomic<unsigned> tests_ = 0;
};

/// The first choice keeps the order of the numbers, which bounds need; the second keeps them apart, which
/// labels need.
std::string plainNumberFor(StringRef number, std::optional<std::size_t> rank) {
  static const Regex integer(R"((?i)^(-?)(0x[\da-f']+|0b[01']+|[\d']+)([ul]*)$)");
  static const Regex bits(R"((?i)^0([fd])(?:[\da-f]{8}){1,2}$)");
  if (const auto parts = bits.search(number); !parts.empty())
    return parts[1].equals_insensitive("f") ? "0f40000000" : "0d4000000000000000";
  const std::uint64_t digit = largestPlainDigit - rank.value_or(0) % (largestPlainDigit - 1);
  const std::vector<StringRef> parts = integer.search(number);
  if (parts.empty())
    return formatted("{}.0{}", digit, number.ends_with_insensitive("f") ? "f" : "");
  std::uint64_t value = largestPlainPower;
  StringRef(replaceAll(parts[2], "'", "")).getAsInteger(0, value);
  return formatted("{}{}{}", parts[1], rank ? digit : std::bit_ceil(std::min(value, largestPlainPower)),
                   parts[3]);
}

/// Gives out names that neither the text nor the user's files have.
class Namer {
public:
  Namer(const Tokens &tokens, const Secrets &secrets) : taken_(llvm::from_range, wordsIn(tokens.text())) {
    taken_.insert_range(secrets.words);
    // PTX's `%acc<2>` declares %acc0 and %acc1, which must go on matching.
    for (int at = 0; at < tokens.size(); ++at)
      if (tokens[at + 1] == "<" && tokens.is(at + 2, TokenKind::Number) && tokens[at + 3] == ">")
        families_.try_emplace(tokens[at]);
  }

  /// The name's family, or else the name; and what it becomes.
  std::pair<StringRef, std::string> rename(StringRef name) {
    const StringRef stem = name.rtrim("0123456789");
    const auto family = families_.find(stem);
    if (family == families_.end())
      return {name, fresh("")};
    if (family->second.empty())
      family->second = fresh("x");
    return {stem, family->second + name.drop_front(stem.size()).str()};
  }

private:
  std::string fresh(StringRef ending) {
    for (;;)
      if (std::string name = formatted("n{}{}", ++number_, ending); !taken_.contains(name))
        return name;
  }

  llvm::StringSet<> taken_;
  llvm::StringMap<std::string> families_;
  unsigned number_ = 0;
};

/// One candidate for each telling of these kinds.
Candidates disguisesOf(const std::vector<Telling> &tellings, llvm::ArrayRef<Telling::Kind> kinds,
                       const Tokens &tokens, const Secrets &secrets, bool secondChoice) {
  Namer namer(tokens, secrets);
  llvm::MapVector<StringRef, Candidate> candidates;
  for (const auto [rank, telling] : llvm::enumerate(tellings)) {
    if (!llvm::is_contained(kinds, telling.kind))
      continue;
    StringRef group = telling.text;
    std::string plain;
    if (telling.kind == Telling::Kind::Name)
      std::tie(group, plain) = namer.rename(telling.text);
    else if (telling.kind == Telling::Kind::Number)
      plain = plainNumberFor(telling.text, secondChoice ? std::optional(rank) : std::nullopt);
    else if (telling.kind == Telling::Kind::String)
      plain = group.ends_with("'") ? "'a'" : group.take_front(group.find('"')).rtrim('R').str() + "\"\"";
    for (const Span place : telling.places)
      candidates[group].edits.push_back({place, telling.kind != Telling::Kind::Comment ? plain
                                                : tokens.textOf(place).contains('\n')  ? "\n"
                                                                                       : " "});
  }
  return {llvm::make_second_range(candidates).begin(), llvm::make_second_range(candidates).end()};
}

} // namespace

Source disguise(Source source, const Setup &setup, const Secrets &secrets, bool hurries,
                const Runner &runner) {
  using enum Telling::Kind;
  std::vector<Telling> tellings;
  const auto scan = [&] {
    tellings = tellingsIn(source, *setup.language, secrets);
    llvm::erase_if(tellings, [&](const Telling &telling) { return hurries && telling.isPublic; });
  };
  const auto apply = [&](llvm::ArrayRef<Telling::Kind> kinds, bool secondChoice = false) {
    const Tokens tokens(source.text, setup.language->traits.lexer);
    Candidates candidates = disguisesOf(tellings, kinds, tokens, secrets, secondChoice);
    // All kinds together are tried only at once, which mostly does.
    while (kinds.size() > 2 && candidates.size() > 1) {
      llvm::append_range(candidates.front().edits, candidates.back().edits);
      candidates.pop_back();
    }
    HurriedOracle hurried(*setup.oracle);
    Repairer repairer(hurries ? hurried : *setup.oracle);
    const Finding finding = search({.tokens = tokens,
                                    .candidates = std::move(candidates),
                                    .bulk = true,
                                    .ordered = true,
                                    .mayGrow = true,
                                    .thorough = true},
                                   repairer, runner);
    source = source.after(finding.edits);
    if (!finding.edits.empty())
      scan();
  };
  scan();
  apply({Comment, Name, String, Number});
  apply({Comment, Name});
  apply({String});
  apply({Number});
  if (!hurries)
    apply({Number}, /*secondChoice=*/true);
  return source;
}

} // namespace cushrink
