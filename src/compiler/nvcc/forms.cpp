#include "cushrink/compiler/nvcc/forms.h"

#include "cushrink/compiler/nvcc/foreign.h"
#include "cushrink/compiler/nvcc/shortcut.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/compiler/sources/advice.h"
#include "cushrink/compiler/sources/header_search.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/flatten.h"
#include "cushrink/language/cuda/line_markers.h"
#include "cushrink/language/cuda/link_units.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

enum class Shape : std::uint8_t {
  /// Preprocessed, with few flags, the failing step alone and the prelude sliced.
  Lean,
  /// With the user's flags and the pragmas that quieten libraries.
  Lenient,
  WholePrelude,
  WholeCommand,
  /// Not preprocessed, for failures that depend on comments or on both sides of `__CUDA_ARCH__`.
  AsWritten,
};

class FormMaker {
public:
  FormMaker(const Task &task, const Compile &original)
      : task_(task), original_(original), failure_(*original.observation.failure) {}

  std::optional<Form> asWritten() const {
    Words macros;
    if (const StringRef number = StringRef(failure_.architecture).split('_').second.take_while(llvm::isDigit);
        !number.empty())
      macros.push_back(formatted("__CUDA_ARCH__={}0", number));
    std::vector<Source> units;
    const bool isCuda = task_.command.compiler->languageOf(task_.command) == languages().front();
    for (const fs::path &file : sourceFiles())
      units.push_back(isCuda ? withUsersHeaders(file, task_, macros) : readSource(file));
    Form form{joinUnits(units), commandFor(Shape::AsWritten)};
    form.language = languageFor(form.source.text, form.command, task_.runner);
    return form;
  }

  std::optional<Form> preprocessed(Shape shape) const {
    const std::vector<fs::path> files = preprocessedFiles();
    if (files.empty())
      return std::nullopt;
    Form form{.command = commandFor(shape)};
    std::string prelude;
    task_.runner.forEach(2, [&](std::size_t job) {
      if (job == 0) {
        prelude = preprocess(reproCommandOf(form.command), failure_.stage, "", task_.runner);
        form.language = cudaAfter(prelude, form.command.valueOf("-std"), task_.runner,
                                  hasFlag(form.command, windowsLongFlag) ? "x86_64-w64-mingw32" : "");
      } else {
        form.source = flattened(files, shape, form.command);
      }
    });
    std::optional<Replay> sliced = nvccShortcut(form.command, failure_, form.language, task_.runner);
    if (!sliced && shape != Shape::WholeCommand)
      return std::nullopt;
    (shape < Shape::WholePrelude ? form.test : form.filter) = std::move(sliced);
    if (shape == Shape::WholePrelude)
      form.test = nvccShortcut(form.command, failure_,
                               cudaLanguage({.prelude = {withoutDirectives(prelude), {}}}), task_.runner);
    return form;
  }

private:
  bool linksUnits() const { return failure_.stage == Stage::Nvlink; }

  Source flattened(const std::vector<fs::path> &files, Shape shape, const Command &command) const {
    Flattening how{task_.command.folder, task_.toolkit.libraries(),
                   shape == Shape::Lenient || shape == Shape::WholePrelude};
    // The host compiler runs last, so its text must get through cicc too.
    if (failure_.stage == Stage::Host)
      how.devicePrelude = filesIn(preprocess(command, Stage::Cicc, "", task_.runner));
    std::vector<Source> units;
    for (const fs::path &file : files) {
      if (fs::file_size(file) > maximumInputBytes)
        throw Error("the preprocessed input is larger than the limit of {} MB", maximumInputBytes >> 20);
      units.push_back(flatten(readFile(file), how));
    }
    return joinUnits(units);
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
  std::string soleArchitecture(Shape shape) const {
    const auto devices = llvm::to_vector(
        llvm::make_filter_range(original_.steps, [](const Step &step) { return step.stage == Stage::Cicc; }));
    return failure_.stage == Stage::Host && shape == Shape::Lean && devices.size() > 1
               ? devices.back().architecture()
               : failure_.architecture;
  }

  Command commandFor(Shape shape) const {
    Command command = reproCommandOf(task_.command, linksUnits() ? task_.command.sources().size() : 1);
    if (shape != Shape::AsWritten)
      command = command.without(Role::Include);
    if (linksUnits())
      return command.with({"-dlink"});
    command = command.without("-l").without("-L");
    if (isOneOf(command.mode(), {"", "-link", "-lib", "-dlink"}))
      command = command.with({"-c"});
    if (shape == Shape::Lean)
      command = command.without(Role::Macro).without(Role::Warning);
    if (shape == Shape::Lenient || shape == Shape::WholePrelude || failure_.stage == Stage::Unknown)
      return command;
    // A default stays one: a later toolkit may not know this one's.
    if (const std::string architecture = soleArchitecture(shape);
        !architecture.empty() && command.without(Role::Architecture).options.size() < command.options.size())
      command = command.with({"-arch=" + architecture});
    const bool stopsEarly = failure_.stage == Stage::Cicc || failure_.stage == Stage::Ptxas;
    if (!stopsEarly || isOneOf(command.mode(), {"-optix-ir", "-ltoir"}) || command.has("-dlto") ||
        (shape != Shape::Lean && shape != Shape::AsWritten))
      return command;
    if (command.mode() == "-dc")
      command = command.with({"-rdc=true"});
    return command.with({failure_.stage == Stage::Cicc ? "-ptx" : "-cubin"});
  }

  const Task &task_;
  const Compile &original_;
  const Failure &failure_;
};

} // namespace

std::optional<Form> nvccForm(std::size_t index, const Task &task, const Compile &original) {
  const auto shape = static_cast<Shape>(index);
  return shape == Shape::AsWritten ? FormMaker(task, original).asWritten()
                                   : FormMaker(task, original).preprocessed(shape);
}

} // namespace cushrink
