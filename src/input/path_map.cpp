#include "cushrink/input/path_map.h"

#include "cushrink/process/reaper.h"
#include "cushrink/system/regex.h"

namespace cushrink {

std::string PathMap::toUsers(StringRef text) const {
  // An earlier run's scratch folder may still be in what it saved.
  static const Regex root(formatted("(?:/[^/\\s]+)*/{}\\w+/\\w+", scratchPrefix));
  return hasCopies() ? root.replaceAll(replaceAll(text, copies_, ""), "") : text.str();
}

std::string PathMap::toCopy(StringRef path) const {
  const std::string copy = copies_ + toUsers(path);
  return isFile(copy) ? copy : path.str();
}

} // namespace cushrink
