#include "cushrink/compiler/clang/clang.h"

#include "cushrink/compiler/clang/jobs.h"
#include "cushrink/compiler/command/option_files.h"
#include "cushrink/compiler/ptxas/blame.h"
#include "cushrink/compiler/sources/header_search.h"
#include "cushrink/compiler/tactics.h"
#include "cushrink/compiler/toolkit/locator.h"
#include "cushrink/language/cuda/flatten.h"
#include "cushrink/language/cuda/keywords.h"
#include "cushrink/language/cuda/line_markers.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

using enum KnownOption::Value;
using enum Role;

constexpr auto clangOptions = std::to_array<KnownOption>({
    {"-c", "--compile", None, Mode},
    {"-S", "--assemble", None, Mode},
    {"-E", "--preprocess", None, Mode},
    {"-M", "--dependencies", None, Mode},
    {"-MM", "--user-dependencies", None, Mode},
    {"-fsyntax-only", "-fsyntax-only", None, Mode},
    {"-o", "--output", Glued, Output},
    {"-MD", "--write-dependencies", None, Output},
    {"-MMD", "--write-user-dependencies", None, Output},
    {"-MP", "-MP", None, Output},
    {"-MF", "-MF", Glued, Output},
    {"-MT", "-MT", Glued, Output},
    {"-MQ", "-MQ", Glued, Output},
    {"-MJ", "-MJ", Glued, Output},
    {"-save-temps", "--save-temps", Joined, Output},
    {"-ftime-trace", "-ftime-trace", Joined, Output},
    {"-serialize-diagnostics", "--serialize-diagnostics", Separate, Output},
    {"-v", "--verbose", None, Output},
    {"-I", "--include-directory", Glued, Include},
    {"-isystem", "-isystem", Glued, Include},
    {"-iquote", "-iquote", Glued, Include},
    {"-idirafter", "-idirafter", Glued, Include},
    {"-include", "--include", Separate, Include},
    {"-D", "--define-macro", Glued, Macro},
    {"-U", "--undefine-macro", Glued, Macro},
    {"--cuda-gpu-arch", "--offload-arch", Joined, Architecture},
    {"-w", "--no-warnings", None, Warning},
    {"-Werror", "-Werror", Joined, Warning},
    {"-O", "--optimize", Number},
    {"-std", "--std", Joined},
    {"-x", "--language", Glued},
    {"-l", "-l", Glued},
    {"-L", "--library-directory", Glued},
    {"--cuda-path", "--cuda-path", Joined},
    {"-target", "--target", Separate},
    {"-isysroot", "--sysroot", Separate},
    {"-imacros", "--imacros", Separate},
    {"-mllvm", "-mllvm", Separate},
    {"-Xclang", "-Xclang", Separate},
    {"-Xlinker", "-Xlinker", Separate},
    {"-Xcuda-ptxas", "-Xcuda-ptxas", Separate},
    {"-Xcuda-fatbinary", "-Xcuda-fatbinary", Separate},
    {"-Xarch_device", "-Xarch_device", Separate},
    {"-Xarch_host", "-Xarch_host", Separate},
});

/// The repro takes these from its reader's CUDA_HOME.
bool leadsToCuda(const Option &option) {
  return option.name == "--cuda-path" ||
         (option.role == Include && isFile(fs::path(option.value) / "cuda_runtime.h"));
}

class ClangLocator : public Locator {
public:
  ClangLocator() : Locator("CLANG") {}

  std::string versionOf(const fs::path &program) const override {
    static const Regex version(R"(clang version (\d+\.\d+\.\d+))");
    const std::string output = run({{program, "--version"}}).output;
    const std::vector<StringRef> found = version.search(output);
    return found.empty() ? "" : found[1].str();
  }

  /// Its name says which language it links, and which configuration file it reads.
  fs::path programToRun(const fs::path &named) const override { return named; }

  std::vector<fs::path> likelyPrograms(StringRef /*place*/) const override {
    std::vector<fs::path> programs = Locator::likelyPrograms("bin/clang++{,-[0-9]*}");
    for (fs::path &real : programs)
      real = isFile(real.parent_path() / "clang++") ? real.parent_path() / "clang++" : real;
    return programs;
  }
};

