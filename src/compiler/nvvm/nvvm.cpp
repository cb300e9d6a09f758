#include "cushrink/compiler/nvvm/nvvm.h"

#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/failure/identity.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

constexpr auto nvvmOptions = std::to_array<KnownOption>({
    {"-arch", "-arch", KnownOption::Value::Joined, Role::Architecture},
    {"-opt", "-opt", KnownOption::Value::Joined},

    {"--call-lazy", "--call-lazy", KnownOption::Value::Joined, Role::Include},
});

bool isBitcode(StringRef module) { return startsWithAny(module, {"BC\xC0\xDE", "\xDE\xC0\x17\x0B"}); }

/// Whether the error is about an option, a limit of the target or a link, none of which the verifier checks.
bool namesALimit(StringRef log) {
  return containsAny(log, {"overflow", "too much", "exceed", "not supported", "only supported", "requires",
                           "option", "multiply defined"});
}

fs::path libdeviceOf(const Command &command) {
  return Toolkit{command.program}.root() / "nvvm/libdevice/libdevice.10.bc";
}

/// Every llvm-dis in PATH, the oldest first: an old one writes the typed pointers that most targets need.
std::vector<fs::path> disassemblers() {
  std::vector<fs::path> found;
  for (const fs::path &folder : foldersIn(environmentValue("PATH")))
    llvm::append_range(found, programsAt(folder, "./llvm-dis{,-[0-9]*}"));
  llvm::sort(found, [](const fs::path &a, const fs::path &b) {
    return StringRef(a.native()).compare_numeric(b.native()) < 0;
  });
  found.erase(llvm::unique(found), found.end());
  return found;
}

/// The module as text; empty if the disassembler cannot read it.
std::optional<Source> disassembled(const fs::path &file, const fs::path &program, const Runner &runner) {
  const ScratchFolder folder;
  if (!runner.run({{program, file, "-o", folder / "text"}}).succeeded())
    return std::nullopt;
  // A later LLVM adds these of its own accord, and LLVM 7 cannot read them.
  static const Regex later(R"( (?:nofree|nosync|willreturn|nocallback|mustprogress|noundef|immarg)\b)");
  return Source{later.replaceAll(readFile(folder / "text"), "")};
}

class Nvvm : public LibraryCompiler {
public:
  explicit Nvvm(const Tactics &tactics)
      : LibraryCompiler({"nvvm", nvvmOptions, R"(libnvvm(?:[-.].*)?\.so.*)", "nvvm/lib64/libnvvm.so.[0-9]*"},
                        tactics) {}

  SavedCall callIn(const Journal &journal, const Runner & /*runner*/) const override {
    SavedCall call{commandIn(journal, journal.options())};
    Command &command = call.command;
    if (llvm::is_contained(journal.all("call"), "nvvmVerifyProgram"))
      command = command.with({"--call-verify"});
    std::string given;
    for (const auto &[tag, bytes] : journal.entries) {
      given = tag == "name" ? bytes : given;
      if (tag != "module" && tag != "lazy-module")
        continue;
      if (tryReadFile(libdeviceOf(command)) == bytes) {
        command = command.with({"--call-libdevice"});
        continue;
      }
      const StringRef suffix = isBitcode(bytes) ? ".bc" : ".ll";
      std::string name = fileNameOr(given, "");
      if (!name.ends_with(suffix) || call.files.contains(command.folder / name))
        name = formatted("module{}{}", call.files.size() + 1, suffix);
      call.files[command.folder / name] = isBitcode(bytes) ? bytes : StringRef(bytes).rtrim('\0').str();
      // A lazy module in text is reduced with the others.
      if (tag == "lazy-module" && isBitcode(bytes))
        command = command.with({"--call-lazy=" + name});
      else
        command.inputs.push_back(name);
    }
    return call;
  }

  Compile compile(const Command &command, const Conditions &conditions, const Runner &runner) const override {
    Compile compiled = LibraryCompiler::compile(command, conditions, runner);
    Observation &seen = compiled.observation;
    if (seen.result != Result::OrdinaryError ||
        !StringRef(seen.output).contains("nvvmCompileProgram returned") || namesALimit(seen.output))
      return compiled;
    if (!command.has("--call-verify") &&
        LibraryCompiler::compile(command.with({"--call-only-verify"}), conditions, runner)
                .observation.result != Result::Compiles)
      return compiled;
    // The library cannot compile what its own verifier accepts.
    static const Regex reason(R"((?i)error: *(.+))");
    if (const auto found = reason.search(seen.output); !found.empty()) {
      seen.result = Result::Fails;
      seen.failure = {stageNamed("nvvm"), Kind::InternalError, printable(found[0]), printable(found[1])};
      sign(*seen.failure, std::nullopt);
    }
    return compiled;
  }

