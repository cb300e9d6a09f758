#include "cushrink/language/cuda/cuda.h"

#include "cushrink/language/cuda/flatten.h"
#include "cushrink/language/cuda/format.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/language/cuda/source_changes.h"
#include "cushrink/language/cuda/worker.h"
#include "cushrink/system/regex.h"

#include <mutex>

namespace cushrink {
namespace {

/// Above this size the compiler's own warnings must do.
constexpr std::size_t mostBytesForClangsReview = 100'000;

class Cuda : public Language {
public:
  explicit Cuda(CudaDialect dialect)
      : Language({"cuda", ".cu", cudaLexer, cudaPasses(), mostBytesForClangsReview}),
        dialect_(std::move(dialect)) {}

  std::string format(const std::string &text) const override { return formatSource(text); }

  std::optional<Review> review(const std::string &text, const Runner &runner) const override {
    if (const std::scoped_lock lock(mutex_); reviews_.contains(digestOf(text)))
      return reviews_.at(digestOf(text));
    return noted(text,
                 listInWorker(settingWith(preludeFor(text)), {text}, {.review = true}, parseSeconds_, runner))
        .review;
  }

  Listing parse(const std::string &text, const Clues &clues, const Words &passes, bool withGraph,
                const Runner &runner) const override {
    const llvm::BitVector needed = dialect_.prelude.neededBy(text);
    noteUsualPrelude(needed);
    const Products wanted{text.size() <= traits.mostReviewedBytes, withGraph, passes};
    const double secondsBefore = parseSeconds_ > 0 ? parseSeconds_.load() : clues.compileSeconds;
    Parsed parsed =
        listInWorker(settingWith(preludeWith(needed)), {text, clues}, wanted, secondsBefore, runner);
    if (parsed.seconds > 0)
      parseSeconds_ = parsed.seconds;
    return noted(text, std::move(parsed)).listing;
  }

  bool declares(StringRef name) const override { return dialect_.prelude.declares(name); }
  std::string preludeFor(StringRef code) const override {
    return preludeWith(dialect_.prelude.neededBy(code));
  }

  bool isAuthorsName(const Tokens &tokens, int at) const override {
    // The `x` of `threadIdx.x` is a member of the prelude's.
    return tokens.isName(at) && !declares(tokens[at]) && !tokens[at].starts_with("__builtin") &&
           !isOneOf(tokens[at], {"main", "std"}) && !(tokens[at].size() == 1 && tokens[at - 1] == ".");
  }

  bool isFixed(const Tokens &tokens, int at) const override {
    static const Regex constraint(R"(^"(?:[=+]&?)?[rlhfdqnC]"$|^"memory"$)");
    return tokens[at - 1] == "extern" || constraint.isIn(tokens[at]);
  }

  std::vector<SourceChange> changesAround(const LinesByFile &lines, StringRef repro,
                                          bool inCodeGeneration) const override {
    return proposeSourceChanges(lines, repro, inCodeGeneration);
  }

private:
  /// Whether it has all that is needed, and at most `excess` times that besides.
  bool usualServes(const llvm::BitVector &needed, double excess) const {
    // So few add nothing that can be measured.
    constexpr double freeDeclarations = 30;
    return needed.subsetOf(usual_) && usual_.count() <= (1 + excess) * needed.count() + freeDeclarations;
  }

  void noteUsualPrelude(const llvm::BitVector &needed) const {
    constexpr double excess = 0.3;
    if (const std::scoped_lock lock(mutex_); !usualServes(needed, excess))
      usual_ = needed;
  }

  /// That of the last text parsed, if it will do, since a checkpoint serves only one prelude.
  std::string preludeWith(llvm::BitVector needed) const {
    if (const std::scoped_lock lock(mutex_); usualServes(needed, /*excess=*/1))
      needed = usual_;
    return dialect_.prelude.textOf(needed);
  }

  ParseSetting settingWith(std::string prelude) const {
    return {std::move(prelude), dialect_.standard, dialect_.triple};
  }

  Parsed noted(const std::string &text, Parsed parsed) const {
    if (const std::scoped_lock lock(mutex_); parsed.review)
      reviews_[digestOf(text)] = *parsed.review;
    return parsed;
  }

  CudaDialect dialect_;
  mutable std::mutex mutex_;
  mutable llvm::BitVector usual_;
  /// Of the last parse that finished.
  mutable std::atomic<double> parseSeconds_ = 0;
  /// By the digest of the text.
  mutable std::map<std::string, Review> reviews_;
};

} // namespace

SharedLanguage cudaLanguage(CudaDialect dialect) { return std::make_shared<Cuda>(std::move(dialect)); }

SharedLanguage cudaAfter(StringRef prelude, StringRef standard, const Runner &runner, StringRef triple) {
  CudaDialect dialect{.triple = triple.str()};
  if (standard.consume_front("c++") || standard.consume_front("gnu++"))
    dialect.standard = "c++" + standard.str();
  dialect.prelude = outlineInWorker(withoutDirectives(prelude), dialect.standard, runner);
  return cudaLanguage(std::move(dialect));
}

} // namespace cushrink
