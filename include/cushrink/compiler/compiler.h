#pragma once

#include "cushrink/compiler/replay.h"
#include "cushrink/compiler/variation.h"
#include "cushrink/language/language.h"
#include "cushrink/syntax/units.h"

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

/// What repro.sh needs to make a call.
struct ScriptCall {
  /// Shell lines that find the compiler, run in the reader's folder; then those that run beside the repro.
  std::string finding;
  std::string preparing;
  /// The shell's words for the call.
  std::string line;
  /// What must lie beside the script.
  NamedTexts files;
};

/// One compiler, and all that depends on which it is.
class Compiler {
public:
  struct Description {
    StringRef name;
    llvm::ArrayRef<KnownOption> options;
    /// Where it lies below a toolkit's root, as a pattern for glob(3).
    StringRef place;
    /// What its versions are versions of.
    StringRef product = "CUDA";
    /// Where its bugs are filed, and what a title there starts with.
    StringRef tracker = "https://developer.nvidia.com/bugs";
    StringRef titleTag;
    /// Whether CMake runs it for the language CUDA.
    bool servesCMake = false;
  };

  explicit Compiler(const Description &description) : description(description) {}
  virtual ~Compiler() = default;

  const Description description;

  // Its command.

  /// Whether a file of this name, in lower case, is this compiler.
  virtual bool isProgram(StringRef name) const;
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

  // Its installations.

  /// "13.0.88"; empty if the program does not say.
  virtual std::string versionOf(const fs::path &program) const;
  /// The file to run for one that the user has named. A compiler that finds its parts from the path that it
  /// was started by must not be run through a link.
  virtual fs::path programToRun(const fs::path &named) const;
  /// The files that may be this compiler, the preferred ones first.
  virtual std::vector<fs::path> likelyPrograms() const;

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
  /// The command without what adds code to its sources, or asks for code in them.
  virtual Command withoutSourceOptions(const Command &command) const { return command.without("-include"); }
  /// Whether something else accepts the source on which the task's compile ended in an error.
  virtual bool hasControlFor(const Task & /*task*/, const Compile & /*compiled*/) const { return false; }
  /// What the command's preprocessor makes of `code` for the device; empty if it has none, or that fails.
  virtual std::string preprocess(const Command & /*command*/, StringRef /*code*/,
                                 const Runner & /*runner*/) const {
    return "";
  }
  /// The headers that the command reads, as its preprocessor names them.
  virtual Words headersOf(const Command & /*command*/, const Runner & /*runner*/) const { return {}; }
  /// The command that looks in this folder for a header that it finds nowhere else.
  virtual Command withLastHeaderFolder(const Command &command, const fs::path & /*folder*/) const {
    return command;
  }
  /// The first line of the host compiler's --version; empty if there is none.
  virtual std::string hostCompilerOf(const Command & /*command*/, const Runner & /*runner*/) const {
    return "";
  }

  // Reducing.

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
  /// The command with its flags changed in each way that tends to avoid the failure, each with the failure
  /// whose step its shortcut must reach.
  virtual std::vector<std::pair<Command, Failure>> controls(const Command & /*command*/,
                                                            const Failure & /*failure*/) const {
    return {};
  }

  /// Other readers of the form's text, which must go on accepting it if they accept the original.
  virtual std::vector<Replay> otherReaders(const Task & /*task*/, const Form & /*form*/) const { return {}; }

  // Explaining.

  /// What else there is to say of a verified repro, in sentences.
  virtual Words findingsOn(const Task & /*task*/, const Compile & /*original*/, const Replay & /*repro*/,
                           const std::string & /*text*/) const {
    return {};
  }
  /// The flags that can matter to the failure, apart from the command's own.
  virtual std::vector<Variation> variations(const Command &command, const Failure &failure) const = 0;
  /// The command that names each optimisation pass as it starts, and skips those past the limit.
  virtual std::optional<Command> withPassLimit(const Command & /*command*/, const Failure & /*failure*/,
                                               int /*limit*/) const {
    return std::nullopt;
  }
  /// The command that also says how large its code is, in `Observation::code`.
  virtual Command measuringCode(const Command &command) const { return command; }
  /// The flags that replace a host compiler which a toolkit refuses; none if there is no other.
  virtual Words spareHostFlags() const { return {}; }
  virtual bool mayStandAlone(const Failure & /*failure*/) const { return false; }
  /// The failing step as a command of another compiler, if it can stand alone.
  virtual std::optional<Command> failingStepAlone(const Compile & /*compiled*/) const { return std::nullopt; }

  // Reporting.

  /// "nvcc -arch=sm_80 -ptx repro.cu".
  virtual std::string plainLine(const Command &command) const;
  virtual ScriptCall scriptCall(const Command &command) const = 0;
  /// The variable setting that makes repro.sh use this toolkit.
  virtual std::string settingFor(const Toolkit &toolkit) const = 0;
};

llvm::ArrayRef<const Compiler *> compilers();
/// Throws if there is none of this name.
const Compiler &compilerNamed(StringRef name);
/// By the name of its file, on Linux or Windows; null if it is none.
const Compiler *compilerOfProgram(StringRef path);

/// The command for a repro: this one on `count` files named `repro*`, with paths that hold from any folder.
Command reproCommandOf(const Command &command, std::size_t count = 1);
/// The command's arguments after a shell's word for its program.
std::string shellCallOf(const Command &command, StringRef program);

} // namespace cushrink
