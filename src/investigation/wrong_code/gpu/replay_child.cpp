
#include "cushrink/compiler/command/option.h"
#include "cushrink/investigation/wrong_code/gpu/driver.h"
#include "cushrink/investigation/wrong_code/gpu/replayer.h"

#include <llvm/ADT/ScopeExit.h>

#include <csignal>
#include <unistd.h>

namespace cushrink {
namespace {

template <class... Arguments> bool driverDoes(const char *name, Arguments... arguments) {
  return callDriver(dlsym, name, arguments...) == 0;
}

/// Makes each pointer into one of `from` point to the same place of its partner in `to`.
Bytes relocated(Bytes bytes, const std::vector<Region> &from, const std::vector<Region> &to) {
  constexpr Address lowest = Address{1} << 32, highest = Address{1} << 48;
  for (std::size_t at = 0; at + sizeof(Address) <= bytes.size(); at += sizeof(Address)) {
    auto word = valueAt<Address>(bytes, at);
    if (const Region *region = word >= lowest && word < highest ? regionOf(from, word) : nullptr) {
      word += to[region - from.data()].address - region->address;
      std::memcpy(bytes.data() + at, &word, sizeof word);
    }
  }
  return bytes;
}

bool start(Handle function, const Launch &launch, void **parameters) {
  constexpr int mostDynamicSharedBytes = 8;
  driverDoes("cuFuncSetAttribute", function, mostDynamicSharedBytes, launch.sharedBytes);
  return driverDoes("cuLaunchKernel", function, launch.grid[0], launch.grid[1], launch.grid[2],
                    launch.block[0], launch.block[1], launch.block[2], launch.sharedBytes, Handle(),
                    parameters, Handle()) &&
         driverDoes("cuCtxSynchronize");
}

bool download(Bytes &bytes, Address from) {
  return bytes.empty() || driverDoes("cuMemcpyDtoH_v2", bytes.data(), from, bytes.size());
}

/// Runs the kernel with the saved parameters, or with those that the module's own set-up makes.
bool runKernel(Handle module, const std::string &kernel, const Launch &launch, Bytes parameters) {
  Handle function = nullptr;
  Handle setup = nullptr;
  Address address = 0;
  std::size_t size = 0;
  if (!driverDoes("cuModuleGetFunction", &function, module, kernel.c_str()))
    return false;
  if (driverDoes("cuModuleGetFunction", &setup, module, setupKernel)) {
    if (!start(setup, {}, nullptr) ||
        !driverDoes("cuModuleGetGlobal_v2", &address, &size, module, parametersVariable))
      return false;
    parameters.resize(size);
    download(parameters, address);
  }
  std::vector<std::size_t> offsets;
  std::vector<void *> pointers;
  for (std::size_t offset = 0; driverDoes("cuFuncGetParamInfo", function, offsets.size(), &offset, &size) &&
                               offset + size <= parameters.size();) {
    offsets.push_back(offset);
    pointers.push_back(parameters.data() + offset);
  }
  std::size_t beyond = 0;
  return !driverDoes("cuFuncGetParamInfo", function, offsets.size(), &beyond, &size) &&
         (setup != nullptr || offsets == launch.offsets) && start(function, launch, pointers.data());
}

std::optional<Memory> replayed(const ReplayRequest &request) {
  const auto &[cubin, kernel, symbols, launch] = request;
  Handle module = nullptr;
  if (!driverDoes("cuModuleLoad", &module, cubin.c_str()))
    return std::nullopt;
  std::vector<Address> allocations;
  const llvm::scope_exit release([&] {
    for (const Address allocation : allocations)
      driverDoes("cuMemFree_v2", allocation);
    driverDoes("cuModuleUnload", module);
  });
  std::vector<Region> here;
  for (const auto &[region, symbol] : llvm::zip(launch.regions, symbols)) {
    Region &placed = here.emplace_back();
    std::size_t size = region.bytes.size();
    // A variable that the module has lost may still be pointed to.
    if (symbol.empty() ||
        !driverDoes("cuModuleGetGlobal_v2", &placed.address, &size, module, symbol.c_str())) {
      if (!driverDoes("cuMemAlloc_v2", &placed.address, size + 1))
        return std::nullopt;
      allocations.push_back(placed.address);
    }
    placed.bytes.resize(size);
  }
  for (const auto &[region, placed] : llvm::zip(launch.regions, here))
    if (const Bytes bytes = relocated(region.bytes, launch.regions, here); !bytes.empty())
      driverDoes("cuMemcpyHtoD_v2", placed.address, bytes.data(),
                 std::min(bytes.size(), placed.bytes.size()));
  if (!runKernel(module, kernel, launch, relocated(launch.parameters, launch.regions, here)))
    return std::nullopt;
  Memory memory;
  for (Region &placed : here)
    if (!download(placed.bytes, placed.address))
      return std::nullopt;
  for (const Region &placed : here)
    memory.push_back(relocated(placed.bytes, here, launch.regions));
  return memory;
}

} // namespace

std::optional<int> serveAsReplayer(int argc, char **argv) {
  if (argc != 2 || StringRef(argv[1]) != replayFlag)
    return std::nullopt;
  Handle context = nullptr;
  if (!driverDoes("cuInit", 0U) || !driverDoes("cuDevicePrimaryCtxRetain", &context, 0) ||
      !driverDoes("cuCtxSetCurrent", context))
    return 1;
  while (const auto request = Server::nextRequest<ReplayRequest>()) {
    const std::optional<Memory> answer = replayed(*request);
    // After a fault the context is of no more use.
    if (!driverDoes("cuCtxSynchronize") || !Server::reply(answer))
      _exit(1);
  }
  return 0;
}

} // namespace cushrink
