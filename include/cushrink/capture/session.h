#pragma once

#include "cushrink/compiler/compile.h"

namespace cushrink {

/// What a supervisor is to do with the compile that it runs.
struct Recording {
  /// Where failures and successes go.
  fs::path records;
  Conditions conditions;
  /// A compile that passes a limit is ended. Otherwise the limits bind only cushrink's own runs.
  bool enforcesLimits = false;
  /// No compile is run; the first one's command is only noted as a success.
  bool onlyLooks = false;
};

/// One command's run under the preloaded library, which hands each compiler that it starts to a supervisor.
/// They talk through the session's folder.
class Session {
public:
  explicit Session(const Recording &recording);

  const fs::path &folder() const { return folder_.path(); }
  /// The settings that put a command under watch.
  Words environment() const;

  /// Whether any compiler was started on a source or an object.
  bool sawCompile() const;
  /// The objects of a failed device link whose compiles were not seen.
  std::vector<fs::path> untracedObjects() const;

  // For the supervisor.
  static Recording recordingOf(const fs::path &folder);
  static void noteCompile(const fs::path &folder);
  static void noteUntraced(const fs::path &folder, const std::vector<fs::path> &objects);

private:
  ScratchFolder folder_;
};

} // namespace cushrink
