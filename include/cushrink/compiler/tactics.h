#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

/// One form in which the input can be reduced.
struct Form {
  Source source;
  /// Its inputs are the repro's files, and it has no folder.
  Command command;
  SharedLanguage language;
  /// A shortcut that can be trusted; without one, each test runs the whole command.
  std::optional<Replay> test;
  /// A faster one that cannot be trusted to accept a text, but can reject most.
  std::optional<Replay> filter;
};

/// A file that helps the reader of a repro.
struct Attachment {
  std::string name;
  std::string text;
  /// As it goes on from "holds".
  std::string description;
};

/// What the user writes in their source for a variation that is no flag of theirs, and where.
struct SourceSetting {
  std::string text;
  std::string place;
};

/// What is known of how to reduce and explain the failures of one compiler.
class Tactics {
public:
  virtual ~Tactics() = default;

  /// How many forms there are. They are ordered from the fastest to the most faithful.
  virtual std::size_t forms() const { return 1; }
  /// Empty if it does not apply to the failure of `original`, a compile of the task's command. Unless a
  /// compiler knows better, the one form is the sources as they are.
  virtual std::optional<Form> form(std::size_t index, const Task &task, const Compile &original) const;
  /// A form of a reduced text that leans less on its command and its headers, to be reduced further if it
  /// fails alike.
  virtual std::optional<Form> plainerForm(const Form & /*reduced*/, const Task & /*task*/,
                                          const Failure & /*failure*/) const {
    return std::nullopt;
  }
  /// For preprocessed text. Empty if the compiler has none that leads to this failure's step.
  virtual std::optional<Replay> shortcut(const Command & /*command*/, const Failure & /*failure*/,
                                         const SharedLanguage & /*language*/,
                                         const Runner & /*runner*/) const {
    return std::nullopt;
  }
  /// The mangled name of the function that the compiler was working on, if it can be found out.
  virtual std::string suspectOf(const Task & /*task*/, const Compile & /*original*/,
                                const Limits & /*limits*/) const {
    return "";
  }

  /// Whether something else accepts the source on which the task's compile ended in an error.
  virtual bool hasControlFor(const Task & /*task*/, const Compile & /*compiled*/) const { return false; }
  /// The command with its flags changed in each way that tends to avoid the failure, each with the failure
  /// whose step its shortcut must reach.
  virtual std::vector<std::pair<Command, Failure>> controls(const Command & /*command*/,
                                                            const Failure & /*failure*/) const {
    return {};
  }
  /// Other readers of the form's text, which must go on accepting it if they accept the original.
  virtual std::vector<Replay> otherReaders(const Task & /*task*/, const Form & /*form*/) const { return {}; }

  /// What else there is to say of a verified repro, in sentences.
  virtual Words findingsOn(const Task & /*task*/, const Compile & /*original*/, const Replay & /*repro*/,
                           const std::string & /*text*/) const {
    return {};
  }
  /// The flags that can matter to the failure, apart from the command's own.
  virtual std::vector<Variation> variations(const Command &command, const Failure &failure) const = 0;
  /// Those that depend on what the source says.
  virtual std::vector<Variation> variationsIn(StringRef /*text*/) const { return {}; }
  virtual std::optional<SourceSetting> settingFor(const Task & /*task*/,
                                                  const Variation & /*variation*/) const {
    return std::nullopt;
  }
  virtual std::optional<Attachment> attachmentFor(const Command & /*command*/, const std::string & /*text*/,
                                                  const Runner & /*runner*/) const {
    return std::nullopt;
  }
  /// No small text that compiles as it should keeps a step busy for longer.
  virtual double ordinarySeconds() const { return 0.5; }
  /// The command that names each optimisation pass as it starts, and skips those past the limit.
  virtual std::optional<Command> withPassLimit(const Command & /*command*/, const Failure & /*failure*/,
                                               int /*limit*/) const {
    return std::nullopt;
  }
};

} // namespace cushrink
