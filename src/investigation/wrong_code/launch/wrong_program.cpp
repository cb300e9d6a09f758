#include "cushrink/investigation/wrong_code/launch/wrong_program.h"

#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/gpu/shrinking.h"
#include "cushrink/investigation/wrong_code/launch/program.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// The program as one thread, or else as one block, or else as it is; empty if none of these goes wrong.
std::optional<Source> withFewestThreads(const LaunchSetting &setting, const Source &program,
                                        const WrongLaunch &wrong) {
  const Launch &launch = wrong.launch;
  const Runner &runner = setting.task.runner;
  const unsigned threads = launch.block[0] * launch.block[1] * launch.block[2];
  const bool isOneBlock = launch.grid == Launch().grid;
  const auto ifWrong = [&](const Source &source) {
    const DeviceBuilds::Compared compared =
        setting.builds->compare(source.text, nullptr, /*thorough=*/true, runner);
    if (!compared.difference)
      log::detail("The program does not show it. {}",
                  answerOf(compared.actual.code.seen, source.text, /*same=*/false).missing.complaint);
    return compared.difference ? std::optional(source) : std::nullopt;
  };
  if (threads == 1 && isOneBlock)
    return ifWrong(program);
  const auto isAlike = [&](const std::optional<Difference> &found) {
    return found && found->expected == wrong.difference.expected && found->actual == wrong.difference.actual;
  };
  std::array<DeviceBuilds::Built, 2> builds;
  const std::string single = narrowed(program, launch, {{0, 0, 0}}).text;
  runner.forEach(2,
                 [&](std::size_t at) { builds.at(at) = setting.builds->build(at, single, nullptr, runner); });
  std::vector<Region> &regions = builds[0].launch.regions;
  const auto index =
      llvm::find_if(regions, [](const Region &region) { return region.name == threadVariable; });
  for (unsigned number = 0; number < threads && index != regions.end(); ++number) {
    const std::array thread = {number % launch.block[0], number / launch.block[0] % launch.block[1],
                               number / launch.block[0] / launch.block[1]};
    index->bytes.resize(sizeof thread);
    std::memcpy(index->bytes.data(), thread.data(), sizeof thread);
    const auto actual = setting.builds->run(builds[0], builds[0]);
    const auto expected = actual || setting.faults ? setting.builds->run(builds[1], builds[0]) : std::nullopt;
    // A thread that cannot run alone is likely to be the first of many, and each costs a new context.
    if (!expected)
      break;
    if (!actual || isAlike(compareMemory(*actual, {*expected}, builds[0].module->hasFloats).first))
      return narrowed(program, launch, thread);
  }
  log::detail("No single thread shows it. {}",
              answerOf(builds[0].code.seen, single, /*same=*/false).missing.complaint);
  const std::optional<Source> block =
      isOneBlock ? std::nullopt : ifWrong(narrowed(program, launch, std::nullopt));
  return block ? block : ifWrong(program);
}

/// Only what its launch leads to; empty if Clang cannot tell.
std::optional<Source> slicedToLaunch(const Source &program, const Language &language, const Runner &runner) {
  std::optional<DependencyGraph> graph =
      language.parse(program.text, {}, {}, /*withGraph=*/true, runner).graph;
  const Node main = graph ? graph->partAt(program.text.rfind("<<<")) : noNode;
  if (main == noNode)
    return std::nullopt;
  const Tokens tokens(program.text, language.traits.lexer);
  return program.after(
      Slicer(std::move(*graph), tokens).withDeadCode({.roots = {main}}).finish(program.text));
}

} // namespace

Source withNamedLambdas(const Source &source, const Language &language, const Runner &runner) {
  Listing listing = language.parse(source.text, {}, {"lambdas"}, /*withGraph=*/false, runner);
  Edits edits;
  Offset named = 0;
  for (const Candidate &candidate : listing.candidates["lambdas"]) {
    const Span lambda = candidate.edits.front().span;
    const Origins::File *file = source.origins.at(lambda.begin).file;
    // One that stands in another has been copied with that.
    if (lambda.begin < named || (file != nullptr && file->role == Origins::Role::Library) ||
        !StringRef(source.text).slice(lambda.begin, lambda.end).split('{').first.contains("__device__"))
      continue;
    named = lambda.end;
    llvm::append_range(edits, candidate.edits);
  }
  llvm::stable_sort(edits, [](const Edit &a, const Edit &b) { return a.span.begin < b.span.begin; });
  return source.after(edits);
}

std::optional<Source> wrongProgramForEdited(const LaunchSetting &setting, const Source &source,
                                            WrongLaunch wrong) {
  // Kernels that differ only in a lambda are told apart by what they do.
  constexpr std::size_t mostTried = 3;
  const std::optional<Module> module =
      setting.builds->build(0, source.text, &wrong.launch, setting.task.runner).module;
  const Words kernels = module ? module->kernelsLike(wrong.launch.kernel) : Words();
  for (const std::string &kernel : llvm::ArrayRef(kernels).take_front(mostTried)) {
    wrong.launch.kernel = kernel;
    if (std::optional<Source> program = wrongProgramFor(setting, source, wrong))
      return program;
  }
  return std::nullopt;
}

std::optional<Source> wrongProgramFor(const LaunchSetting &setting, const Source &source,
                                      const WrongLaunch &wrong) {
  const std::optional<Source> program = programFor(source, wrong.launch);
  if (!program)
    return std::nullopt;
  // With a library in it, each compile of the whole text takes many seconds.
  const std::optional<Source> slice = slicedToLaunch(*program, *setting.language, setting.task.runner);
  const std::optional<Source> sliced = slice ? withFewestThreads(setting, *slice, wrong) : std::nullopt;
  return sliced ? sliced : withFewestThreads(setting, *program, wrong);
}

WrongLaunch withFewerThreads(const Accusation &accusation, const Runner &runner) {
  WrongLaunch wrong = accusation.wrong;
  const std::string ptx = accusation.code.referenceText().text;
  const Habits habits = habitsOf(ptx);
  if (habits.needsCover)
    return wrong;
  if (accusation.builds.fate == Fate::Ends)
    shrinkCounts(wrong, accusation.builds);
  if (!habits.usesWarps && !habits.cooperates)
    shrinkShape(wrong, &Launch::block, accusation.builds);
  if (const auto tracer = accusation.code.assemblers.front()
                              .build(withUndoLog(ptx, /*reads=*/true), /*optimises=*/false, runner)
                              .module)
    trimMemory(wrong, *tracer, *accusation.builds.replayer);
  return accusation.builds.differenceAt(wrong.launch, wrong.difference) ? wrong : accusation.wrong;
}

} // namespace cushrink
