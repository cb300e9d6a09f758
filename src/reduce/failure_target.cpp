#include "cushrink/reduce/failure_target.h"

#include "cushrink/failure/advice.h"
#include "cushrink/failure/bisect.h"
#include "cushrink/nvcc/line_markers.h"
#include "cushrink/reduce/failure_oracle.h"
#include "cushrink/reduce/flatten.h"
#include "cushrink/reduce/link_units.h"
#include "cushrink/reduce/validity.h"
#include "cushrink/reduce/worker.h"
#include "cushrink/system/error.h"
#include "cushrink/system/parallel.h"

#include <cmath>
#include <future>

namespace cushrink {
namespace {

enum class Form : std::uint8_t {
  /// Preprocessed, with few flags, the failing step alone and the prelude sliced.
  Lean,
  /// With the user's flags and the pragmas that quieten libraries.
  Lenient,
  WholePrelude,
  WholeCommand,
  /// Not preprocessed, for failures that depend on comments or on both sides of `__CUDA_ARCH__`.
  AsWritten,
};

class FailureTarget : public Target {
public:
  FailureTarget(const Task &task, const Compile &original)
      : task_(task), original_(original), failure_(original.observation.failure.value_or(Failure())),
        signatures_{failure_.signature} {
    if (task.command.sources().empty())
      throw Error("the command has no CUDA source or PTX to reduce; give nvcc the .cu files instead of their "
                  "objects");
  }

  const Failure &failure() const override { return failure_; }
  std::size_t setups() const override { return static_cast<std::size_t>(Form::AsWritten) + 1; }

  std::optional<Setup> setup(std::size_t index, int setbacks) override {
    auto form = static_cast<Form>(index);
    const std::vector<fs::path> preprocessed = preprocessedFiles();
    if (form != Form::AsWritten && preprocessed.empty())
      return std::nullopt;
    // After a setback the forms come round again, to be tested by the whole command.
    if (setbacks > 0 && form == Form::Lenient && failure_.kind != Kind::Hang && lastForm_ == Form::Lean)
      form = Form::Lean;
    lastForm_ = form;
    const Command command = commandFor(form);
    std::future<Dialect> dialect;
    if (form != Form::AsWritten)
      dialect = std::async(std::launch::async, dialectOf, "", command, failure_.stage);
    // The host compiler runs last, so its text must get through cicc too.
    const Words devicePrelude = failure_.stage == Stage::Host && form != Form::AsWritten
                                    ? filesIn(preprocess(command, Stage::Cicc, ""))
                                    : Words();
    std::vector<Source> units;
    for (const fs::path &file : form == Form::AsWritten ? sourceFiles() : preprocessed) {
      if (fs::file_size(file) > maximumInputBytes)
        throw Error("the preprocessed input is larger than the limit of {} MB", maximumInputBytes >> 20);
      units.push_back(form == Form::AsWritten
                          ? inlineHeaders(file, task_.command, task_.toolkit)
                          : flatten(readFile(file), task_.command.folder, task_.toolkit,
                                    form == Form::Lenient || form == Form::WholePrelude, devicePrelude));
    }
    Setup setup{joinUnits(units), command};
    setup.dialect = dialect.valid() ? dialect.get() : dialectOf(setup.source.text, command, failure_.stage);

    const auto replaying = [&](const std::shared_ptr<const Prelude> &prelude) {
      return Rig::replaying(command, failure_.stage, failure_.architecture, prelude);
    };
    const std::optional<Rig> sliced =
        form != Form::AsWritten ? replaying(setup.dialect.prelude) : std::nullopt;
    // Once a fast result has not held, only the whole command is trusted.
    std::optional<Rig> rig = Rig(command);
    if (form < Form::WholeCommand && (setbacks == 0 || failure_.kind == Kind::Hang))
      rig =
          form == Form::WholePrelude
              ? replaying(std::make_shared<Prelude>(setup.dialect.prelude->whole(), std::vector<Declared>()))
              : sliced;
    if (!rig)
      return std::nullopt;
    prelude_ = sliced ? setup.dialect.prelude : nullptr;
    const bool usesSliced = rig->replays() && form != Form::WholePrelude;
    const bool slow = !usesSliced || failure_.kind == Kind::Hang || failure_.kind == Kind::OutOfMemory;
    FailureOracle::Aids aids{usesSliced ? std::nullopt : sliced, controlMakers(command), wantsSteadiness_,
                             digestOf(setup.source.text), task_.jobs};
    setup.oracle = std::make_unique<ValidityOracle>(
        std::make_unique<FailureOracle>(*rig, original_.observation, signatures_, task_.conditions,
                                        std::pow(4, setbacks), std::move(aids)),
        setup.dialect, slow);
    return setup;
  }

