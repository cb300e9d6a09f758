#pragma once

#include <string>

namespace cushrink::ptx {

/// How many instructions do what PTX leaves undefined although a run may not show it: those that reach local
/// or shared memory by an address that comes from no variable, those of shared memory that lack a barrier,
/// and asynchronous ones that lack their fence or their wait. Only the order of the text is heeded, so the
/// count is for comparing a text with its edits.
std::size_t countHazards(const std::string &text);

} // namespace cushrink::ptx
