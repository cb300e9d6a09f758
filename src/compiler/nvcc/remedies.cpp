#include "cushrink/compiler/nvcc/remedies.h"

#include "cushrink/compiler/ptxas/ptxas.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

using Cost = StepRemedy::Cost;

StringRef majorOf(const Toolkit &toolkit) { return StringRef(toolkit.version).split('.').first; }

/// Takes the level out of the call. 3 if it names none.
int takeLevel(Words &words) {
  static const Regex level(R"(^(?:-O|--opt-level=?)(\d?)$)");
  int found = 3;
  for (auto word = words.begin(); word != words.end();) {
    const std::vector<StringRef> parts = level.search(*word);
    const int length = parts.empty() ? 0 : parts[1].empty() && word + 1 != words.end() ? 2 : 1;
    if (length > 0)
      (length == 1 ? parts[1] : StringRef(word[1])).getAsInteger(10, found);
    word = length > 0 ? words.erase(word, word + length) : word + 1;
  }
  return found;
}

/// Line information changes which passes see what, but not the code that is wanted.
StepRemedy withOtherLineInformation(const Step &step) {
  Words words = step.words;
  llvm::erase_if(words, [](StringRef word) {
    return isOneOf(word, {"-generate-line-info", "--generate-line-info", "-lineinfo", "-show-src"});
  });
  if (words.size() < step.words.size())
    return {"without -lineinfo", Cost::Nothing, words, {{}, {"-lineinfo"}}};
  words.insert(words.begin() + 1, step.stage == Stage::Cicc ? "-generate-line-info" : "--generate-line-info");
  return {"-lineinfo", Cost::Nothing, words, {{"-lineinfo"}}};
}

/// The newest, the one before the user's, and the oldest: a bug mostly has one stretch of releases.
std::vector<Toolkit> otherReleases(const Step &step, const Toolkit &own, const Foreknowledge &known) {
  std::vector<Toolkit> all = findToolkits(step.stage == Stage::Cicc ? defaultCompiler() : ptxasCompiler());
  // A cubin runs on any driver of its major release, but nvlink takes none that is newer than itself.
  const bool isLinked = step.stage == Stage::Ptxas && llvm::any_of(step.words, [](StringRef word) {
                          return isOneOf(word, {"-c", "--compile-only"});
                        });
  llvm::erase_if(all, [&](const Toolkit &other) {
    return other.version == own.version || majorOf(other) != majorOf(own) ||
           (isLinked && isOlder(own, other)) ||
           (llvm::is_contained(known.affected, other.release()) && other.release() != own.release());
  });
  const auto newer = llvm::upper_bound(all, own, isOlder);
  std::vector<Toolkit> chosen;
  if (newer != all.end())
    chosen.push_back(all.back());
  if (newer != all.begin())
    chosen.push_back(newer[-1]);
  if (newer - all.begin() > 1)
    chosen.push_back(all.front());
  return chosen;
}

/// A newer cicc's PTX must be for the user's ptxas too.
bool fitsOwnPtxas(const fs::path &ptx, const Step &step, const Toolkit &own, const Limits &limits,
                  const Runner &runner) {
  Invocation check{{own.root() / "bin/ptxas", "-O0", "-c", "-arch=" + step.architecture(), ptx, "-o",
                    ptx.string() + ".cubin"},
                   {},
                   {},
                   limits};
  Outcome outcome = runner.run(check);
  if (const std::string older = withVersionWantedBy(outcome.output, readFile(ptx)); !older.empty()) {
    writeFile(ptx, older);
    outcome = runner.run(check);
  }
  return outcome.succeeded();
}

} // namespace

std::vector<StepRemedy> remediesFor(const Step &step, const Failure &failure, const Toolkit &own,
                                    const Foreknowledge &known) {
  const std::string name = nameOf(step.stage).str();
  std::vector<StepRemedy> remedies;
  // A known bug's example has been tried with each flag.
  const bool isKnown = !known.affected.empty();
  if (failure.kind == Kind::Crash && !isKnown)
    remedies.push_back({"run again", Cost::Nothing, step.words});
  if (!failure.isEndless() && (!isKnown || StringRef(known.helps).contains("-lineinfo")))
    remedies.push_back(withOtherLineInformation(step));
  for (const Toolkit &other : otherReleases(step, own, known)) {
    remedies.push_back({formatted("{} {}", name, other.version), Cost::OtherRelease, step.words, {}, other});
    remedies.back().words.front() =
        step.stage == Stage::Cicc ? other.root() / "nvvm/bin/cicc" : other.program;
  }
  Words plain = step.words;
  int highest = takeLevel(plain) - 1;
  if (int helps = 0;
      !StringRef(known.helps).split(formatted("-X{} -O", name)).second.take_front().getAsInteger(10, helps))
    highest = std::min(highest, helps);
  for (int level = highest; level >= 0; --level) {
    const Words flags = {"-X" + name, formatted("-O{}", level)};
    remedies.push_back({llvm::join(flags, " "),
                        level > 0 ? Cost::LowersOptimisation : Cost::NoOptimisation,
                        plain,
                        {flags, {}, Variation::Cost::LowersOptimisation}});
    remedies.back().words.insert(remedies.back().words.begin() + 1, flags[1]);
  }
  return remedies;
}

std::optional<std::vector<std::pair<fs::path, fs::path>>>
tryRemedy(const Step &step, const StepRemedy &remedy, const Toolkit &own, const fs::path &folder,
          const fs::path &scratch, const Limits &limits, const Runner &runner) {
  Invocation invocation = invocationOf(step, folder, limits);
  Words &words = invocation.words = remedy.words;
  // Another layout of memory is what a crash that comes and goes needs.
  invocation.steady = remedy.words == step.words;
  const bool makesId = llvm::is_contained(words, "--gen_module_id_file");
  if (step.stage == Stage::Ptxas &&
      llvm::none_of(words, [](StringRef word) { return isOneOf(word, {"-o", "--output-file"}); }))
    llvm::append_range(words, Words{"-o", "elf.o"});
  std::vector<std::pair<fs::path, fs::path>> files;
  fs::path output;
  for (std::size_t at = 1; at + 1 < words.size(); ++at) {
    if (!isOneOf(words[at], {"-o", "--output-file", "--gen_c_file_name", "--stub_file_name",
                             "--gen_device_file_name"}) &&
        (!makesId || words[at] != "--module_id_file_name"))
      continue;
    files.emplace_back(scratch / fs::path(words[at + 1]).filename(), folder / words[at + 1]);
    output = words[at] == "-o" ? files.back().first : output;
    words[++at] = files.back().first;
  }
  Outcome outcome = runner.run(invocation);
  const std::string input = step.inputEndingIn(".ptx");
  if (const std::string older =
          step.stage == Stage::Ptxas
              ? withVersionWantedBy(outcome.output, tryReadFile(folder / input).value_or(""))
              : "";
      !older.empty()) {
    writeFile(scratch / "older.ptx", older);
    llvm::replace(words, input, (scratch / "older.ptx").string());
    outcome = runner.run(invocation);
  }
  if (!outcome.succeeded() ||
      (step.stage == Stage::Cicc && remedy.toolkit &&
       (output.extension() != ".ptx" || !fitsOwnPtxas(output, step, own, limits, runner))))
    return std::nullopt;
  llvm::erase_if(files, [](const auto &file) { return !isFile(file.first); });
  return files;
}

} // namespace cushrink