  std::string findSuspect() override {
    if (!failure_.function.empty() || failure_.stage != Stage::Cicc || !original_.failingStep ||
        failure_.line != 0)
      return failure_.function;
    const Step &step = original_.steps[*original_.failingStep];
    std::error_code ignored;
    const std::size_t bytes = fs::file_size(step.inputEndingIn(".ii"), ignored);
    Invocation invocation = invocationOf(
        step, task_.command.folder, testLimits(original_.observation, task_.conditions.limits, bytes, 1));
    llvm::append_range(invocation.words, ciccPassLimit(unlimitedPasses));
    invocation.steady = true;
    const std::vector<PassRun> passes = passesRunIn(run(invocation).output);
    return passes.empty() ? "" : passes.back().function;
  }

  bool survives(const std::string &text, const Command &command) override {
    const Answer answer =
        FailureOracle(Rig(command), original_.observation, signatures_, task_.conditions, 2, {})
            .test(text, {});
    return answer.verdict == Verdict::Same &&
           flawsReportedIn(answer.output)[0] <= flawsReportedIn(original_.observation.output)[0];
  }

  Verification verify(const std::string &text, const Command &command) override {
    constexpr int runsForRate = 16;
    Verification verification{.signatures = signatures_};
    // Only crashes are known to be flaky, and only a small repro is cheap to repeat.
    const bool repeats = failure_.kind == Kind::Crash && text.size() < 100'000;
    std::mutex mutex;
    const auto runTimes = [&](int runs) {
      forEachIndex(runs, task_.jobs, [&](std::size_t) {
        const Observation seen =
            Rig(command).run(text, {task_.conditions.limits, task_.conditions.match, /*steady=*/false});
        if (seen.result == Result::NoAnswer)
          return;
        const std::scoped_lock lock(mutex);
        ++verification.runs;
        if (!seen.failure || !looksAlike(*seen.failure, failure_))
          return;
        // In other memory the bug may crash elsewhere, but of several runs one must show it where it is
        // known.
        ++verification.failedRuns;
        verification.signatures.insert(seen.failure->signature);
        if (repeats && !signatures_.contains(seen.failure->signature))
          return;
        verification.reproduces = true;
        verification.output = seen.output;
        verification.failure = seen.failure;
      });
    };

    runTimes(repeats ? 2 : 1);
    if (verification.runs == 0)
      runTimes(1);
    if (repeats &&
        (!verification.reproduces || verification.failedRuns < verification.runs || isFlaky(text, command)))
      runTimes(runsForRate - verification.runs);
    // A repro that fails now and then does not do for an original that always fails; one more try is worth
    // making.
    if (verification.reproduces && verification.failedRuns < verification.runs && !wantsSteadiness_ &&
        originalIsSteady()) {
      wantsSteadiness_ = true;
      verification.couldBeSteadier = true;
    }
    return verification;
  }

private:
  bool linksUnits() const { return failure_.stage == Stage::Nvlink; }

  bool originalIsSteady() const {
    const std::size_t runs = original_.observation.seconds < 10 ? 6 : 2;
    return !firstIndex(runs, task_.jobs, [&](std::size_t) {
      return !compile(task_.command, {task_.conditions.limits, {}, /*steady=*/false}).observation.failure;
    });
  }

  /// Two plain runs can both crash by luck; replays are cheap enough to look harder.
  bool isFlaky(const std::string &text, const Command &command) const {
    constexpr std::size_t runs = 12;
    const std::optional<Rig> rig =
        prelude_ ? Rig::replaying(command, failure_.stage, failure_.architecture, prelude_) : std::nullopt;
    return rig && firstIndex(runs, task_.jobs, [&](std::size_t) {
             return rig->run(text, {task_.conditions.limits, {}, /*steady=*/false}).result ==
                    Result::Compiles;
           });
  }

  /// The steps of the failing compile that belong to the failing input: those since its first preprocessing.
  std::vector<fs::path> preprocessedFiles() const {
    std::vector<fs::path> files;
    const Stage reader =
        failure_.stage == Stage::Cudafe || failure_.stage == Stage::Host ? Stage::Cudafe : Stage::Cicc;
    const std::size_t end = original_.failingStep ? *original_.failingStep + 1 : 0;
    const Step *wanted = failure_.stage == Stage::Ptxas && end > 0
                             ? producerOf(original_.steps, original_.steps[end - 1], ".ptx")
                             : nullptr;
    std::string lastSource;
    for (const Step &step : llvm::ArrayRef(original_.steps).take_front(end)) {
      if (step.stage != reader || !isFile(step.inputEndingIn(".ii")) ||
          (wanted != nullptr && &step != wanted))
        continue;
      if (!files.empty() && (!linksUnits() || sourceOf(step) == lastSource))
        files.pop_back();
      files.emplace_back(step.inputEndingIn(".ii"));
      lastSource = sourceOf(step);
    }
    return files;
  }

