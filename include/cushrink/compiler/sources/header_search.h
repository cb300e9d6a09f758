#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/language/cuda/inline_headers.h"
#include "cushrink/language/language.h"

namespace cushrink {

/// A source of the task with the user's headers copied in. `macros` are defined beside the command's own.
Source withUsersHeaders(const fs::path &file, const Task &task, const Words &macros = {});

/// The language of a repro's text that may still have `#include`s: what those bring in is its prelude.
SharedLanguage languageFor(StringRef text, Command command, const Runner &runner);

} // namespace cushrink
