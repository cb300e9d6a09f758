#include "ast.h"
#include "cushrink/language/cuda/lexer.h"
#include "mask.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/TargetParser/Host.h>

namespace cushrink {
namespace {

using namespace clang;

/// Notes the flaws that Clang reports in the editable text.
class FlawCollector : public DiagnosticConsumer {
public:
  explicit FlawCollector(Offset base) : base_(base) {}

  void HandleDiagnostic(DiagnosticsEngine::Level level, const clang::Diagnostic &info) override {
    if (level < DiagnosticsEngine::Warning || info.getLocation().isInvalid())
      return;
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
};

class Action : public ASTFrontendAction {
public:
  explicit Action(std::function<void(ASTContext &)> parsed) : parsed_(std::move(parsed)) {}

private:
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
    return std::make_unique<Consumer>(*this, compiler.getDiagnostics());
  }

  std::function<void(ASTContext &)> parsed_;
};

Words frontEndArguments(const ParseInput &input, Depth depth) {
  Words arguments = {"-triple",
                     input.triple.empty() ? llvm::sys::getProcessTriple() : input.triple,
                     "-x",
                     "c++",
                     "-std=gnu" + input.standard.substr(1),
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

void withAst(const ParseInput &input, Depth depth, const std::function<void(Ast &)> &use) {
  const Tokens tokens(input.text, cudaLexer);
  Masked masked = mask(tokens);
  const std::string before = maskSupport.str() + mask(Tokens(input.prelude, cudaLexer)).text + "\n";
  FlawCollector flaws(before.size());

  CompilerInstance compiler;
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(&flaws, /*ShouldOwnClient=*/false);
  const Words arguments = frontEndArguments(input, depth);
  const auto pointers =
      llvm::to_vector(llvm::map_range(arguments, [](const std::string &word) { return word.c_str(); }));
  CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, compiler.getDiagnostics());
  compiler.getFrontendOpts().SkipFunctionBodies = depth == Depth::Declarations;
  compiler.getDiagnosticOpts().ShowCarets = false;
  compiler.createDiagnostics(&flaws, /*ShouldOwnClient=*/false);
  compiler.getDiagnostics().setFatalsAsError(true);
  compiler.getPreprocessorOpts().addRemappedFile(
      "repro.cu", llvm::MemoryBuffer::getMemBufferCopy(before + masked.text, "repro.cu").release());

  Action action([&](ASTContext &context) {
    Ast ast(context, tokens, before.size(), input.clues, std::move(masked.hidden), flaws.found);
    use(ast);
  });
  compiler.ExecuteAction(action);
}

} // namespace cushrink
