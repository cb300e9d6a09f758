#include "ast.h"
#include "cushrink/language/cuda/lexer.h"
#include "mask.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <llvm/TargetParser/Host.h>

namespace cushrink {
namespace {

using namespace clang;

/// In a template nvcc accepts a constexpr function that cannot be one. Clang marks it invalid, and then drops
/// every use of its class without a word. This takes the mark off again.
class ConstexprPardon {
public:
  explicit ConstexprPardon(CompilerInstance &compiler) : compiler_(compiler) {}

  /// Clang sets the mark just after the error, so the next token is the first chance to take it off.
  void note(unsigned error) {
    if (!llvm::is_contained({diag::err_constexpr_local_var_non_literal_type,
                             diag::err_constexpr_non_literal_param, diag::err_constexpr_non_literal_return,
                             diag::err_constexpr_body_no_return},
                            error))
      return;
    if (FunctionDecl *function = compiler_.getSema().getCurFunctionDecl(/*AllowLambda=*/true))
      marked_.push_back(function);
    compiler_.getPreprocessor().setTokenWatcher([this](const clang::Token &) {
      while (!marked_.empty())
        marked_.pop_back_val()->setInvalidDecl(false);
    });
  }

private:
  CompilerInstance &compiler_;
  llvm::SmallVector<FunctionDecl *> marked_;
};

/// Notes the flaws that Clang reports in the editable text.
class FlawCollector : public DiagnosticConsumer {
public:
  FlawCollector(Offset base, CompilerInstance &compiler) : base_(base), pardon_(compiler) {}

  void HandleDiagnostic(DiagnosticsEngine::Level level, const clang::Diagnostic &info) override {
    if (level < DiagnosticsEngine::Warning || info.getLocation().isInvalid())
      return;
    pardon_.note(info.getID());
    const SourceManager &sources = info.getSourceManager();
    const auto [file, offset] = sources.getDecomposedExpansionLoc(info.getLocation());
    if (file != sources.getMainFileID() || offset < base_)
      return;
    const StringRef option = info.getDiags()->getDiagnosticIDs()->getWarningOptionForDiag(info.getID());
    Flaw flaw = level >= DiagnosticsEngine::Error ? Flaw::Error : Flaw::UndefinedBehaviour;
    if (option.contains("uninitialized"))
      flaw = Flaw::UninitialisedRead;
    else if (option.starts_with("return-type") || option == "return-mismatch")
      flaw = Flaw::MissingReturn;
    found.emplace_back(flaw, offset - base_);
  }

  std::vector<std::pair<Flaw, Offset>> found;

private:
  Offset base_;
  ConstexprPardon pardon_;
};

/// The pragma that ends the prelude.
constexpr StringRef textFollows = "cushrink_text_follows";

class Action : public ASTFrontendAction {
public:
  Action(std::function<void()> reachedText, std::function<void(ASTContext &)> parsed)
      : reachedText_(std::move(reachedText)), parsed_(std::move(parsed)) {}

private:
  struct Pragma : PragmaHandler {
    explicit Pragma(Action &action) : PragmaHandler(textFollows), action(action) {}
    void HandlePragma(Preprocessor & /*preprocessor*/, PragmaIntroducer /*introducer*/,
                      clang::Token & /*name*/) override {
      std::exchange(action.reachedText_, [] {})();
    }
    Action &action;
  };

  struct Consumer : ASTConsumer {
    Consumer(Action &action, DiagnosticsEngine &diagnostics) : action(action), diagnostics(diagnostics) {}
    bool HandleTopLevelDecl(DeclGroupRef /*group*/) override {
      // After one error Clang stops looking for uninitialised reads and missing returns.
      diagnostics.Reset(/*soft=*/true);
      return true;
    }
    void HandleTranslationUnit(ASTContext &context) override { action.parsed_(context); }
    Action &action;
    DiagnosticsEngine &diagnostics;
  };

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef /*file*/) override {
    compiler.getPreprocessor().AddPragmaHandler(new Pragma(*this));
    return std::make_unique<Consumer>(*this, compiler.getDiagnostics());
  }

