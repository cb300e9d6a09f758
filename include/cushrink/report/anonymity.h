#pragma once

#include "cushrink/report/report.h"
#include "cushrink/report/word_filter.h"

namespace cushrink {

/// Adds every word of a text, in comments, strings and paths too.
void addWords(StringRef text, std::set<std::string> &words);

/// The words in the user's files, command, paths and environment.
Secrets secretsOf(const Task &task);

/// Takes out of the report all that tells of the user's source or machine, and lists what the repro still has
/// of the secrets, with its strings, comments and flags. Returns `filter`, opened for just that.
WordFilter anonymise(Report &report, const Secrets &secrets, WordFilter filter);

} // namespace cushrink
