#pragma once

// The library that sees a program's calls of the driver. Before a launch it runs the same PTX, not optimised,
// on the same memory; puts the memory back; lets the real launch run; and compares. A launch that differs is
// saved for cushrink to judge.

#include "cushrink/capture/observer.h"
#include "cushrink/investigation/wrong_code/gpu/driver.h"
#include "cushrink/investigation/wrong_code/shadow/protocol.h"
#include "cushrink/process/message.h"

#include <climits>
#include <functional>
#include <memory>
#include <span>

namespace cushrink::shadowing {

using watching::Call;

/// One build of a kernel, loaded beside the program's.
struct StandIn {
  Reply reply;
  Handle module = nullptr;
  Handle function = nullptr;
  /// The program's variables, without their bytes' values; and for each constant, this module's copy.
  struct Shared {
    std::string symbol;
    Address address;
    std::size_t size;
    Address copy;
  };
  std::vector<Shared> variables;
};

/// One kernel in one context.
struct Kernel {
  std::string folder;
  Request request;
  Tally *tally = nullptr;
  /// The module or the library that it is in.
  Handle owner = nullptr;
  bool isInLibrary = false;
  std::vector<std::size_t> offsets;
  std::vector<std::size_t> sizes;
  std::array<std::optional<StandIn>, 3> builds;
  /// The twin is compared in place of the program's build, which rounds in another way.
  bool needsTwin = false;
  unsigned suspects = 0;
  bool isGivenUp = false;

  /// Null if there is no such build.
  const StandIn *build(Purpose which);
  void giveUp(const std::string &reason);
};

/// All that follows is called under this lock, apart from the two functions that take a `Call` to launch.
std::recursive_mutex &theLock();
const Settings &settings();
/// Seconds spent waiting for cushrink to compile.
double &secondsCompiling();

// modules.cpp

/// For a call that loads or unloads code, after it has succeeded.
void noteModuleCall(const Call &call);
/// A graph will name a library's kernel by its function in this context, which does not lead to the library.
void noteCapturedKernel(Handle kernel);
std::shared_ptr<Kernel> kernelOf(Handle function);
/// Copies the values from where the program's call has them.
void takeParameters(const Kernel &kernel, void **pointers, void **extra, Launch &launch);

// compare.cpp

/// `real` makes the program's own launch. Returns its status.
int shadow(Kernel &kernel, Launch &launch, Handle stream, const std::function<int()> &real);
/// Whether `shadow` would now compare a launch of the kernel.
bool wouldCompare(Kernel &kernel);
/// Counts a launch that `shadow` does not see.
void passOver(Kernel &kernel);
/// Gives the device back the memory of this context's log. False if it had none.
bool releaseLog();
void forgetContexts();

// graphs.cpp

/// For a call that makes or changes an executable graph, after it has succeeded.
void noteGraphCall(const Call &call);
int launchGraph(const Call &call, Handle stream);

} // namespace cushrink::shadowing
