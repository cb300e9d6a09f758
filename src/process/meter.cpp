#include "cushrink/process/meter.h"

namespace cushrink {

std::optional<Ending> Meter::add(const TreeUsage &usage, double waited) {
  if (std::exchange(cpuSeconds_, usage.cpuSeconds()) == usage.cpuSeconds() && !usage.active)
    asleep_ += std::min(waited, 2 * sampleSeconds);
  peakBytes_ = std::max(peakBytes_, usage.residentBytes());
  bool tooLarge = usage.residentBytes() > limits_.bytes;
  // When all sleep, all are late; the last is the one that the others wait for.
  for (const ProcessUsage &process : usage.processes) {
    std::uint64_t &peak = peakOfProgram_[process.program];
    peak = std::max(peak, process.residentBytes);
    double seconds = limits_.seconds;
    if (limits_.culprit && limits_.culprit->program == process.program) {
      seconds = std::min(seconds, limits_.culprit->seconds);
      tooLarge = tooLarge || process.residentBytes > limits_.culprit->bytes;
    }
    if (std::max(process.cpuSeconds, asleep_) > seconds || cpuSeconds_ > signDue_)
      late_ = process.program;
  }
  if (tooLarge)
    return Ending::OutOfMemory;
  return late_.empty() ? std::nullopt : std::optional(Ending::OutOfTime);
}

void Meter::read(StringRef output) {
  if (!limits_.sign.empty() && output.contains(limits_.sign))
    signDue_ = cpuSeconds_ + limits_.secondsAfterSign;
}

Blame Meter::blame() const {
  Blame blame{late_};
  if (late_.empty() && !peakOfProgram_.empty())
    blame.program = llvm::max_element(peakOfProgram_, llvm::less_second())->first;
  for (const auto &[program, peak] : peakOfProgram_)
    if (program != blame.program)
      blame.peakBytesOfOthers = std::max(blame.peakBytesOfOthers, peak);
  return blame;
}

} // namespace cushrink