  std::function<void()> reachedText_;
  std::function<void(ASTContext &)> parsed_;
};

Words frontEndArguments(const ParseSetting &setting, Depth depth) {
  Words arguments = {"-triple",
                     setting.triple.empty() ? llvm::sys::getProcessTriple() : setting.triple,
                     "-x",
                     "c++",
                     "-std=gnu" + setting.standard.substr(1),
                     "-fsyntax-only",
                     "-fcxx-exceptions",
                     "-fexceptions",
                     "-fdeclspec",
                     "-fno-spell-checking",
                     "-nostdsysteminc",
                     "-nobuiltininc",
                     "-disable-free",
                     "-ferror-limit",
                     "0",
                     "-fbracket-depth",
                     std::to_string(2 * maximumBracketDepth),
                     "-Wno-everything",
                     "-D__CUDACC__",
                     "-D__NVCC__",
                     "repro.cu"};
  if (depth != Depth::BodiesAndFlaws)
    return arguments;
  for (const char *warning :
       {"uninitialized", "sometimes-uninitialized", "conditional-uninitialized", "return-type",
        "return-mismatch", "null-dereference", "division-by-zero", "array-bounds", "shift-count-overflow",
        "shift-count-negative", "infinite-recursion", "return-stack-address", "unsequenced",
        "format-insufficient-args", "zero-length-array", "c++11-narrowing", "missing-declarations",
        "c++20-extensions", "c++23-extensions"})
    arguments.push_back(std::string("-W") + warning);
  return arguments;
}

} // namespace

void withAst(const ParseSetting &setting, Depth depth, std::size_t room,
             const std::function<ParseInput()> &read, const std::function<void(Ast &)> &use) {
  const std::string before = formatted("{}{}\n#pragma {}\n", maskSupport,
                                       mask(Tokens(setting.prelude, cudaLexer)).text, textFollows);
  CompilerInstance compiler;
  FlawCollector flaws(before.size(), compiler);
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(&flaws, /*ShouldOwnClient=*/false);
  const Words arguments = frontEndArguments(setting, depth);
  const auto pointers =
      llvm::to_vector(llvm::map_range(arguments, [](const std::string &word) { return word.c_str(); }));
  CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, compiler.getDiagnostics());
  // Like nvcc, Clang then tries the templates beside a perfect match too, and so instantiates what they need.
  // All functions stay the host's.
  compiler.getLangOpts().CUDA = true;
  compiler.getLangOpts().CUDAHostDeviceConstexpr = false;
  compiler.getFrontendOpts().SkipFunctionBodies = depth == Depth::Declarations;
  compiler.getDiagnosticOpts().ShowCarets = false;
  compiler.createDiagnostics(&flaws, /*ShouldOwnClient=*/false);
  compiler.getDiagnostics().setFatalsAsError(true);
  // Clang takes the file in one piece, so the text is written over blanks when the lexer comes to them.
  auto file = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(before.size() + room, "repro.cu");
  char *const blanks = llvm::copy(before, file->getBufferStart());
  std::fill_n(blanks, room, ' ');
  compiler.getPreprocessorOpts().addRemappedFile("repro.cu", file.release());

  Clues clues;
  std::optional<Tokens> tokens;
  std::vector<Span> hidden;
  const auto readText = [&] {
    ParseInput input = read();
    Masked masked = mask(tokens.emplace(std::move(input.text), cudaLexer));
    masked.text.copy(blanks, room);
    hidden = std::move(masked.hidden);
    clues = std::move(input.clues);
  };
  Action action(readText, [&](ASTContext &context) {
    if (!tokens)
      return;
    for (Offset &offset : llvm::make_second_range(flaws.found))
      offset = std::min<Offset>(offset, tokens->text().size());
    Ast ast(context, *tokens, before.size(), clues, hidden, flaws.found);
    use(ast);
  });
  compiler.ExecuteAction(action);
}

} // namespace cushrink
