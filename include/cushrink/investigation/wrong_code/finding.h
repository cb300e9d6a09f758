#pragma once

#include "cushrink/investigation/investigation.h"
#include "cushrink/investigation/wrong_code/launch/program_code.h"
#include "cushrink/investigation/wrong_code/search.h"

namespace cushrink {

/// The search for a wrong launch, under the user's command or in the program that a call of nvcc builds. It
/// says in the report what it has found and what it has cleared.
class WrongLaunchFinder {
public:
  WrongLaunchFinder(const Brief &brief, const std::vector<Reference> &given, const ProgramRun &how);

  LaunchSearch search;
  /// For a call of nvcc.
  std::optional<ProgramCode> built;
  /// The builds that get the wrong launch right. The first has been seen to.
  std::vector<Reference> references;
  /// Set if ptxas is at fault and one at hand shows it: the call of that on the kernel's PTX.
  std::optional<Task> ptxasTask;

  /// Of the user's build; null if there is none with the wrong kernel.
  const ProgramCode::Unit *wrongUnit();
  /// Whether another build of the program gets the wrong launch right.
  bool isRightIn(const ProgramCode &code);

private:
  void searchBuild(const std::vector<Reference> &given, const ProgramRun &how);
  void compareWith(Program program, const Reference &reference);
  void lookForUndefinedBehaviour();
  void accuse();
  void acquit();

  const Task &task_;
  Report &report_;
  /// What has been ruled out, or what could not be.
  std::string cleared_;
  std::string doubt_;
};

/// How each kind of wrong code is signed.
Failure wrongCodeAgainst(StringRef reference, const std::string &architecture);

} // namespace cushrink
