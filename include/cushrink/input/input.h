#pragma once

#include "cushrink/input/path_map.h"
#include "cushrink/records/record.h"
#include "cushrink/syntax/units.h"

namespace cushrink {

/// What the user has given to `reduce`, `check` or `sweep`.
struct InputRequest {
  /// It has no command or toolkit yet.
  Task task;
  /// What follows `--`, and the other words.
  Words command;
  Words operands;
  /// As --toolkit names it.
  std::string toolkit;
  /// For messages.
  std::string subcommand;
  /// Nothing of the user's may be printed.
  bool anonymous = false;

  /// What the input is for, which decides how a command or a file is taken.
  enum class Use : std::uint8_t { Compiling, Running, Testing } use = Use::Compiling;
};

/// Where a compile was found, if under another command.
struct FoundIn {
  std::string command;
  std::size_t otherFailures = 0;
  /// The line that reduces them all.
  std::string batchLine;
};

/// What there is to say when no failure is found.
struct Absence {
  /// In place of the usual words, unless it is empty.
  std::string verdict;
  Words findings;
};

/// One compile, wherever it came from: a command, a build, a record, a bare or a preprocessed file, Windows.
struct Input {
  Task task;
  /// If set, it stands for the first compile. It may look for the failing command, and leave that in the
  /// task.
  std::function<Compile(Task &)> search;
  /// What the compile has been seen to do under the user's build.
  std::optional<Failure> seenInBuild;

  /// In place of a compile: a command whose kernels are in question.
  Words program;

  // How the user knows it.

  PathMap paths;
  /// Where they are not the task's: the command, or only its inputs.
  std::optional<Command> shownCommand;
  Words shownInputs;
  /// The program that the user's command named, where another is run in its place.
  std::string standsFor;
  std::optional<FoundIn> foundIn;
  /// All of a build's failures, if it had several.
  std::vector<Record> failures;
  Words findings;
  /// False if the task's source was made from the user's, so that no patch to it would help.
  bool hasUsersFiles = true;
  /// The text of a line of a file that is not on this machine.
  std::function<std::string(const std::string &file, unsigned line)> lineOf;

  // What it adds to the result.

  std::function<Absence(const Task &, Observation &)> withoutFailure;
  std::function<Words(const Task &, const Failure &, const Command &repro, const std::string &text)>
      findingsOn;
  std::function<NamedTexts(const Command &repro)> filesBeside;

  /// The compile that has generated the task's input and run its command, and so has failed with it.
  std::shared_ptr<const Input> caller;
  /// What to reduce if the task does not fail here.
  std::shared_ptr<const Input> otherwise;
  /// The name and the text of a script that judges it, in place of a compile.
  std::pair<std::string, std::string> ownTest;
  /// Files that must last as long as the input.
  std::vector<std::shared_ptr<const void>> scratch;
};

/// A command that is not a compiler's own is run here, to find the compile that fails.
Input takeInput(const InputRequest &request);

// One function for each way in.

Input inputOfCall(const Words &words, const fs::path &folder, const InputRequest &request);
Input inputOfBuild(const Words &words, const InputRequest &request);
/// With `mayUseInPlace`, the user's files are used if they are still as recorded.
Input inputOfRecord(const Record &record, bool mayUseInPlace, const InputRequest &request);
Input inputOfFile(const fs::path &file, const InputRequest &request);
/// `toolkit` is that of the user's command, if it names one.
Input inputOfPreprocessed(const fs::path &file, const Words &flags, const std::string &toolkit,
                          const InputRequest &request);
/// For a command that has been run, and in which no compiler failed.
Input settledInput(const InputRequest &request, const Observation &seen, const std::string &verdict = "");

} // namespace cushrink
