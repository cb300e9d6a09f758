#pragma once

// The one library that a `Session` preloads into every process of a command. It only reports; the thinking is
// cushrink's. Each program pays for loading it, so it is a few pages, and does next to nothing until it meets
// a compiler. It also runs between fork and exec, so it uses no C++ library.

#include "cushrink/capture/protocol.h"

#include <climits>

namespace cushrink::watching {

/// The session's folder; null if this process is not being watched.
const char *session();
/// The path of a file in it.
const char *inSession(const char *name, char (&path)[PATH_MAX]); // NOLINT(modernize-avoid-c-arrays)

/// The next definition of a function after this library's.
void *next(const char *name);

/// Notes those that have been loaded since the last call.
void noteLargeModules();

} // namespace cushrink::watching
