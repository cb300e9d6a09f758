#pragma once

#include "cushrink/system/files.h"

namespace cushrink {

/// A .tar.gz of files, by name, inside one folder. It records no owner and no time.
std::string packArchive(StringRef folder, const std::vector<std::pair<std::string, std::string>> &files);

} // namespace cushrink