  static std::string sourceOf(const Step &frontEnd) {
    const auto flag = llvm::find(frontEnd.words, "--orig_src_file_name");
    return frontEnd.words.end() - flag > 1 ? flag[1] : "";
  }

  std::vector<fs::path> sourceFiles() const {
    Words sources = task_.command.sources();
    for (const Step &step : llvm::reverse(original_.steps))
      if (!linksUnits() && sources.size() > 1 && llvm::is_contained(sources, sourceOf(step)))
        sources = {sourceOf(step)};
    std::vector<fs::path> files;
    for (const std::string &source : llvm::ArrayRef(sources).take_front(linksUnits() ? sources.size() : 1))
      files.push_back(task_.command.folder / source);
    return files;
  }

  /// The one that failed. The host compiler's input is mostly the same for all, so any will do at first.
  std::string soleArchitecture(Form form) const {
    const auto devices = llvm::to_vector(
        llvm::make_filter_range(original_.steps, [](const Step &step) { return step.stage == Stage::Cicc; }));
    return failure_.stage == Stage::Host && form == Form::Lean && devices.size() > 1
               ? devices.back().architecture()
               : failure_.architecture;
  }

  Command commandFor(Form form) const {
    Command command = reproCommandOf(task_);
    for (std::size_t unit = 2; linksUnits() && unit <= task_.command.sources().size(); ++unit)
      command.inputs.push_back(formatted("repro{}.cu", unit));
    if (command.runsPtxas())
      return command;
    if (form != Form::AsWritten)
      command = command.without(Role::Include);
    if (linksUnits())
      return command.with({"-dlink"});
    command = command.without("-l").without("-L");
    if (isOneOf(command.mode(), {"", "-link", "-lib", "-dlink"}))
      command = command.with({"-c"});
    if (form == Form::Lean)
      command = command.without(Role::Macro).without(Role::Warning);
    if (form == Form::Lenient || form == Form::WholePrelude || failure_.stage == Stage::Unknown)
      return command;
    if (const std::string architecture = soleArchitecture(form); !architecture.empty())
      command = command.with({"-arch=" + architecture});
    const bool stopsEarly = failure_.stage == Stage::Cicc || failure_.stage == Stage::Ptxas;
    if (!stopsEarly || isOneOf(command.mode(), {"-optix-ir", "-ltoir"}) || command.has("-dlto") ||
        (form != Form::Lean && form != Form::AsWritten))
      return command;
    if (command.mode() == "-dc")
      command = command.with({"-rdc=true"});
    return command.with({failure_.stage == Stage::Cicc ? "-ptx" : "-cubin"});
  }

  std::vector<FailureOracle::ControlMaker> controlMakers(const Command &command) const {
    std::vector<FailureOracle::ControlMaker> makers;
    if (failure_.kind == Kind::Diagnostic)
      return makers;
    for (const Command &control : controlsFor(command, failure_.stage))
      makers.emplace_back([control, prelude = prelude_, architecture = failure_.architecture] {
        return prelude ? Rig::replaying(control.with({"-cubin"}), Stage::Ptxas, architecture, prelude)
                       : Rig(control);
      });
    return makers;
  }

  const Task &task_;
  const Compile &original_;
  Failure failure_;
  Signatures signatures_;
  Form lastForm_ = Form::Lean;
  bool wantsSteadiness_ = false;
  /// Of the last setup, if its steps can be replayed.
  std::shared_ptr<const Prelude> prelude_;
};

} // namespace

std::vector<Command> controlsFor(const Command &command, Stage stage) {
  if (command.runsPtxas())
    return {command.with({"-O0"})};
  if (stage == Stage::Ptxas)
    return {command.with({"-Xptxas", "-O0"})};
  if (stage == Stage::Cicc)
    return {command.has("-G") ? command.without("-G") : command.with({"-G"}),
            command.with({"-Xcicc", "-O0"})};
  return {};
}

std::unique_ptr<Target> failureTarget(const Task &task, const Compile &original) {
  return std::make_unique<FailureTarget>(task, original);
}

} // namespace cushrink
