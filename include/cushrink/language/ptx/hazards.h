#pragma once

#include <set>
#include <string>

namespace cushrink::ptx {

/// What PTX leaves undefined although a run may not show it: an address in local or shared memory that comes
/// from no variable, an access to shared memory that lacks a barrier, and asynchronous work that lacks its
/// fence or its wait. Each is named by what it lacks and by an operand, as in "no barrier: [%r1+8]". Only the
/// order of the text is heeded, so this is for comparing a text with its edits.
std::set<std::string> hazardsIn(const std::string &text);

} // namespace cushrink::ptx
