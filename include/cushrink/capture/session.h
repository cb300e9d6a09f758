#pragma once

#include "cushrink/compiler/run/compile.h"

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
  /// The first crash is recorded as its status shows it, since whoever watches will run that compile anyway.
  bool trustsFirstCrash = false;
  /// Each PTX that is assembled is kept, and no failure is recorded.
  bool keepsPtx = false;
  /// If not empty, each failing step is got past, and what has worked is remembered in this folder.
  fs::path remedies;
  /// The preloaded library. The session sets it.
  std::string library;

  bool watchesSteps() const { return keepsPtx || !remedies.empty(); }
};

/// What the processes of a session tell it.
enum class Note : std::uint8_t {
  /// A compiler was started on a source or an object.
  Compile,
  OrdinaryError,
  /// An object of a failed device link whose compile was not seen.
  UntracedObject,
  /// A failure that could not be recorded, in a sentence.
  Unexamined,
  /// The path of a ptxas that was run.
  Assembler,
  /// A `Rescue` as JSON.
  Rescue,
};

/// One command's run under the preloaded library, which hands each compiler that it starts to a supervisor.
/// They talk through the session's folder.
class Session {
public:
  explicit Session(const Recording &recording);
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;
  ~Session();

  const fs::path &folder() const { return folder_.path(); }
  /// Has `observer`, a library, see the calls of the CUDA driver.
  void observeDriver(const std::string &observer) const;
  /// The settings that put a command under watch.
  const Words &environment() const { return environment_; }
  /// As `become`, under watch.
  int start(const Words &words, Words settings = {}) const;

  /// Each distinct one.
  Words notes(Note kind) const;
  std::vector<fs::path> largeModules() const;

  // For the supervisor. Without a folder there is no session.
  static Recording recordingOf(const fs::path &folder);
  static Words notesIn(const fs::path &folder, Note kind);
  static void note(const fs::path &folder, Note kind, StringRef text = "");

private:
  ScratchFolder folder_;
  Words environment_;
};

} // namespace cushrink
