#pragma once

#include "cushrink/compiler/command/command.h"

namespace cushrink {

/// One installation of a compiler.
struct Toolkit {
  fs::path program;
  /// "13.0.88"; "unknown" if the program does not say.
  std::string version;

  /// "13.0".
  std::string release() const;
  /// "12.6.2" for one that was installed as that patch release; otherwise the release.
  std::string label() const;
  /// Whether it is of this version, whole or in part.
  bool is(const std::string &wanted) const;
  /// The folder above `bin` or `lib`.
  fs::path root() const;
  /// The folders of the headers that come with it or with the system.
  std::vector<fs::path> libraries() const;
  /// The same command, run by this toolkit.
  Command adopt(Command command) const;
};

bool isOlder(const Toolkit &a, const Toolkit &b);

Toolkit identifyToolkit(const Compiler &compiler, const fs::path &program);

/// Every installation of the compiler on this machine, oldest first, each version once; if any are `wanted`,
/// only those.
std::vector<Toolkit> findToolkits(const Compiler &compiler, const Words &wanted = {});
/// Likewise, with `own` in place of any other of its version.
std::vector<Toolkit> toolkitsBeside(const Compiler &compiler, const Toolkit &own, const Words &wanted);

/// The installation that `wanted` names: a version, whole or in part, or a path.
Toolkit chooseToolkit(const Compiler &compiler, const std::string &wanted);

/// Points the command at a real program, the `wanted` toolkit's if one is given, and returns its toolkit.
Toolkit bindToolkit(Command &command, const std::string &wanted);

} // namespace cushrink
