// For any file that compiles and any function in it, the slice to that function must compile too.
//     check_slices COUNT KEEP NVCC ARGUMENT...
// tries the slice from the source file and COUNT probes, and prints one JSON object. The texts that nvcc
// rejects are left in the folder KEEP, unless that is "".

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/compiler/tactics.h"
#include "cushrink/compiler/toolkit/toolkit.h"
#include "cushrink/investigation/children.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/search/parsed_text.h"
#include "cushrink/search/repairer.h"
#include "cushrink/system/json.h"

#include <cstdio>

namespace cushrink {
namespace {

const Conditions roomy{.limits = {300, 8'000'000'000}};

/// Accepts whatever cicc compiles.
struct Compiles : Oracle {
  Compiles(Replay replay, fs::path keep) : replay(std::move(replay)), keep(std::move(keep)) {}

  Answer test(const std::string &text, const Runner &runner) override {
    const Observation seen = replay.run(text, roomy, runner);
    Answer answer = answerOf(seen, text, seen.result == Result::Compiles);
    if (answer.verdict != Verdict::Same) {
      if (answer.missing.complaint.empty())
        answer.missing.complaint = shortened(seen.output, 300);
      const std::string name = digestOf(text).substr(0, 8);
      complaints.push_back(name + ": " + answer.missing.complaint);
      if (!keep.empty()) {
        writeFile(keep / (name + ".cu"), text);
        writeFile(keep / (name + ".log"), seen.output);
      }
    }
    return answer;
  }

  Replay replay;
  fs::path keep;
  Words complaints;
};

/// The form in which a failure of cicc would be reduced first.
Form firstFormOf(const Task &task) {
  Compile compile{.observation = {.failure = Failure{.stage = Stage::Cicc}}};
  const std::vector<Step> plan = planSteps(task.command, compile.kept.path(), task.runner);
  const Step *cicc = stepFor(plan, Stage::Cicc, "");
  const Step *preprocessor = cicc != nullptr ? producerOf(plan, *cicc, ".ii") : nullptr;
  if (preprocessor == nullptr)
    throw Error("nvcc would not run cicc");
  if (const Outcome outcome = task.runner.run(invocationOf(*preprocessor, task.command.folder, roomy.limits));
      !outcome.succeeded())
    throw Error("{}", shortened(outcome.output, 300));
  compile.steps = {*preprocessor, *cicc};
  compile.failingStep = 1;
  compile.observation.failure->architecture = cicc->architecture();
  std::optional<Form> form = task.command.compiler->tactics.form(0, task, compile);
  if (!form || !form->test)
    throw Error("cicc cannot be run alone");
  return std::move(*form);
}

Json checked(const Task &task, std::size_t count, const fs::path &keep) {
  const Form form = firstFormOf(task);
  Compiles oracle(*form.test, keep);
  Repairer repairer(oracle);
  ParsedText text(form.source, form.language, {});
  const auto passNamed = [&](StringRef name) {
    return &*llvm::find_if(form.language->traits.passes, [&](const Pass &pass) { return pass.name == name; });
  };
  const Candidates probes = text.list({passNamed("all-probes")}, /*withGraph=*/true, task.runner);
  Candidates chosen = text.list({passNamed("source-slice")}, /*withGraph=*/true, task.runner);
  if (text.slicer() == nullptr)
    throw Error("Clang gave no graph");
  chosen.resize(std::min<std::size_t>(chosen.size(), 1));
  // A crash lies in code that the device runs, so those functions are chosen, evenly from first to last.
  const auto onDevice = llvm::to_vector(llvm::make_filter_range(probes, [](const Candidate &probe) {
    return containsAny(probe.edits.front().text, {"__global__", "(*kernel"});
  }));
  const llvm::ArrayRef<Candidate> pool = onDevice.empty() ? llvm::ArrayRef(probes) : llvm::ArrayRef(onDevice);
  count = std::min(count, pool.size());
  for (std::size_t turn = 1; turn <= count; ++turn)
    chosen.push_back(pool[turn * pool.size() / count - 1]);

  const Offer offer{.tokens = text.tokens(), .slicer = text.slicer(), .slices = true};
  Json slices = Json::array();
  for (const Candidate &candidate : chosen) {
    Selection selection{.roots = candidate.roots};
    if (candidate.edits.empty() || !selection.edits.add(candidate.edits))
      continue;
    const Attempt attempt =
        repairer.attempt(offer, Reached::startOf(offer), selection, task.runner, /*mustShrink=*/false);
    slices.push_back({{"probe", StringRef(candidate.edits.front().text).trim()},
                      {"tokens", attempt.reached.size.first},
                      {"compiles", attempt.result == Attempt::Result::Accepted},
                      {"complaints", std::exchange(oracle.complaints, {})},
                      {"lost", attempt.reached.selection.demanded},
                      {"margin", attempt.reached.selection.margin}});
  }
  // Only if a slice cannot be made to compile is it worth asking whether the file does.
  if (!llvm::all_of(slices, [](const Json &slice) { return slice["compiles"].get<bool>(); }) &&
      oracle.test(form.source.text, task.runner).verdict != Verdict::Same)
    throw Error("the whole text is rejected: {}", oracle.complaints.back());
  if (!keep.empty() && repairer.tests() > slices.size())
    writeFile(keep / (fs::path(task.command.inputs.front()).stem().string() + ".whole.cu"), form.source.text);
  return {{"tokens", text.size()}, {"slices", slices}};
}

} // namespace
} // namespace cushrink

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): only running out of memory gets past.
  using namespace cushrink;
  if (const auto status = serveAsChild(argc, argv))
    return *status;
  Json result;
  try {
    const Words words(argv + 1, argv + argc);
    if (words.size() < 4)
      throw Error("usage: check_slices COUNT KEEP NVCC ARGUMENT...");
    // Whether a text is valid is for the front end to say, and optimising would take most of the time.
    Task task{parseCommand({words.begin() + 2, words.end()}, fs::current_path()).with({"-Xcicc", "-O0"}),
              {},
              roomy,
              Runner(1)};
    task.toolkit = bindToolkit(task.command, "");
    result = checked(task, std::stoul(words[0]), words[1]);
  } catch (const std::exception &error) {
    result = {{"error", error.what()}};
  }
  std::fputs(toText(result).c_str(), stdout);
  return result.contains("error") ? 1 : 0;
}
