#pragma once

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/snapshot.h"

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
  using Compiler::Compiler;

  virtual SavedCall callIn(const Journal &journal, const Runner &runner) const = 0;

  bool isProgram(StringRef name) const override;
  bool isCalledBy(const Words & /*arguments*/) const override { return false; }
  Option withValue(Option option, const std::string &value) const override;
  std::string versionOf(const fs::path &program) const override;
  Compile compile(const Command &command, const Conditions &conditions, const Runner &runner) const override;
  std::string plainLine(const Command &command) const override;
  ScriptCall scriptCall(const Command &command) const override;
  std::string settingFor(const Toolkit &toolkit) const override;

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
  /// Makes each test a plain call, which is as fast as any shortcut.
  static Form withDirectTests(Form form);
  /// Shell lines that set `variable` to the library's file below CUDA_HOME.
  static std::string findingLines(const Compiler &compiler, StringRef variable);
};

/// The name that a client gave a text, if a file can have it; else `otherwise`.
std::string fileNameOr(StringRef name, StringRef otherwise);

} // namespace cushrink
