#pragma once

#include "cushrink/system/json.h"

namespace cushrink {

/// What the views of a batch's summary share: its fields as text.

constexpr std::size_t mostFilesShown = 20;

/// Empty unless the field is a string.
std::string textOf(const Json &object, const char *field);
std::string headline(const Json &summary);
/// Each with its toolkit; those beyond `most` are only counted.
Words filesOf(const Json &bug, std::size_t most);
std::string commandOf(const Json &repro);
Words verifiedWorkarounds(const Json &bug);

} // namespace cushrink
