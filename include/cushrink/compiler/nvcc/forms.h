#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

constexpr std::size_t nvccForms = 5;

/// As `Compiler::form`.
std::optional<Form> nvccForm(std::size_t index, const Task &task, const Compile &original);

} // namespace cushrink
