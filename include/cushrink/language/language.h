#pragma once

#include "cushrink/language/pass.h"
#include "cushrink/process/runner.h"
#include "cushrink/system/error.h"

#include <array>
#include <map>

namespace cushrink {

/// The ways in which code can be invalid, each counted. No count may rise during a reduction.
enum class Flaw : std::uint8_t {
  Error,
  UninitialisedRead,
  MissingReturn,
  UndefinedBehaviour,
  UndefinedDeviceFunction
};
using Review = std::array<unsigned, 5>;

inline unsigned &countOf(Review &review, Flaw flaw) { return review.at(static_cast<std::size_t>(flaw)); }

/// What a parser gives for one text. Where it crashed or hung, parts are missing.
struct Listing {
  std::optional<DependencyGraph> graph;
  /// By the name of the pass.
  std::map<std::string, Candidates> candidates;
};

/// A change to one of the user's files that leaves the program's meaning as it is.
struct SourceChange {
  std::string description;
  std::string file;
  std::string before;
  std::string after;
};

/// For each of the user's files, the numbers of some lines.
using LinesByFile = std::map<std::string, std::vector<unsigned>>;

/// One kind of input, and all that depends on which it is. Safe to use from several threads.
class Language {
public:
  struct Traits {
    /// As Markdown names it.
    StringRef name;
    StringRef suffix;
    const Lexer &lexer;
    /// In the order in which they run.
    llvm::ArrayRef<Pass> passes;
    /// Above this size a review costs more than a test.
    std::size_t mostReviewedBytes = SIZE_MAX;
  };

  explicit Language(const Traits &traits) : traits(traits) {}
  virtual ~Language() = default;

  const Traits traits;

  /// The same tokens, laid out for a reader.
  virtual std::string format(const std::string &text) const = 0;
  /// What must stay of the text for a compiler to accept it with nothing in it.
  virtual std::string emptied(const std::string & /*text*/) const { return ""; }
  /// Empty if the text cannot be judged.
  virtual std::optional<Review> review(const std::string &text, const Runner &runner) const = 0;
  /// The candidates of those passes that need a parse.
  virtual Listing parse(const std::string & /*text*/, const Clues & /*clues*/, const Words & /*passes*/,
                        bool /*withGraph*/, const Runner & /*runner*/) const {
    return {};
  }

  /// Whether the compiler knows the name before it reads the text.
  virtual bool declares(StringRef /*name*/) const { return false; }
  /// Those of its declarations that the code needs, and perhaps some more.
  virtual std::string preludeFor(StringRef /*code*/) const { return ""; }
  /// Whether the token is a name that the text's author chose.
  virtual bool isAuthorsName(const Tokens &tokens, int at) const = 0;
  /// Whether a string or a number is the language's own, as a version or a target is, and says nothing of the
  /// program.
  virtual bool isFixed(const Tokens & /*tokens*/, int /*at*/) const { return false; }
  /// Whether the token is so rare in code that a repro which still has it probably fails because of it.
  virtual bool isLikelyTrigger(const Tokens &tokens, int at) const {
    return tokens[at].starts_with("__builtin");
  }
  /// The changes at these lines that might steer the compiler around a failure, the likeliest first.
  virtual std::vector<SourceChange> changesAround(const LinesByFile & /*lines*/, StringRef /*repro*/,
                                                  bool /*inCodeGeneration*/) const {
    return {};
  }
};

using SharedLanguage = std::shared_ptr<const Language>;

/// The language of a file with this suffix, such as ".ptx"; the first in the table for any unknown one.
SharedLanguage languageWithSuffix(StringRef suffix);
/// Every language, as it is read without further settings.
const std::vector<SharedLanguage> &languages();

} // namespace cushrink
