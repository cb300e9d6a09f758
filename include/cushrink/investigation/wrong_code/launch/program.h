#pragma once

#include "cushrink/investigation/wrong_code/gpu/difference.h"
#include "cushrink/syntax/origins.h"

/// A launch as a program: data in `__managed__` variables, and a `main` that sets them and launches.
namespace cushrink {

/// The name that an allocation has in a program.
std::string arrayNameOf(std::size_t region);

/// Whether a lambda's type is among the kernel's template arguments, so that no other code can name it.
bool namesLambda(const std::string &kernel);

/// The source with a `main` that makes this one launch, from data in literals. Empty if there is too much
/// data, or the kernel cannot be named.
std::optional<Source> programFor(const Source &source, const Launch &launch);

/// The variables that stand for `threadIdx` and its kin in a program that runs as one thread.
constexpr const char *threadVariable = "cushrink_threadIdx";

/// The program as it runs the launch's last block alone or, given a `thread`, only that thread of it.
Source narrowed(const Source &program, const Launch &launch,
                const std::optional<std::array<unsigned, 3>> &thread);

/// A program made ready to run without its host code.
struct Replayable {
  /// With a kernel that does on the device what `main` does before its launch.
  std::string text;
  /// The kernel as `main` names it, and the launch's shape.
  Launch launch;
};
std::optional<Replayable> replayableOf(const std::string &program);

/// The program as it asks for its launch's shared memory, if that is more than a kernel has by default.
std::string withRoomFor(const Launch &launch, const std::string &program);

/// The program with an end that prints what became of its launch, and fails if that has faulted.
std::string withCheckForFault(const std::string &program);

/// The program with an end that prints the value, and fails if it is not the expected one. `type` is the
/// variable's in PTX, and `expected` all of its bytes.
std::string withCheck(const std::string &program, const std::string &variable, StringRef type,
                      const Bytes &expected, std::size_t offset);

/// A literal for a value of this PTX type; empty if there is none.
std::string literalOf(const Bytes &bytes, StringRef type);

} // namespace cushrink
