#pragma once

#include "cushrink/system/text.h"

/// Text from source files and compilers stays text, whatever characters it holds.
namespace cushrink {

/// Markdown: a fenced block, code within a line, and prose (also for a table's cell).
std::string codeBlock(StringRef text, StringRef language = "");
std::string inlineCode(StringRef text);
std::string markdownText(StringRef text);
/// As `markdownText`, for our own sentences, in which backticks mark code.
std::string markdownSentence(StringRef text);

/// For HTML and XML, in an element or an attribute.
std::string xmlText(StringRef text);

/// Of what a page quotes, which is read on one screen.
constexpr std::size_t mostQuotedLines = 40, longestLine = 240;

/// Each absolute path becomes its last part. Even one in a toolkit may pass through a home folder.
std::string withoutFolders(std::string text);

} // namespace cushrink
