#pragma once

#include "cushrink/compiler/library/library.h"

namespace cushrink {

const LibraryCompiler &nvjitlinkCompiler();

} // namespace cushrink