class Clang : public Compiler {
public:
  Clang(const Locator &locator, const Tactics &tactics)
      : Compiler({.name = "clang",
                  .options = clangOptions,
                  .fileName = R"((?:\w+-\w+-linux-gnu-)?clang(?:\+\+)?(?:-\d+)?)",
                  .place = "bin/clang++",
                  .product = "Clang",
                  .tracker = "https://github.com/llvm/llvm-project/issues",
                  .titleTag = "[CUDA][NVPTX] ",
                  .hasMinorReleases = false},
                 locator, tactics) {}

  bool isCalledBy(const Words &arguments) const override {
    const Arguments parsed = parse(arguments);
    return !Command{.options = parsed.options, .inputs = parsed.inputs, .compiler = this}.sources().empty();
  }

  Command read(Command command, Words arguments) const override {
    addArguments(arguments, [](StringRef text) { return splitShell(text); }, command);
    return command;
  }

  bool isSource(const Command &command, const fs::path &input) const override {
    return input.extension() == ".cu" ||
           (command.valueOf("-x") == "cuda" && Compiler::isSource(command, input));
  }

  std::vector<Step> plan(const Command &command, const fs::path &kept, const Runner &runner) const override {
    return clangJobsOf(command, kept, runner);
  }

  Compile compile(const Command &command, const Conditions &conditions, const Runner &runner) const override {
    Compile result;
    Outcome planning;
    for (const Step &job : clangJobsOf(command, result.kept.path(), runner, &planning)) {
      result.steps.push_back(job);
      Circumstances circumstances{job.stage};
      if (job.stage == Stage::Ptxas)
        circumstances.blame = [&](const Diagnostic &error) {
          return blameForPtx(error, job.inputEndingIn(".s"));
        };
      result.observation = followedBy(
          result.observation,
          conditions.observe(invocationOf(job, command.folder, conditions.limits), circumstances, runner));
      if (result.observation.failure)
        result.failingStep = result.steps.size() - 1;
      if (result.observation.result != Result::Compiles)
        break;
    }
    if (result.steps.empty())
      result.observation = classify(planning, {});
    return result;
  }

  Command withoutSourceOptions(const Command &command) const override {
    return Compiler::withoutSourceOptions(command.mode().empty() ? command.with({"-c"}) : command);
  }

  std::string preprocess(const Command &command, StringRef code, const Runner &runner) const override {
    const ScratchFolder folder;
    const Command placed = placeIn(folder, command, code.str());
    const std::vector<Step> jobs = clangJobsOf(placed, folder.path(), runner);
    return jobs.empty() ? "" : preprocessedBy(jobs.front(), placed, runner);
  }

  Words headersOf(const Command &command, const Runner &runner) const override {
    const ScratchFolder kept;
    Words headers;
    for (const Step &job : clangJobsOf(command, kept.path(), runner))
      if (job.stage == Stage::Clang)
        llvm::append_range(headers, filesIn(preprocessedBy(job, command, runner)));
    return headers;
  }

