#pragma once

#include "cushrink/language/ptx/declarations.h"
#include "cushrink/syntax/edit.h"

namespace cushrink {

/// Gives the code that goes before an instruction to note it, if the predicate `isUnset` says so of this
/// register. `guard` is that under which the register is read.
using NoteOfRead = llvm::function_ref<std::string(const ptx::Statement &, StringRef name, StringRef guard,
                                                  StringRef isUnset)>;

/// Gives each register that some path may leave unset a predicate, which says whether the path that was taken
/// has. Data flow cannot tell which paths are taken, and two fillings may both lead a branch the same way.
Edits watchingRegisters(const Tokens &tokens, const std::vector<ptx::Statement> &statements,
                        const ptx::Registers &registers, NoteOfRead note);

} // namespace cushrink
