#include "preloaded.h"

#include "cushrink/process/embedded.h"

CUSHRINK_EMBED(capture, CUSHRINK_CAPTURE_LIBRARY)

namespace cushrink {

const std::string &captureLibrary() {
  static const std::string path = unpackLibrary("capture", captureBytes());
  return path;
}

} // namespace cushrink