  ScriptCall scriptCall(const Command &command) const override {
    const Command shown = command.without(leadsToCuda);
    return {
        R"sh(# To choose the compiler and its toolkit: CLANG=/path/to/clang++ CUDA_HOME=/path/to/cuda sh repro.sh
CLANG=${CLANG:-clang++}
case $CLANG in /*) ;; */*) CLANG=$PWD/$CLANG ;; esac
set -- ${CUDA_HOME:+"--cuda-path=$CUDA_HOME"}
for headers in "${CUDA_HOME:-${CLANG%/*}/..}"/targets/*/include; do [ -d "$headers" ] && set -- "$@" -isystem "$headers"; done
)sh",
        "",
        shellCallOf(shown, "\"$CLANG\" -fno-crash-diagnostics \"$@\""),
        {},
        shellCallOf(shown, "clang++")};
  }
};

class ClangTactics : public Tactics {
public:
  /// PTX that is rejected under one level of optimisation and not under another is not the source's fault.
  bool hasControlFor(const Task &task, const Compile &compiled) const override {
    return llvm::any_of(controls(task.command, *compiled.observation.failure), [&](const auto &control) {
      return control.first.mode() != "-fsyntax-only" &&
             compile(control.first, task.conditions, task.runner).observation.result == Result::Compiles;
    });
  }

  /// Preprocessed, with the one `-cc1` job as the test; with the whole command; not preprocessed.
  std::size_t forms() const override { return 3; }

  std::optional<Form> form(std::size_t index, const Task &task, const Compile &original) const override {
    const Failure &failure = *original.observation.failure;
    Form form{.command = reproCommandOf(task.command).without("-l").without("-L")};
    const std::string side = failure.architecture.empty() ? "--cuda-host-only" : "--cuda-device-only";
    form.command = form.command.without(side).with({side, failure.stage == Stage::Clang ? "-S" : "-c"});
    if (!failure.architecture.empty())
      form.command = form.command.with({"--cuda-gpu-arch=" + failure.architecture});
    const auto last = llvm::find_if(llvm::reverse(original.steps),
                                    [](const Step &job) { return job.stage == Stage::Clang; });
    if (last == original.steps.rend())
      return std::nullopt;
    if (index == 2) {
      form.source = withUsersHeaders(last->words.back(), task);
      form.language = languageFor(form.source.text, form.command, task.runner);
      return form;
    }
    form.command = form.command.without([](const Option &option) {
      return (option.role == Include && !leadsToCuda(option)) || option.role == Macro ||
             option.role == Warning;
    });
    task.runner.forEach(2, [&](std::size_t job) {
      if (job == 0)
        form.language = languageFor("", form.command, task.runner);
      else
        form.source = flatten(preprocessedBy(*last, task.command, task.runner),
                              {task.command.folder, task.toolkit.libraries()});
    });
    (index == 0 ? form.test : form.filter) = shortcut(form.command, failure, form.language, task.runner);
    return form;
  }

  std::optional<Replay> shortcut(const Command &command, const Failure &failure,
                                 const SharedLanguage &language, const Runner &runner) const override {
    const ScratchFolder planned;
    const std::vector<Step> jobs = clangJobsOf(placeIn(planned, command, ""), ".", runner);
    const Step *frontEnd =
        failure.stage == Stage::Clang ? frontEndJobFor(jobs, failure.architecture) : nullptr;
    if (frontEnd == nullptr)
      return std::nullopt;
    Step job = *frontEnd;
    for (auto at = llvm::find(job.words, "-include"); job.words.end() - at > 1;
         at = llvm::find(job.words, "-include"))
      job.words.erase(at, at + 2);
    return Replay(
        command, [job, language](const std::string &text, const Conditions &conditions, const Runner &by) {
          const ScratchFolder folder;
          writeFile(folder / job.words.back(),
                    formatted("# 1 \"prelude.h\" 3\n{}# 1 \"{}\"\n{}", language->preludeFor(text),
                              job.words.back(), expandKeywords(text)));
          return conditions.observe(invocationOf(job, folder.path(), conditions.limits), {Stage::Clang}, by);
        });
  }

  std::string suspectOf(const Task & /*task*/, const Compile &original,
                        const Limits & /*limits*/) const override {
    return StringRef(original.observation.output).split("In function: ").second.split('\n').first.str();
  }

  std::vector<std::pair<Command, Failure>> controls(const Command &command,
                                                    const Failure &failure) const override {
    std::vector<std::pair<Command, Failure>> found = {{command.with({"-O0"}), failure}};
    if (failure.stage == Stage::Ptxas)
      found.emplace_back(command.with({"-g0"}), failure);
    found.emplace_back(command.with({"-fsyntax-only"}), failure);
    return found;
  }

  std::vector<Variation> variations(const Command &command, const Failure &failure) const override {
    std::vector<Variation> variations;
    if (llvm::any_of(command.options, [](const Option &option) { return option.name.starts_with("-g"); }))
      variations.push_back({{"-Xarch_device", "-g0"}});
    for (const char *flag : {"-std=c++17", "-std=c++20", "-ffast-math", "-fgpu-rdc"})
      variations.push_back({{flag}});
    addLevels({}, variations);
    addArchitectures("--cuda-gpu-arch=sm_", failure.architecture, variations);
    return variations;
  }

  std::optional<Command> withPassLimit(const Command &command, const Failure &failure,
                                       int limit) const override {
    return failure.stage == Stage::Clang
               ? std::optional(command.with({"-mllvm", formatted("-opt-bisect-limit={}", limit)}))
               : std::nullopt;
  }
};

} // namespace

const Compiler &clangCompiler() {
  static const ClangLocator locator;
  static const ClangTactics tactics;
  static const Clang compiler(locator, tactics);
  return compiler;
}

} // namespace cushrink
