#include "options.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"

#include <CLI/CLI.hpp>
#include <llvm/Config/llvm-config.h>

namespace cushrink {
namespace {

void addExamples(CLI::App &app) {
  const std::map<std::string, std::string> examples = {
      {"reduce",
       "  cushrink reduce -- make\n  cushrink reduce -- nvcc -O3 -arch=sm_90 -c kernel.cu\n  cushrink reduce "
       "-- python app.py\n"
       "  cushrink reduce kernel.cpp1.ii\n  cushrink reduce --wrong-code -- nvcc -arch=sm_90 -o app main.cu"},
      {"check", "  cushrink check -- cmake --build build\n  cushrink check --wrong-code -- python train.py"},
      {"sweep", "  cushrink sweep -- nvcc -O3 -arch=sm_90 -c kernel.cu"},
      {"toolkits", "  cushrink toolkits install 12.9 13.0"},
      {"launch", "  cushrink launch -o failures -- make -k"},
      {"rescue", "  cushrink rescue -- pip install ."},
      {"triage", "  cushrink triage build.log"},
      {"batch", "  cushrink batch -o bugs --fail-on new failures"},
      {"merge", "  cushrink merge -o bugs part1 part2"},
      {"recheck", "  cushrink recheck cushrink-out bugs"}};
  for (CLI::App *command : app.get_subcommands({}))
    command->footer("Example:\n" + examples.at(command->get_name()));
}

void addOutput(CLI::App &app, Options &options) {
  app.add_flag("--json", options.json, "Print the result as JSON");
  app.add_flag("-v,--verbose", options.verbose, "Say more about the work");
  app.add_flag("-q,--quiet", options.quiet, "Show no progress");
}

void addCommon(CLI::App &app, Options &options, const std::string &outputHelp) {
  const auto positive = CLI::Validator(
      [](const std::string &text) {
        double value = 0;
        return StringRef(text).getAsDouble(value) || !(value > 0 && value < 1e9)
                   ? "'" + text + "' is not a positive number"
                   : "";
      },
      "");
  app.add_option("-o,--output", options.output, outputHelp)->type_name("DIR");
  app.add_option("-j,--jobs", options.jobs, "Compiles to run at once (default: the cores)")
      ->type_name("N")
      ->check(positive);
  app.add_option("--toolkit", options.toolkit, "Use this toolkit instead of the command's")
      ->type_name("VERSION|PATH");
  app.add_option("--timeout", options.timeout, "CPU time for one step of a compile (default: 120)")
      ->type_name("SECONDS")
      ->check(positive);
  app.add_option("--memory-limit", options.memoryLimit,
                 "Memory for one compile, such as 1500M (default: a third of the machine's, at most 8G)")
      ->type_name("SIZE");
  app.add_option("--time-budget", options.timeBudget, "Time for the whole job")
      ->type_name("SECONDS")
      ->check(positive);
  addOutput(app, options);
}

void addToolkits(CLI::App &app, Options &options) {
  app.add_option("--toolkits", options.toolkits, "Try only these, such as 12.9,13.2")
      ->type_name("VERSIONS")
      ->delimiter(',')
      ->allow_extra_args(false);
}

CLI::App &addCompiling(CLI::App &app, Options &options, const std::string &name, const std::string &help) {
  CLI::App &command = *app.add_subcommand(name, help);
  addCommon(command, options,
            name == "reduce" ? "Where to write the repro and the report (default: cushrink-out)"
                             : "Also write the report here");
  if (name != "check")
    addToolkits(command, options);
  command.add_option("--match", options.match, "Count a line of the output that matches as the failure")
      ->type_name("REGEX");
  command.add_option("file", options.operands, "A source file or a recorded failure, instead of a command")
      ->type_name("FILE");

  return command;
}

void addReportOptions(CLI::App &app, Options &options) {
  app.add_flag("--anonymize", options.anonymize,
               "Write none of the original's names, strings, comments or paths");
  app.add_flag("--archive", options.archive, "Also pack the report as a .tar.gz");
  app.add_flag("--no-sweep", options.noSweep, "Do not try other toolkits, flags and workarounds");
}

CLI::Option *addWrongCode(CLI::App &app, Options &options) {
  auto *wrong = app.add_flag("--wrong-code", options.question.wrongCode,
                             "Look for a result that differs from a reference build's")
                    ->excludes("--match");
  app.add_flag("--every-launch", options.question.comparesAll,
               "Compare every launch, however long that takes")
      ->needs(wrong);
  app.add_option("--run-args", options.question.runArguments, "For a call of nvcc: the program's arguments")
      ->type_name("'A B'")
      ->needs(wrong);
  app.add_option("--reference", options.question.references,
                 "Flags of a reference build; repeatable (default: '-Xptxas -O0' and -G)")
      ->type_name("FLAGS")
      ->allow_extra_args(false)
      ->needs(wrong);
  app.add_option("--reference-toolkit", options.question.referenceToolkit,
                 "The toolkit of the reference builds")
      ->type_name("VERSION|PATH")
      ->needs(wrong);
  return wrong;
}

void addReduce(CLI::App &app, Options &options) {
  CLI::App &reduce = addCompiling(app, options, "reduce",
                                  "Shrink a failing compile to a small repro and write a bug report");
  reduce.add_option("--test", options.question.test, "Reduce while this script exits with 0, as in C-Vise")
      ->type_name("SCRIPT")
      ->excludes("--match");
  addWrongCode(reduce, options)->excludes("--test");
  addReportOptions(reduce, options);
  reduce.add_flag("--resume", options.resume, "Carry on from what the output folder holds");
}

void addGate(CLI::App &app, Options &options) {
  app.add_option("--baseline", options.baseline, "An earlier summary.json (default: the output folder's)")
      ->type_name("FILE");
  app.add_option("--fail-on", options.failOn, "Exit with 1 if there is such a bug")
      ->check(CLI::IsMember({"new", "any"}));
}

void addBatch(CLI::App &app, Options &options) {
  const std::string outputHelp = "Where to write the bugs and the summaries (default: cushrink-out)";
  CLI::App &batch = *app.add_subcommand("batch", "Reduce each bug among many failures once");
  addCommon(batch, options, outputHelp);
  batch
      .add_option("input", options.operands,
                  "A folder of recorded failures, a build log or compile_commands.json")
      ->type_name("INPUT")
      ->required()
      ->expected(1);
  addToolkits(batch, options);
  addReportOptions(batch, options);
  addGate(batch, options);
  auto *shard =
      batch.add_option("--shard", options.shard, "Do part I of N; `cushrink merge` joins the parts")
          ->type_name("I/N");
  auto *slurm = batch.add_flag("--slurm", options.slurm, "Reduce in a Slurm job array")->excludes(shard);
  batch.add_option("--sbatch", options.sbatch, "Options for sbatch, such as '-p cpu -c 8'")
      ->type_name("OPTIONS")
      ->needs(slurm);

  CLI::App &merge = *app.add_subcommand("merge", "Join the output of `batch --shard` runs");
  merge.add_option("-o,--output", options.output, outputHelp)->type_name("DIR");
  merge.add_option("folders", options.operands, "The shards' output folders (default: the output folder)")
      ->type_name("DIR");
  addGate(merge, options);
  addOutput(merge, options);
}

} // namespace

std::optional<Options> parseOptions(const Words &arguments) {
  Options options;
  CLI::App app("Shrinks a CUDA compiler failure to a small repro, and writes the bug report.", "cushrink");
  app.set_version_flag("--version", "cushrink " CUSHRINK_VERSION " (LLVM " LLVM_VERSION_STRING ")");
  app.require_subcommand(0, 1);
  app.footer("Example:\n  cushrink reduce -- make\n\n"
             "Exit status: 0 a compiler failure was found, 1 none was, 2 the job could not be done.");
  addReduce(app, options);
  addWrongCode(addCompiling(app, options, "check", "Run a command once and say what failed, and where"),
               options);
  addCompiling(app, options, "sweep", "Try a failing command on other toolkits and with other flags");
  CLI::App &toolkits = *app.add_subcommand("toolkits", "List the CUDA toolkits here, or install more");
  toolkits.add_option("action", options.operands, "`list`, or `install` and releases such as 12.4, or `all`")
      ->type_name("WORD");
  addOutput(toolkits, options);
  addCommon(*app.add_subcommand("launch", "Run a build or a compiler, and record each compiler failure"),
            options, "Where to record failures (default: $CUSHRINK_RECORDS or cushrink-failures)");
  CLI::App &rescue =
      *app.add_subcommand("rescue", "Run a build, and get each compile past a compiler failure");
  addCommon(rescue, options, "Also record the failures here, for `batch`");
  for (const char *unused : {"--jobs", "--toolkit", "--time-budget"})
    rescue.remove_option(rescue.get_option(unused));
  CLI::App &triage = *app.add_subcommand("triage", "Find the compiler failures in a build log");
  triage.add_option("log", options.operands, "The log; - is standard input")
      ->type_name("FILE")
      ->required()
      ->expected(1);
  addOutput(triage, options);
  addBatch(app, options);
  CLI::App &recheck =
      *app.add_subcommand("recheck", "Try earlier repros on today's toolkits, and say what has changed");
  addCommon(recheck, options, "");
  recheck.remove_option(recheck.get_option("--output"));
  addToolkits(recheck, options);
  recheck.add_option("folders", options.operands, "Output folders of `reduce` or `batch`")
      ->type_name("DIR")
      ->required();
  addExamples(app);

  // The compiler's own options are none of CLI11's business. They start after `--`, or else with its name.
  auto end = llvm::find(arguments, "--");
  auto command = end == arguments.end() ? end : end + 1;
  if (end == arguments.end() && !arguments.empty() &&
      isOneOf(arguments.front(), {"reduce", "check", "sweep", "launch", "rescue"}))
    command = end = std::find_if(arguments.begin() + 1, arguments.end(), [](const std::string &word) {
      return ((compilerOfProgram(word) != nullptr && !word.starts_with("-") && (&word)[-1] != "-o") ||
              isOneOf(fs::path(word).filename().string(), {"ccache", "sccache"})) &&
             (&word)[-1] != "--toolkit" && (&word)[-1] != "--reference-toolkit";
    });
  options.command.assign(command, arguments.end());
  try {
    app.parse(Words(std::make_reverse_iterator(end), arguments.rend()));
  } catch (const CLI::Success &request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError &mistake) {
    throw Error("{}\nRun `cushrink --help` for the usage.", mistake.what());
  }
  if (app.get_subcommands().empty())
    throw Error("say what to do.\n\n{}", StringRef(app.help()).rtrim());
  options.subcommand = app.get_subcommands().front()->get_name();
  return options;
}

Conditions Options::conditions() const {
  constexpr double defaultSeconds = 120;
  constexpr std::uint64_t mostDefaultBytes = 8ULL << 30;
  const std::uint64_t memory = memoryLimit.empty()
                                   ? std::min(allowanceOfThisProcess().bytes / 3, mostDefaultBytes)
                                   : parseSize(memoryLimit);
  return {{timeout.value_or(defaultSeconds), memory},
          match.empty() ? std::nullopt : std::optional(Pattern(match)),
          /*steady=*/false};
}

void print(StringRef text) {
  log::clearProgress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Error("cannot write the result: {}", std::generic_category().message(errno));
}

} // namespace cushrink
