#pragma once

// The library that `Session` preloads into every process of a command. It only reports; the thinking is
// cushrink's. It runs inside any program, also between fork and exec, so it uses no C++ library.

namespace preload {

/// The session's folder; null if this process is not being watched.
const char *session();

/// The next definition of a function after this library's.
void *next(const char *name);

} // namespace preload
