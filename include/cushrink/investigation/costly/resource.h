#pragma once

#include "cushrink/failure/failure.h"
#include "cushrink/system/text.h"

namespace cushrink {

/// What a compile that passes a limit takes too much of: seconds, or bytes of memory.
class Resource {
public:
  explicit Resource(Kind kind) : isMemory_(kind == Kind::OutOfMemory) {}

  bool isMemory() const { return isMemory_; }
  double usedBy(const Observation &seen) const { return pick(seen.cpuSeconds, seen.peakBytes); }
  double limitIn(const Limits &limits) const { return pick(limits.seconds, limits.bytes); }
  double limitIn(const ProgramLimits &limits) const { return pick(limits.seconds, limits.bytes); }
  std::string described(double amount) const {
    return isMemory_ ? formatted("{:F0} MB", amount / (1 << 20)) : formatted("{:F1} s", amount);
  }

private:
  double pick(double seconds, std::uint64_t bytes) const {
    return isMemory_ ? static_cast<double>(bytes) : seconds;
  }

  bool isMemory_;
};

} // namespace cushrink
