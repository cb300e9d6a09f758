#include "cushrink/investigation/wrong_code/launch/values.h"

#include "cushrink/investigation/wrong_code/launch/program.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

/// A read that becomes an input is longer at first. The gain comes when `main` no longer sets its data up.
Language::Traits traitsFrom(const Language::Traits &cuda) {
  static const std::vector<Pass> passes = [&] {
    std::vector<Pass> table(cuda.passes.begin(), cuda.passes.end());
    const auto named = [&](StringRef name) {
      return llvm::find_if(table, [&](const Pass &pass) { return pass.name == name; });
    };
    named("inputs")->traits |= Pass::MayGrow | Pass::Always | Pass::Repeats;
    std::rotate(named("values"), named("inputs"), named("inputs") + 1);
    table.erase(named("print-earlier"));
    return table;
  }();
  return {cuda.name, cuda.suffix, cuda.lexer, passes, cuda.mostReviewedBytes};
}

class ValuedLanguage : public Language {
public:
  ValuedLanguage(SharedLanguage inner, std::shared_ptr<const DeviceBuilds> builds)
      : Language(traitsFrom(inner->traits)), inner_(std::move(inner)), builds_(std::move(builds)) {}

  std::string format(const std::string &text) const override { return inner_->format(text); }
  std::optional<Review> review(const std::string &text, const Runner &runner) const override {
    return inner_->review(text, runner);
  }
  bool declares(StringRef name) const override { return inner_->declares(name); }
  std::string preludeFor(StringRef code) const override { return inner_->preludeFor(code); }
  bool isAuthorsName(const Tokens &tokens, int at) const override {
    return inner_->isAuthorsName(tokens, at);
  }

  Listing parse(const std::string &text, const Clues &clues, const Words &passes, bool withGraph,
                const Runner &runner) const override {
    // Each value costs a compile.
    constexpr std::size_t mostCandidates = 100, mostBytes = 10'000;
    Listing listing = inner_->parse(text, clues, passes, withGraph, runner);

    // Several threads would race for one variable.
    if (static const Regex alone(R"(<<<\s*1\s*,\s*1\s*[,>])");
        listing.candidates.contains("outputs") && !alone.isIn(text))
      listing.candidates["outputs"].clear();
    if (!listing.candidates.contains("inputs"))
      return listing;
    Candidates &candidates = listing.candidates["inputs"];
    if (candidates.size() > mostCandidates || text.size() > mostBytes)
      candidates.clear();
    runner.forEach(candidates.size(), [&](std::size_t at) { giveValue(candidates[at], text, runner); });
    llvm::erase_if(candidates, [](const Candidate &candidate) { return candidate.edits.empty(); });
    return listing;
  }

private:
  /// Empties a candidate that is no read of memory, or whose value is unknown, as a pointer's is.
  void giveValue(Candidate &candidate, const std::string &text, const Runner &runner) const {
    static const Regex scalar(R"(^__device__ ([\w: ]+) (\w+);\n$)");
    const std::string declaration = candidate.edits.back().text;
    const std::vector<StringRef> parts = scalar.search(declaration);
    const Span span = candidate.edits.front().span;
    const StringRef expression = StringRef(text).slice(span.begin, span.end);
    // The launch's own numbers are better made constants.
    static const Regex read(
        R"((?s)^(?!\w*(?:Idx|Dim)\s*\.)(?:\*.*|\w+\s*(?:(?:->|\.)\s*\w+\s*|\[.*\]\s*)*)$)");
    const std::string value =
        parts.empty() || !read.isIn(expression) ? "" : valueOf(formatted("{} {}", parts[1], expression), [&] {
          Edits probing = candidate.edits;
          probing.front().text = formatted("({} = {})", parts[2], expression);
          return measure(applyCandidate(text, probing), parts[2], runner);
        });

    if (value.empty())
      candidate.edits.clear();
    else if (value != "0")
      candidate.edits.back().text = formatted("__device__ {} {} = {};\n", parts[1], parts[2], value);
  }

  std::string measure(const std::string &probe, StringRef name, const Runner &runner) const {
    const DeviceBuilds::Built built = builds_->build(1, probe, nullptr, runner);
    const std::optional<Memory> memory = builds_->run(built, built);
    for (std::size_t at = 0; memory && at < memory->size(); ++at)
      if (const std::string &variable = built.launch.regions[at].name; StringRef(variable).ends_with(name))
        return literalOf((*memory)[at], built.module->types.at(variable));
    return "";
  }

  /// An expression mostly keeps its value while the text around it shrinks, and a test shows where it has
  /// not.
  std::string valueOf(const std::string &key, llvm::function_ref<std::string()> find) const {
    if (const std::scoped_lock lock(mutex_); values_.contains(key))
      return values_.at(key);
    const std::string value = find();
    const std::scoped_lock lock(mutex_);
    return values_[key] = value;
  }

  SharedLanguage inner_;
  std::shared_ptr<const DeviceBuilds> builds_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::string> values_;
};

} // namespace

SharedLanguage withRunTimeValues(SharedLanguage language, std::shared_ptr<const DeviceBuilds> builds) {
  return std::make_shared<ValuedLanguage>(std::move(language), std::move(builds));
}

} // namespace cushrink
