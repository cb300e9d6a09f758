#pragma once

#include "cushrink/investigation/wrong_code/launch/device_builds.h"
#include "cushrink/investigation/wrong_code/search.h"

/// From a wrong launch and its kernel's source to the first program that goes wrong by itself.
namespace cushrink {

/// What is the same for every text of one launch.
struct LaunchSetting {
  Task task;
  Replayer &replayer;
  Command command;
  std::vector<Reference> references;
  SharedLanguage language;
  std::shared_ptr<const DeviceBuilds> builds;
  /// The saved launch faults.
  bool faults = false;

  std::shared_ptr<const DeviceBuilds> buildsFor(const Command &other) const {
    return std::make_shared<DeviceBuilds>(other, references, language, task, replayer, faults);
  }
};

/// Each thread or element that goes takes its data along, which `main` would otherwise have to set.
WrongLaunch withFewerThreads(const Accusation &accusation, const Runner &runner);

/// The source with a class in place of each of the user's `__device__` lambdas, so that `main` can name a
/// kernel that takes one.
Source withNamedLambdas(const Source &source, const Language &language, const Runner &runner);

/// Empty if the program does not go wrong, as when `main` cannot name the kernel.
std::optional<Source> wrongProgramFor(const LaunchSetting &setting, const Source &source,
                                      const WrongLaunch &wrong);
/// Likewise for an edited source, where the kernel's template arguments may have changed.
std::optional<Source> wrongProgramForEdited(const LaunchSetting &setting, const Source &source,
                                            WrongLaunch wrong);

} // namespace cushrink
