#pragma once

#include "cushrink/syntax/origins.h"

namespace cushrink {

/// A kernel as it was copied out of a program. The file says where its lines came from, in lines of the form
/// `#line 12 "app.py"`, and where the compile was asked for, as `#call 80 "app.py"`.
struct CapturedKernel {
  /// Without those lines.
  Source source;
  /// "app.py:80"; empty if it is not known.
  std::string call;
};

CapturedKernel readCaptured(const fs::path &file);

} // namespace cushrink
