#include "cushrink/investigation/children.h"

#include "cushrink/compiler/library/drivers.h"
#include "cushrink/investigation/wrong_code/gpu/replayer.h"
#include "cushrink/investigation/wrong_code/shadow/kernel_code.h"
#include "cushrink/language/cuda/worker.h"

namespace cushrink {

std::optional<int> serveAsChild(int argc, char **argv) {
  if (const auto status = serveAsWorker(argc, argv))
    return status;
  if (const auto status = serveAsDriver(argc, argv))
    return status;
  if (const auto status = serveShadowedProgram(argc, argv))
    return status;
  return serveAsReplayer(argc, argv);
}

} // namespace cushrink
