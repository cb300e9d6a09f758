#include "cushrink/compiler/run/replay.h"

#include "cushrink/syntax/units.h"

namespace cushrink {

Command placeIn(const ScratchFolder &folder, Command command, const std::string &text) {
  command.folder = folder.path();
  for (const auto &[name, bytes] : filesOf(text, command.inputs))
    writeFile(folder / name, bytes);
  return command;
}

Compile Replay::runWhole(const std::string &text, const Conditions &conditions, const Runner &runner) const {
  const ScratchFolder folder;
  return compile(placeIn(folder, command_, text), conditions, runner);
}

Observation Replay::run(const std::string &text, const Conditions &conditions, const Runner &runner) const {
  return shortcut_ ? shortcut_(text, conditions, runner) : runWhole(text, conditions, runner).observation;
}

} // namespace cushrink
