#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

const Compiler &ptxasCompiler();

} // namespace cushrink
