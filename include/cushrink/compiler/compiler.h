#pragma once

#include "cushrink/compiler/command/variation.h"
#include "cushrink/compiler/run/replay.h"
#include "cushrink/language/language.h"
#include "cushrink/syntax/units.h"
#include "cushrink/system/regex.h"

namespace cushrink {

class Locator;
class Tactics;

/// What repro.sh needs to make a call.
struct ScriptCall {
  /// Shell lines that find the compiler, run in the reader's folder; then those that run beside the repro.
  std::string finding;
  std::string preparing;
  /// The shell's words for the call.
  std::string line;
  /// What must lie beside the script.
  NamedTexts files;
  /// The call as a report shows it: "nvcc -arch=sm_80 -ptx repro.cu".
  std::string plain;
};

/// One compiler: how its command is read and run. Its `locator` finds its installations, and its `tactics`
/// help to reduce and explain its failures.
class Compiler {
public:
  struct Description {
    StringRef name;
    llvm::ArrayRef<KnownOption> options;
    /// A regular expression for the whole name of its file, in lower case.
    StringRef fileName;
    /// Where it lies below a toolkit's root, as a pattern for glob(3).
    StringRef place;
    /// What its versions are versions of.
    StringRef product = "CUDA";
    /// Where its bugs are filed, and what a title there starts with.
    StringRef tracker = "https://developer.nvidia.com/bugs";
    StringRef titleTag;
    /// Whether CMake runs it for the language CUDA.
    bool servesCMake = false;
    /// Those that it has of these: the option that names the host compiler, the flag that reports the size of
    /// the code, and the start of one that adds a folder to look in last for headers.
    StringRef hostOption;
    StringRef measuringFlag;
    StringRef lastHeadersFlag;
    /// False if its users say all in the source, and a command's flags are only cushrink's.
    bool takesFlags = true;
    /// False if a release is known by its major number alone.
    bool hasMinorReleases = true;
  };

  Compiler(const Description &description, const Locator &locator, const Tactics &tactics)
      : description(description), locator(locator), tactics(tactics),
        fileName_(formatted("^(?:{})$", description.fileName)) {}
  virtual ~Compiler() = default;

  const Description description;
  const Locator &locator;
  const Tactics &tactics;

  // Its command.

  bool isProgram(StringRef name) const { return fileName_.isIn(name); }
  /// Whether it works inside its client's process.
  virtual bool isLibrary() const { return false; }
  /// Whether its program, given these, is at work as this compiler.
  virtual bool isCalledBy(const Words & /*arguments*/) const { return true; }
  Arguments parse(const Words &arguments) const { return parseArguments(arguments, description.options); }
  /// Adds the arguments, and those that hide in files and variables, to a command that has none.
  virtual Command read(Command command, Words arguments) const;
  virtual Option withValue(Option option, const std::string &value) const;
  virtual bool isSource(const Command &command, const fs::path &input) const;
  virtual SharedLanguage languageOf(const Command &command) const;
  /// The commands worth trying on a file that came without one, the plainest first; none if it is not this
  /// compiler's to read.
  virtual std::vector<Words> argumentsFor(const fs::path & /*file*/) const { return {}; }
  /// The command without what adds code to its sources, or asks for code in them.
  virtual Command withoutSourceOptions(const Command &command) const { return command.without("-include"); }

  // Running it.

  virtual Compile compile(const Command &command, const Conditions &conditions,
                          const Runner &runner) const = 0;
  /// Runs only the steps that lead to the stage and architecture of `goal`, or without a stage to the first
  /// device code. Empty if the compiler cannot be run so.
  virtual std::optional<Compile> compileTowards(const Failure & /*goal*/, const Command & /*command*/,
                                                const Conditions & /*conditions*/,
                                                const Runner & /*runner*/) const {
    return std::nullopt;
  }
  /// The programs that the command would run, were its files kept in `kept`; none if it is no driver of
  /// others.
  virtual std::vector<Step> plan(const Command & /*command*/, const fs::path & /*kept*/,
                                 const Runner & /*runner*/) const {
    return {};
  }
  /// What the command's preprocessor makes of `code` for the device; empty if it has none, or that fails.
  virtual std::string preprocess(const Command & /*command*/, StringRef /*code*/,
                                 const Runner & /*runner*/) const {
    return "";
  }
  /// The headers that the command reads, as its preprocessor names them.
  virtual Words headersOf(const Command & /*command*/, const Runner & /*runner*/) const { return {}; }
  virtual ScriptCall scriptCall(const Command &command) const = 0;

private:
  Regex fileName_;
};

llvm::ArrayRef<const Compiler *> compilers();
/// Throws if there is none of this name.
const Compiler &compilerNamed(StringRef name);
/// By the name of its file, on Linux or Windows; null if it is none.
const Compiler *compilerOfProgram(StringRef path);

/// The command for a repro: this one on `count` files named `repro*`, with paths that hold from any folder.
Command reproCommandOf(const Command &command, std::size_t count = 1);
/// With the architecture that `native` stands for on this machine in its place: that of the failure, if
/// known.
Command withoutNative(const Command &command, StringRef failing, const Runner &runner);
/// The first line of the host compiler's --version; empty if there is none.
std::string hostCompilerOf(const Command &command, const Runner &runner);
/// The command's arguments after a shell's word for its program.
std::string shellCallOf(const Command &command, StringRef program);

} // namespace cushrink
