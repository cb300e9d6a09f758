#pragma once

#include "cushrink/report/report.h"

namespace cushrink {

/// Every word in the user's own source files and headers, comments and strings included.
Words wordsOfUser(const Task &task);

/// Takes out of the report all that tells of the user's source or machine, and lists what the repro still has
/// of `usersWords`, with its strings, comments and the flags that carry a path or a macro.
void anonymise(Report &report, const Words &usersWords);

} // namespace cushrink
