#include "cushrink/language/triton/triton.h"

#include "cushrink/language/triton/packages.h"
#include "cushrink/process/reaper.h"
#include "cushrink/system/log.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

using enum Pass::Trait;

/// Each is the module of that name in cushrink_python/passes.
constexpr Pass::OnAst inPython = nullptr;
const auto tritonPasses = std::to_array<Pass>({
    {"py-unused", inPython, Bulk | Always | Ordered},
    {"py-knob", inPython, Reframes | MayGrow | Ordered},
    {"py-statements", inPython},
    {"py-results", inPython},
    {"py-blocks", inPython},
    {"py-values", inPython},
    {"py-parameters", inPython, Bulk | Ordered},
    {"py-arguments", inPython},
    {"py-operands", inPython},
    {"py-helpers", inPython, Always | MayGrow},
    {"py-variables", inPython},
    {"py-numbers", inPython, Final | Ordered | MayGrow | Repeats},
    {"py-rename", inPython, Final | Bulk | MayGrow},
});

Candidate candidateOf(const Json &edits) {
  Candidate candidate;
  for (const Json &edit : edits)
    candidate.edits.push_back({{edit.at(0), edit.at(1)},
                               edit.at(2),
                               edit.at(3) ? EditKind::ListItem : EditKind::Exact,
                               edit.at(4).is_null() ? noOffset : edit.at(4).get<Offset>()});
  return candidate;
}

bool isDefinedIn(const Tokens &tokens, StringRef name) {
  return Regex(formatted(R"((?m)^\s*(?:(?:def|class) {0}\b|{0}:))", Regex::escape(name))).isIn(tokens.text());
}

/// Whether a function returns a value on one path, and has no other path that could.
bool mayEndWithoutValue(StringRef function) {
  static const Regex returns(R"((?m)^\s+return \S)");
  const StringRef body = function.split(":\n").second.ltrim('\n');
  const StringRef indent = body.take_while(llvm::isSpace);
  return returns.isIn(body) && !body.contains("else:") &&
         !function.contains(formatted("\n{}return ", indent));
}

class TritonPython : public Language {
public:
  TritonPython(fs::path python, Words environment)
      : Language({"python", ".py", pythonLexer, tritonPasses}), python_(std::move(python)),
        environment_(std::move(environment)) {}

  std::string format(const std::string &text) const override {
    const ScratchFolder folder;
    writeFile(folder / "input.py", text);
    Invocation invocation{callOfModule(python_, "cushrink_python.layout"), folder.path()};
    invocation.words.emplace_back("input.py");
    return run(invocation).succeeded() ? readFile(folder / "input.py") : text;
  }

  /// Triton's front end is part of every test, and refuses a name that is not set.
  std::optional<Review> review(const std::string &text, const Runner & /*runner*/) const override {
    Review review = {};
    countOf(review, Flaw::MissingReturn) = llvm::count_if(llvm::split(text, "\ndef "), mayEndWithoutValue);
    return review;
  }

  Listing parse(const std::string &text, const Clues &clues, const Words &passes, bool /*withGraph*/,
                const Runner &runner) const override {
    const ScratchFolder folder;
    writeFile(folder / "input.py", text);
    writeFile(folder / "request.json", toText({{"passes", passes}, {"avoided_names", clues.avoidedNames}}));
    const Outcome outcome = runner.run({.words = callOfModule(python_, "cushrink_python.worker"),
                                        .folder = folder.path(),
                                        .environment = environment_,
                                        .account = Account::Parser,
                                        .opening = Opening{"input.py"}});
    Listing listing;
    if (!outcome.succeeded()) {
      log::detail("The Python passes have failed: {}", shortened(outcome.output, mostQuotedOutput));
      return listing;
    }
    const Json listed = readJson(folder / "candidates.json");
    for (const std::string &pass : passes)
      llvm::append_range(listing.candidates[pass], llvm::map_range(listed.at(pass), candidateOf));
    return listing;
  }

  bool isAuthorsName(const Tokens &tokens, int at) const override {
    const StringRef name = tokens[at];
    if (!tokens.isName(at) || tokens[at - 1] == "from" ||
        Regex("import " + Regex::escape(name) + R"(\b)").isIn(tokens.text()))
      return false;
    if (tokens[at - 1] == ".")
      return isDefinedIn(tokens, name);
    // A keyword belongs to the function that is called. Those of `dict` name the kernel's parameters.
    if (const int call = tokens.enclosing(at); tokens[call] == "(" && tokens[at + 1] == "=")
      return tokens[call - 1] == "dict" ? tokens[call - 3] != "options"
                                        : tokens[call - 2] != "." && isDefinedIn(tokens, tokens[call - 1]);
    return !isOneOf(name, {"tl",       "gl",   "gluon", "source", "name",       "hint",    "self",   "_",
                           "__init__", "dict", "range", "len",    "list",       "tuple",   "float",  "int",
                           "bool",     "min",  "max",   "print",  "isinstance", "getattr", "hasattr"});
  }

  bool isFixed(const Tokens &tokens, int at) const override {
    static const Regex tritons(
        R"re(^"(?:\*?k?(?:fp|bf|i|u)\d+(?:e\d\w*)?|constexpr|tt\.\w+|tensordesc<[\w\[\], ]*>|)re"
        R"re(ieee|tf32(?:x3)?|-?inf|relaxed|ptxas|TRITON_\w+)"$)re");
    return tritons.isIn(tokens[at]) || tokens[tokens.enclosing(at) - 1] == "GPUTarget";
  }

  bool isLikelyTrigger(const Tokens &tokens, int at) const override {
    // Nearly every kernel has these, and the passes put them in the place of other code.
    const bool isCalled = tokens[at - 1] == "." && tokens[at + 1] == "(";
    return isCalled
               ? !isOneOf(tokens[at], {"load", "store", "arange", "zeros", "full", "to", "program_id",
                                       "make_block_ptr", "make_tensor_descriptor", "range", "static_range"})
               : isOneOf(tokens[at], {"while", "return"});
  }

private:
  fs::path python_;
  Words environment_;
};

} // namespace

SharedLanguage tritonLanguage(const fs::path &python, const Words &environment) {
  return std::make_shared<TritonPython>(python, environment);
}

} // namespace cushrink
