#pragma once

#include "cushrink/system/files.h"

namespace cushrink {

/// Makes a built library part of this program, so that the program stays one file. Use it once, outside any
/// namespace; `NAME##Bytes()` then gives the library.
#define CUSHRINK_EMBED(NAME, FILE)                                                                           \
  asm(".section .rodata\n" #NAME "Start: .incbin \"" FILE "\"\n" #NAME "End:\n.previous");                   \
  extern "C" __attribute__((visibility("hidden"))) const char NAME##Start[], NAME##End[];                    \
  static llvm::StringRef NAME##Bytes() {                                                                     \
    return {NAME##Start, static_cast<std::size_t>(NAME##End - NAME##Start)};                                 \
  }

/// A path from which LD_PRELOAD can load the library while this process lives; empty if there is none.
std::string unpackLibrary(const std::string &name, StringRef library);

/// The setting of LD_PRELOAD that adds a library to those `preloaded`.
std::string preloading(StringRef preloaded, StringRef library);

} // namespace cushrink
