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
    named("own-kernel")->mostTokens = SIZE_MAX;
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
    static const Regex alone(R"(<<<\s*1\s*,\s*1\s*[,>])");
    for (const char *name : {"outputs", "own-kernel"})
      if (listing.candidates.contains(name) && !alone.isIn(text))
        listing.candidates[name].clear();
    if (const auto own = listing.candidates.find("own-kernel"); own != listing.candidates.end())
      runner.forEach(own->second.size(), [&](std::size_t at) { giveValues(own->second[at], text, runner); });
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
          return measure(applyCandidate(text, probing), runner)[parts[2].str()];
        });

    if (value.empty())
      candidate.edits.clear();
    else if (value != "0")
      candidate.edits.back().text = formatted("__device__ {} {} = {};\n", parts[1], parts[2], value);
  }

  /// For a kernel of its own: leaves the first edit, with the values that the others have noted.
  void giveValues(Candidate &candidate, const std::string &text, const Runner &runner) const {
    Edit change = candidate.edits.front();
    change.text = valueOf(change.text, [&] {
      const std::size_t kernel = change.text.find("__global__");
      std::string variables = change.text.substr(0, kernel);
      const Edits noting(candidate.edits.begin() + 1, candidate.edits.end());
      for (const auto &[name, value] : measure(applyCandidate(text, noting), runner))
        if (!value.empty() && value != "0")
          variables = replaceAll(variables, formatted(" {};", name), formatted(" {} = {};", name, value));
      return variables + change.text.substr(kernel);
    });
    candidate.edits = {change};
  }

  /// A literal for what each variable holds after the launch, by its own name.
  std::map<std::string, std::string> measure(const std::string &probe, const Runner &runner) const {
    const DeviceBuilds::Built built = builds_->build(1, probe, nullptr, runner);
    const Memory memory = builds_->run(built, built).value_or(Memory());
    std::map<std::string, std::string> values;
    for (const auto [region, bytes] : llvm::zip(built.launch.regions, memory))
      values[region.name.substr(region.name.rfind(':') + 1)] =
          literalOf(bytes, built.module->types.at(region.name));
    return values;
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
