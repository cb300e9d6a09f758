#include "cushrink/capture/session.h"

#include "cushrink/process/embedded.h"
#include "preloaded.h"

namespace cushrink {

Session::Session(const Recording &recording) {
  const Limits &limits = recording.conditions.limits;
  const std::optional<Pattern> &match = recording.conditions.match;
  writeFile(folder_ / "recording", toText({{"records", fs::absolute(recording.records).string()},
                                           {"seconds", limits.seconds},
                                           {"bytes", limits.bytes},
                                           {"match", match ? match->expression() : ""},
                                           {"enforces", recording.enforcesLimits},
                                           {"looks", recording.onlyLooks}}));
  for (const char *name : {"calls", "running", "made"})
    fs::create_directory(folder_ / name);
  fs::create_symlink(fs::read_symlink("/proc/self/exe"), folder_ / "cushrink");
}

Recording Session::recordingOf(const fs::path &folder) {
  const Json stored = readJson(folder / "recording");
  const std::string match = stored.at("match");
  return {stored.at("records").get<std::string>(),
          {{stored.at("seconds"), stored.at("bytes")},
           match.empty() ? std::nullopt : std::optional(Pattern(match)),
           /*steady=*/false},
          stored.at("enforces"),
          stored.at("looks")};
}

Words Session::environment() const {

  return {preloading(environmentValue("LD_PRELOAD"), captureLibrary()),
          "CUSHRINK_CAPTURE=" + folder().string()};
}

bool Session::sawCompile() const { return isFile(folder_ / "compiled"); }

void Session::noteCompile(const fs::path &folder) {
  if (!isFile(folder / "compiled"))
    writeFile(folder / "compiled", "");
}

std::vector<fs::path> Session::untracedObjects() const {
  std::vector<fs::path> objects;
  for (const fs::path &note : entriesOf(folder_ / "untraced"))
    objects.emplace_back(readFile(note));
  return objects;
}

void Session::noteUntraced(const fs::path &folder, const std::vector<fs::path> &objects) {
  for (const fs::path &object : objects)
    writeFile(folder / "untraced" / digestOf(object.string()), object.string());
}

} // namespace cushrink
