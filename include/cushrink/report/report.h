#pragma once

#include "cushrink/compiler/compiler.h"
#include "cushrink/explain/explanation.h"
#include "cushrink/explain/known.h"
#include "cushrink/input/input.h"

namespace cushrink {

/// All that a job has found out. Every output is made from this alone.
struct Report {
  Toolkit toolkit;
  Command command;
  Limits limits;
  Observation original;
  Words advice;
  std::string hostCompiler;
  std::optional<Reduction> reduction;
  /// For the failing step alone.
  std::optional<Reduction> stepReduction;
  Explanation explanation;

  /// In place of the usual words for a result that is no failure, unless it is empty.
  std::string verdict;

  /// For wrong code: the builds that give the right result, in words.
  Words references;
  std::string gpu;
  struct WrongLaunch {
    std::string kernel;
    std::size_t number = 0;
    std::string difference;
    /// "ptxas" or "cicc"; empty if unknown.
    std::string stage;
    /// What could not be ruled out, as it goes on from "unless".
    std::string doubt;
    bool isFlaky = false;

    /// "ptxas generates wrong code".
    std::string phrase() const;
    std::string sentence() const;
  };
  std::optional<WrongLaunch> wrongLaunch;
  /// How much of a run was compared.
  struct Coverage {
    std::size_t kernels = 0;
    std::size_t launches = 0;
    struct Missed {
      std::string kernel;
      std::string reason;
      std::size_t launches = 0;
    };
    /// In the order of their reasons.
    std::vector<Missed> missed;
    /// The files that hold kernels without PTX.
    Words withoutPtx;
    /// The kernels that agree only with exact arithmetic.
    std::set<std::string> rounding;
  };
  std::optional<Coverage> coverage;
  /// Of the repro's builds, each after its name.
  NamedTexts machineCode;

  /// `anonymise` lists what of the original is left.
  bool anonymous = false;
  Words kept;

  std::optional<FoundIn> foundIn;
  /// Further things that were seen, each a sentence or a few.
  Words findings;

  /// The command's sources, from the top of their project.
  Words sourcesInProject;
  /// The program that the user's command named, where another was run in its place.
  std::string standsFor;
  /// Further files for the output folder.
  NamedTexts attachments;
  /// repro.sh, last, and what it needs beside the repro.
  NamedTexts scriptFiles;
  /// False while the explanation is still to come, or if it was cut short.
  bool finished = true;
  double seconds = 0;
  Spending spending;

  /// "cicc crashes in pass ... (CUDA 13.0)".
  std::string title() const;
  std::optional<KnownBug> known() const;
  /// Whether the search for one ran to its end in vain.
  bool foundNoWorkaround() const;
  /// The failure, with what the explanation has added to it.
  Failure failure() const;
  /// Whether the repro is judged by the user's script, and has no command of its own.
  bool isByScript() const { return failure().kind == Kind::UserTest; }
  /// Whether it is a kernel that only its script can launch.
  bool isRunByScript(const Repro &repro) const { return wrongLaunch && repro.language->traits.name == "ptx"; }
};

Json toJson(const Report &report);
/// For the compiler's makers. It has nothing of the user's paths, macros or build.
std::string toMarkdown(const Report &report);
/// For the terminal. `folder` is where the files went, if anywhere.
std::string toSummary(const Report &report, const fs::path &folder);

} // namespace cushrink
