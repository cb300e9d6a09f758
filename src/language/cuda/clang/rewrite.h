#pragma once

#include "cushrink/language/cuda/ast_passes.h"
#include "index.h"

/// The pieces that passes build their edits from.
namespace cushrink {

/// The type as source text, or a declaration of `name` with it. Empty if it has no name, as a lambda has
/// none.
std::string spell(const Ast &ast, clang::QualType type, StringRef name = "");
/// A pack gives its elements with commas between. Nothing if an argument cannot be written.
std::optional<std::string> spell(const Ast &ast, llvm::ArrayRef<clang::TemplateArgument> arguments);

/// The type of the expression at a site, in its first instantiation if it is in a template; null if unknown.
clang::QualType typeAt(Ast &ast, const Site &site);
/// Whether the site is the `s(1, 2)` of `S s(1, 2);`, which no other expression can replace.
bool isDeclarator(const Site &site);
/// Whether the site is assigned to, or has its address taken.
bool isWrittenTo(const Index &index, const Site &site);

/// The text of a span after the edits that lie in it.
std::string textWith(const Ast &ast, Span span, const Edits &edits);
/// The text in parentheses, unless it binds tightly enough without.
std::string asOperand(StringRef text);
/// A name that the text does not use, different for each `seed`.
std::string freshName(const Ast &ast, StringRef stem, Offset seed);

/// The tokens in the span that spell the name, apart from members after `.` and `->`.
std::vector<int> mentionsOf(Ast &ast, StringRef name, Span span);
std::vector<int> mentionsOf(Ast &ast, StringRef name);

/// Writes in the arguments of the templates around `instance`, for code that is to stand outside of them.
/// False if one cannot be written.
bool bindTemplateArguments(Ast &ast, const clang::DeclContext *instance, Span span, Edits &edits);

/// The statement with its semicolon, and with the CUDA keywords and pragmas before it.
Span wholeStatement(const Ast &ast, const Site &site);
/// Where code of an instantiation is written; a statement as a whole.
std::optional<Span> writtenSpanOf(Ast &ast, const clang::Stmt *node);
/// Leaves of an instantiation's `if constexpr` what it does not discard. No edits for any other `if`.
Edits keepChosenBranch(Ast &ast, const clang::IfStmt *choice);
/// Deletes the item of a comma-separated list that holds the span.
Edit eraseItemAround(const Ast &ast, Span span);
/// Deletes every declaration of an entity that has a unit, or a statement, to itself.
Edits eraseDeclarations(Ast &ast, const clang::Decl *declaration);
/// Likewise, for one whose text is copied: the deletion must not swallow an edit that the copy lacks.
Edits eraseCopiedDeclarations(Ast &ast, const clang::Decl *declaration);
/// Deletes the constructors' initialisers that are `chosen`.
Edits eraseInitialisers(Ast &ast, const clang::CXXRecordDecl *record,
                        llvm::function_ref<bool(const clang::CXXCtorInitializer &)> chosen);

/// The parentheses of a function's parameter list; -1 for the first if they cannot be found.
TokenRange parameterList(const Ast &ast, const clang::FunctionDecl *function);
/// Whether a parameter can be added without changing any other code.
bool isEntryPoint(Ast &ast, const clang::FunctionDecl *function);
Edit appendParameter(const Ast &ast, const clang::FunctionDecl *function, const std::string &declaration);

/// Adds the edits, which mention `tags` at `place`. If some are declared only further down, adds instead each
/// way of putting the declarations in order.
void addInOrder(Ast &ast, const Edits &edits, Offset place, llvm::ArrayRef<const clang::NamedDecl *> tags,
                Candidates &candidates);

} // namespace cushrink
