#pragma once

#include "cushrink/investigation/wrong_code/gpu/launch.h"

/// What cushrink and the library that shadows a program's launches agree on. Each kernel that a process
/// launches has a folder in the session's `kernels`.
namespace cushrink::shadowing {

constexpr const char *settingsFile = "shadowing";
constexpr const char *kernelsFolder = "kernels";
constexpr const char *imagesFolder = "images";

struct Settings {
  /// Otherwise launches are passed over while comparing has taken more than its share of the time.
  bool comparesAll = false;
  /// A kernel's own module need not hold its PTX.
  bool hasOtherPtx = false;
  /// For a kernel at -O0.
  double seconds = 0;
  /// If named, this launch of this kernel is saved before it can end the process, and nothing is compared.
  std::string kernel;
  std::size_t ordinal = 0;
};
template <class Stream> void fields(Stream &s, Settings &v) {
  s(v.comparesAll, v.hasOtherPtx, v.seconds, v.kernel, v.ordinal);
}

/// The builds of a kernel that stand beside the program's own. All have exact arithmetic.
enum class Purpose : std::uint8_t {
  /// Not optimised, and saves what it overwrites.
  Reference,
  /// Saves what it reads as well.
  Tracer,
  /// Optimised as the program's is.
  Twin,
};

/// Written to `request`, for `cushrink --prepare-kernel`.
constexpr const char *prepareFlag = "--prepare-kernel";
struct Request {
  std::string kernel;
  /// A copy of the module; empty if the kernel is known to have no PTX.
  std::string image;
  /// The program or library that holds the module, if one does.
  std::string holder;
  /// 90 for sm_90.
  unsigned device = 0;
  unsigned registers = 0;
  Purpose build = Purpose::Reference;
};
template <class Stream> void fields(Stream &s, Request &v) {
  s(v.kernel, v.image, v.holder, v.device, v.registers, v.build);
}

struct Variable {
  /// In the program's module.
  std::string symbol;
  /// In the build's: a constant that gets a copy, or else a pointer that is set to the program's variable.
  std::string own;
  bool isConstant = false;
};
template <class Stream> void fields(Stream &s, Variable &v) { s(v.symbol, v.own, v.isConstant); }

/// Written to `reply`.
struct Reply {
  /// Why there is no such build.
  std::string refusal;
  /// Empty if no ptxas is at hand, and the driver must compile the PTX.
  std::string cubin;
  std::string ptx;
  std::vector<Variable> variables;
  /// Some accesses are not instrumented, so the allocations that the parameters point into are saved whole.
  bool needsCover = false;
  /// The program's build may round in another way.
  bool isInexact = false;
  bool readsTextures = false;
  /// A difference says nothing, for this reason.
  std::string excuse;
};
template <class Stream> void fields(Stream &s, Reply &v) {
  s(v.refusal, v.cubin, v.ptx, v.variables, v.needsCover, v.isInexact, v.readsTextures, v.excuse);
}

/// Mapped into the process as `tally`, so that it is right however that ends.
struct Tally {
  std::uint64_t launches;
  std::uint64_t compared;
  /// Of those, the ones that agree only with exact arithmetic.
  std::uint64_t rounded;
  /// Passed over for lack of time.
  std::uint64_t skipped;
  /// If the program's build of the kernel has faulted or hung: in which of the kernel's launches.
  Fate fate;
  std::uint64_t fatalOrdinal;
};

/// Why the kernel's other launches were not compared.
constexpr const char *reasonFile = "reason";
constexpr const char *noPtx = "no PTX";
/// Ends the name of a saved `Launch`. Its start is the time.
constexpr const char *launchSuffix = ".launch";

} // namespace cushrink::shadowing
