#pragma once

#include "cushrink/capture/session.h"
#include "cushrink/compiler/nvcc/remedies.h"

/// Getting each compile of a build past a compiler failure.
namespace cushrink {

/// One compile that has been got past a failure, or could not be.
struct Rescue {
  std::string file;
  Failure failure;
  /// Empty if nothing has helped.
  std::string change;
  StepRemedy::Cost cost = StepRemedy::Cost::Nothing;
  /// Empty if the change is to the whole compile.
  std::string architecture;
};
void to_json(Json &json, const Rescue &rescue);
void from_json(const Json &json, Rescue &rescue);

struct RescuedBuild {
  /// As wait(2) gives it.
  int status = 0;
  std::vector<Rescue> rescues;

  Json toJson() const;
  std::string summary() const;
};

/// Runs the command as it is. Without `records`, the failures are not recorded.
RescuedBuild rescueBuild(const Words &words, const Conditions &conditions, const fs::path &records);

/// If the preloaded library has started this process for such a build, does its work and returns the exit
/// status.
std::optional<int> serveAsRescuer(const Words &arguments);

/// What has worked for a bug, in this build or an earlier one.
class Remembered {
public:
  Remembered(const fs::path &folder, const Failure &failure, const Toolkit &toolkit);
  /// Empty if nothing.
  std::string change() const;
  void keep(const std::string &change) const;

private:
  fs::path file_;
};

/// Runs cicc or ptxas, and again in other ways if it fails. Returns its exit status, and adds to `rescues`.
int rescueStep(const Words &words, const Recording &recording, std::vector<Rescue> &rescues);

/// For a whole call that has failed with this status. `words` are how it was called. Returns the new status.
int rescueCall(const Command &command, const fs::path &program, const Words &words, int status,
               const Recording &recording, std::vector<Rescue> &rescues);

} // namespace cushrink
