#pragma once

#include "cushrink/investigation/wrong_code/code/assembler.h"
#include "cushrink/investigation/wrong_code/shadow/protocol.h"
#include "cushrink/syntax/origins.h"

namespace cushrink {

/// What has made a kernel's code, which decides how a user changes its ptxas.
enum class Maker : std::uint8_t { Unknown, Nvcc, Nvrtc, NvJitLink, Triton, Xla, Driver };

/// The PTX of a kernel that a program has launched. Each text is `kernelAlone`.
struct KernelCode {
  /// What the program's code was made from.
  std::optional<Source> own;
  /// Of a reference build, where that is what it is compared with; and then of the user's own build without
  /// contraction.
  std::optional<Source> reference;
  std::optional<Source> twin;
  /// Why there is none.
  std::string refusal;
  Maker maker = Maker::Unknown;
  /// The file that `own` is from, if its compile was seen.
  fs::path kept;
  /// The likeliest to have made the code first, and the driver among them.
  std::vector<Assembler> assemblers;

  /// With exact arithmetic.
  Source referenceText() const;
  Source twinText() const;
  /// Whether the program's build may round in another way than these.
  bool isInexact() const;
};

/// In a session's folder: the installed ptxas programs, and folders with the modules of those other builds.
constexpr const char *assemblersFile = "assemblers";
constexpr const char *referencesFolder = "references", *twinsFolder = "twins";

KernelCode codeOf(const fs::path &session, const shadowing::Request &request, const Runner &runner);

/// If a shadowed program has started this process, makes the build that it asks for.
std::optional<int> serveShadowedProgram(int argc, char **argv);

} // namespace cushrink
