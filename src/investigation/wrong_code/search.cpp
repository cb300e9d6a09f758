#include "cushrink/investigation/wrong_code/search.h"

#include "cushrink/system/log.h"

#include <map>

namespace cushrink {
namespace {

void addOnce(Words &sentences, const std::string &sentence) {
  if (!llvm::is_contained(sentences, sentence))
    sentences.push_back(sentence);
}

bool isExtension(const shadowing::Request &request) {
  const std::string folder = environmentValue("TORCH_EXTENSIONS_DIR");
  return StringRef(request.holder).contains(folder.empty() ? "/torch_extensions/" : folder);
}

} // namespace

ShadowedRun &LaunchSearch::runOnce(const Program &program, const shadowing::Settings &settings,
                                   bool rebuilds) {
  return runs_.emplace_back(program, settings, rebuilds, task_.runner);
}

void LaunchSearch::run(const Program &program) {
  const shadowing::Settings settings{comparesAll_, !program.references.empty(),
                                     task_.conditions.limits.seconds};
  ShadowedRun *shadowed = &runOnce(program, settings, /*rebuilds=*/false);
  judgeSuspects(*shadowed);
  const bool rebuilds = !accusation && llvm::any_of(shadowed->kernels, [](const Kernel &kernel) {
    return kernel.reason == shadowing::noPtx && isExtension(kernel.request);
  });
  if (rebuilds) {
    log::info(
        "An extension was built without PTX; running the command again, with that built in a scratch folder");
    judgeSuspects(*(shadowed = &runOnce(program, settings, rebuilds)));
  }
  for (Kernel &kernel : shadowed->kernels)
    if (!accusation && kernel.tally.fate != Fate::Ends)
      judgeFatal(program, settings, rebuilds, kernel);
  outcome = shadowed->outcome;
  count(*shadowed);
}

void LaunchSearch::judgeSuspects(ShadowedRun &run) {
  std::multimap<double, std::pair<Kernel *, fs::path>> inOrder;
  for (Kernel &kernel : run.kernels)
    for (const fs::path &file : kernel.suspects)
      inOrder.emplace(std::stod(file.stem()), std::pair(&kernel, file));
  for (const auto &[kernel, file] : llvm::make_second_range(inOrder))
    if (!accusation)
      judge(run, *kernel, file, Fate::Ends);
    else if (accusation->wrong.launch.kernel != kernel->request.kernel)
      kernel->reason = "it differs too, and was not judged";
}

/// A fault leaves no memory to save, so the program must come to that launch again.
void LaunchSearch::judgeFatal(const Program &program, shadowing::Settings settings, bool rebuilds,
                              Kernel &fatal) {
  const char *verb = fatal.tally.fate == Fate::Faults ? "faults" : "does not end";
  log::info("`{}` {} only when it is optimised; running the command again to save that launch",
            baseNameOf(fatal.request.kernel), verb);
  settings.kernel = fatal.request.kernel;
  settings.ordinal = fatal.tally.fatalOrdinal;
  fatal.reason =
      formatted("it {} when optimised, but not in a second run, which was to save that launch", verb);
  ShadowedRun &again = runOnce(program, settings, rebuilds);
  for (Kernel &kernel : again.kernels)
    if (kernel.tally.fate != Fate::Ends && !kernel.suspects.empty()) {
      judge(again, kernel, kernel.suspects.front(), kernel.tally.fate);
      fatal.reason = kernel.reason;
    }
}

void LaunchSearch::judge(const ShadowedRun &run, Kernel &kernel, const fs::path &file, Fate fate) {
  const std::string name = baseNameOf(kernel.request.kernel);
  log::info("A launch of `{}` differs from its reference; replaying it", name);
  replayer.seconds = task_.conditions.limits.seconds;
  Judgement judgement =
      judgeLaunch(readLaunch(file), fate, kernel.request.image,
                  codeOf(run.session.folder(), kernel.request, task_.runner), replayer, task_.runner);
  accusation = std::move(judgement.accusation);
  device = kernel.request.device;
  libraryCall = [&run, &kernel, this] {
    return callThatMade(readFile(kernel.request.image), run.session.folder(), task_.runner);
  };
  kernel.reason = accusation ? "" : "it differs, but " + judgement.reason;
  if (!accusation)
    addOnce(judgement.blamesProgram ? programsBugs : findings,
            formatted("A launch of `{}` differs from its reference, but {}.", name, judgement.reason));
}

void LaunchSearch::count(const ShadowedRun &run) {
  std::set<std::string> compared;
  std::map<std::pair<std::string, std::string>, std::size_t> missed;
  coverage = {};
  for (const auto &[request, tally, reason, suspects] : run.kernels) {
    const std::string name = plainNameOf(request.kernel);
    const std::size_t judged =
        tally.compared + (reason.empty() ? suspects.size() + (tally.fate != Fate::Ends ? 1 : 0) : 0);
    if (judged > 0)
      compared.insert(name);
    coverage.launches += judged;
    if (tally.skipped > 0)
      missed[{"comparing every launch would have more than doubled the run; --every-launch does", name}] +=
          tally.skipped;
    if (const std::size_t rest = tally.launches - judged - tally.skipped; rest > 0)
      missed[{reason.empty() ? "an earlier launch of it differs" : reason, name}] += rest;
    if (reason == shadowing::noPtx && !request.holder.empty() &&
        !llvm::is_contained(coverage.withoutPtx, fs::path(request.holder).filename()))
      coverage.withoutPtx.push_back(fs::path(request.holder).filename());
    if (tally.rounded > 0)
      coverage.rounding.insert(baseNameOf(request.kernel));
    if (StringRef(reason).starts_with("it faults without optimisation"))
      addOnce(programsBugs,
              formatted("A launch of `{}` faults without optimisation too.", baseNameOf(request.kernel)));
  }
  coverage.kernels = compared.size();
  for (const auto &[key, launches] : missed)
    coverage.missed.push_back({key.second, key.first, launches});
}

} // namespace cushrink
