#pragma once

#include "cushrink/system/files.h"

#include <nlohmann/json.hpp>

namespace cushrink {

using Json = nlohmann::ordered_json;

/// Indented, with a final newline. Bytes that are not UTF-8 become U+FFFD.
std::string toText(const Json &value);

/// Reads a JSON file in any encoding that `decodeText` knows.
Json readJson(const fs::path &path);

/// Reads a file that cushrink stored, refusing one whose `schema` is newer than `newestSchema`.
Json readStored(const fs::path &path, int newestSchema);

} // namespace cushrink
