#include "cushrink/process/gpu.h"

#include "cushrink/process/run.h"

namespace cushrink {

std::string findGpu() {
  if (const auto smi = findProgram("nvidia-smi")) {
    const Outcome outcome = run({{*smi, "--query-gpu=name,driver_version", "--format=csv,noheader"}});
    if (outcome.succeeded() && !outcome.output.empty())
      return replaceAll(StringRef(outcome.output).split('\n').first, ", ", ", driver ");
  }
  return fs::exists("/dev/nvidiactl") || fs::exists("/dev/nvhost-gpu") ? "an NVIDIA GPU" : "";
}

} // namespace cushrink
