#include "cushrink/language/cuda/format.h"

#include "cushrink/language/cuda/lexer.h"
#include "cushrink/syntax/tokens.h"

#include <clang/Format/Format.h>

namespace cushrink {
namespace {

/// clang-format keeps much of the layout that it finds, so first there must be none.
std::string withoutLayout(const Tokens &tokens) {
  std::string text;
  Offset copied = 0;
  for (int at = 0; at <= tokens.size(); ++at) {
    const Span span = tokens.span(at);
    const StringRef gap = tokens.textOf({copied, span.begin});
    if (!gap.trim().empty())
      text += gap;
    else if (at > 0 && (tokens.is(at, TokenKind::Directive) || tokens.is(at - 1, TokenKind::Directive)))
      text += '\n';
    else if (!gap.empty() && at > 0)
      text += ' ';
    text += tokens[at];
    copied = span.end;
  }
  return text;
}

std::string reformatted(const std::string &text, const clang::format::FormatStyle &style) {
  const clang::tooling::Range all(0, text.size());
  return llvm::expectedToOptional(
             clang::tooling::applyAllReplacements(text, clang::format::reformat(style, text, all)))
      .value_or(text);
}

} // namespace

std::string formatSource(const std::string &text) {
  clang::format::FormatStyle style = clang::format::getLLVMStyle();
  style.ColumnLimit = 100;
  style.FixNamespaceComments = false;
  style.BreakStringLiterals = false;
  style.ReflowComments = clang::format::FormatStyle::RCS_Never;
  style.AttributeMacros = {"__global__",       "__device__",       "__host__",        "__shared__",
                           "__constant__",     "__noinline__",     "__forceinline__", "__grid_constant__",
                           "__cluster_dims__", "__launch_bounds__"};
  const std::string laidOut = reformatted(withoutLayout(Tokens(text, cudaLexer)), style);
  style.SeparateDefinitionBlocks = clang::format::FormatStyle::SDS_Always;
  return StringRef(reformatted(laidOut, style)).trim().str() + '\n';
}

} // namespace cushrink