  SharedLanguage languageOf(const Command & /*command*/) const override { return languageWithSuffix(".ll"); }

  std::vector<Words> argumentsFor(const fs::path &file) const override {
    if (!isOneOf(suffixOf(file), {".ll", ".bc"}))
      return {};
    // Invalid IR is to be called so, rather than left to crash the compile.
    std::vector<Words> sets;
    for (const char *level : {"-opt=3", "-opt=0"})
      for (const char *architecture : {"-arch=compute_80", "-arch=compute_90", "-arch=compute_120"})
        sets.push_back({architecture, level, "--call-verify"});
    for (Words &flags : sets)
      if (StringRef(readFile(file)).contains("__nv_"))
        flags.emplace_back("--call-libdevice");
    return sets;
  }

protected:
  Words driverArguments(const Command &command) const override {
    Words arguments = LibraryCompiler::driverArguments(command.without("--call-libdevice"));
    if (command.has("--call-libdevice"))
      arguments.push_back("--call-lazy=" + libdeviceOf(command).string());
    return arguments;
  }

  std::string scriptWordFor(const Command &command, const std::string &argument,
                            ScriptCall &script) const override {
    StringRef file = argument;
    if (!file.consume_front("--call-lazy="))
      return quoteShell(argument);
    if (file == libdeviceOf(command).native())
      return "--call-lazy=\"${library%/*}/../libdevice/libdevice.10.bc\"";
    script.files.emplace_back(formatted("repro_input{}.bc", script.files.size()),
                              tryReadFile(file.str()).value_or(""));
    return formatted("--call-lazy=\"$here/{}\"", script.files.back().first);
  }
};

class NvvmTactics : public Tactics {
public:
  /// One for each disassembler, where there is bitcode.
  std::size_t forms() const override { return disassemblers().size() + 1; }

  std::optional<Form> form(std::size_t index, const Task &task, const Compile & /*original*/) const override {
    const std::vector<fs::path> programs = disassemblers();
    std::vector<Source> units;
    bool hasBitcode = false;
    for (const std::string &input : task.command.inputs) {
      const fs::path file = task.command.folder / input;
      const bool bitcode = isBitcode(readFile(file));
      if (bitcode && index == programs.size())
        throw Error(
            "{} is bitcode, and {}. Install the llvm-dis of the LLVM that wrote it, or hand libNVVM the text",
            input,
            programs.empty() ? "there is no llvm-dis in PATH to turn it into text"
                             : "the failure does not survive any llvm-dis in PATH");
      std::optional<Source> unit =
          bitcode ? disassembled(file, programs[index], task.runner) : readSource(file);
      if (!unit)
        return std::nullopt;
      hasBitcode = hasBitcode || bitcode;
      units.push_back(std::move(*unit));
    }
    if (index > 0 && !hasBitcode)
      return std::nullopt;
    Form form{concatenateUnits(units), reproCommandOf(task.command, units.size()), languageWithSuffix(".ll")};
    // Valid IR stays valid.
    if (!form.command.has("--call-verify") && verify(task.command, task).result == Result::Compiles)
      form.command = form.command.with({"--call-verify"});
    return withDirectTests(std::move(form));
  }

  Words findingsOn(const Task &task, const Compile & /*original*/, const Replay & /*repro*/,
                   const std::string & /*text*/) const override {
    const Observation seen = verify(task.command, task);
    if (seen.result == Result::Compiles)
      return {"nvvmVerifyProgram accepts the original IR."};
    if (!seen.failure || seen.failure->kind != Kind::Verifier)
      return {};
    const StringRef below =
        StringRef(seen.output).split(seen.failure->message).second.ltrim().split('\n').first;
    return {formatted("The IR was invalid from the start, so the fault lies with whatever generated it, and "
                      "not with libNVVM. "
                      "nvvmVerifyProgram says \"{}\"{}",
                      seen.failure->message, below.contains('%') ? formatted(" of `{}`.", below) : "")};
  }

  std::vector<Variation> variations(const Command & /*command*/, const Failure &failure) const override {
    std::vector<Variation> variations = {{{"-opt=3"}}, {{"-opt=0"}, {}, Variation::Cost::LowersOptimisation}};
    addArchitectures("-arch=compute_", failure.architecture, variations);
    return variations;
  }

private:
  static Observation verify(const Command &command, const Task &task) {
    return cushrink::compile(command.with({"--call-only-verify"}), {task.conditions.limits}, task.runner)
        .observation;
  }
};

} // namespace

const LibraryCompiler &nvvmCompiler() {
  static const NvvmTactics tactics;
  static const Nvvm compiler(tactics);
  return compiler;
}

} // namespace cushrink
