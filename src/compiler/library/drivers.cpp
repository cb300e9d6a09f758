#include "cushrink/compiler/library/drivers.h"

#include "cushrink/process/embedded.h"

#include <sys/prctl.h>

CUSHRINK_EMBED(shared, CUSHRINK_COMPILERS "/library/driver.h")
CUSHRINK_EMBED(nvrtc, CUSHRINK_COMPILERS "/nvrtc/driver.c")
CUSHRINK_EMBED(nvvm, CUSHRINK_COMPILERS "/nvvm/driver.c")
CUSHRINK_EMBED(nvjitlink, CUSHRINK_COMPILERS "/nvjitlink/driver.c")

// The build gives each driver's `main` this name.
extern "C" int nvrtc_main(int, char **), nvvm_main(int, char **), nvjitlink_main(int, char **);

namespace cushrink {
namespace {

constexpr StringRef driverFlag = "--driver";

struct Driver {
  StringRef compiler;
  StringRef (*source)();
  int (*run)(int, char **);
};

const Driver &driverOf(StringRef compiler) {
  static constexpr auto drivers = std::to_array<Driver>({{"nvrtc", nvrtcBytes, nvrtc_main},
                                                         {"nvvm", nvvmBytes, nvvm_main},
                                                         {"nvjitlink", nvjitlinkBytes, nvjitlink_main}});
  return drivers.at(
      llvm::find_if(drivers, [&](const Driver &driver) { return driver.compiler == compiler; }) -
      drivers.begin());
}

} // namespace

std::string driverSourceOf(StringRef compiler) {
  return (sharedBytes().split('\n').second + driverOf(compiler).source().split('\n').second).str();
}

Words driverCallOf(StringRef compiler) { return {"/proc/self/exe", driverFlag.str(), compiler.str()}; }

std::optional<int> serveAsDriver(int argc, char **argv) {
  if (argc < 4 || argv[1] != driverFlag)
    return std::nullopt;
  // A limit on one program goes by this name.
  prctl(PR_SET_NAME, argv[2]);
  return driverOf(argv[2]).run(argc - 2, argv + 2);
}

} // namespace cushrink
