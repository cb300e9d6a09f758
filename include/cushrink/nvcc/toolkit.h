#pragma once

#include "cushrink/nvcc/command.h"

namespace cushrink {

struct Toolkit {
  /// nvcc, or ptxas where that was asked for.
  fs::path program;
  /// "13.0.88"; "unknown" if the program does not say.
  std::string version;

  /// "13.0".
  std::string release() const;
  /// The folder above `bin`.
  fs::path root() const;
  /// The same command, run by this toolkit.
  Command adopt(Command command) const;
};

bool isOlder(const Toolkit &a, const Toolkit &b);

/// The toolkit that a program belongs to.
Toolkit identifyToolkit(const fs::path &program);

/// Every toolkit on this machine, oldest first, each version once.
std::vector<Toolkit> findToolkits();

/// The toolkit that `wanted` names: a version, whole or in part, or a path.
Toolkit chooseToolkit(const std::string &wanted);

/// Points the command at a real program, the `wanted` toolkit's if one is given, and returns its toolkit.
Toolkit bindToolkit(Command &command, const std::string &wanted);

/// Where `toolkits install` puts toolkits.
fs::path ownToolkitFolder();

} // namespace cushrink
