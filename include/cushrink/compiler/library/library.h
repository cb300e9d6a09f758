#pragma once

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/sources/snapshot.h"
#include "cushrink/compiler/tactics.h"

namespace cushrink {

/// What a client has told a library about one program, in order, as the preloaded library noted it.
struct Journal {
  NamedTexts entries;
  /// The journals of the calls whose results this one may have been given.
  std::vector<Journal> producers;

  /// The last entry with this tag; empty without one.
  std::string last(StringRef tag) const;
  Words all(StringRef tag) const;
  /// Of the last call that took any.
  Words options() const;
};

/// A call as a command, with the files that stand for what the client held in memory.
struct SavedCall {
  Command command;
  Snapshot files;
};

/// A compiler that is a shared library. Its command's program is the library's file, and options that start
/// with `--call-` stand for the client's calls; its driver reads them.
class LibraryCompiler : public Compiler {
public:
  LibraryCompiler(const Description &description, const Tactics &tactics);
  LibraryCompiler(const Description &description, const Locator &locator, const Tactics &tactics)
      : Compiler(description, locator, tactics) {}

  virtual SavedCall callIn(const Journal &journal, const Runner &runner) const = 0;

  bool isLibrary() const override { return true; }
  bool isCalledBy(const Words & /*arguments*/) const override { return false; }
  Option withValue(Option option, const std::string &value) const override;

  Compile compile(const Command &command, const Conditions &conditions, const Runner &runner) const override;

  ScriptCall scriptCall(const Command &command) const override;

  /// The driver's run, with this library's parts in reach.
  Invocation invocationOf(const Command &command, const Limits &limits) const;

protected:
  /// The driver's arguments after the library's file.
  virtual Words driverArguments(const Command &command) const;
  /// The shell's word for one of those arguments. What it needs beside the repro goes into `script`.
  virtual std::string scriptWordFor(const Command &command, const std::string &argument,
                                    ScriptCall &script) const;

  /// A command of this compiler in the journal's folder, with these arguments as options and no input yet.
  Command commandIn(const Journal &journal, const Words &options) const;

  /// Shell lines that set `variable` to the library's file below CUDA_HOME, unless it is `given`.
  static std::string findingLines(const Compiler &compiler, StringRef variable, StringRef given = "");
};

/// Makes each test a plain call, which is as fast as any shortcut.
Form withDirectTests(Form form);

/// The name that a client gave a text, if a file can have it; else `otherwise`.
std::string fileNameOr(StringRef name, StringRef otherwise);

} // namespace cushrink
