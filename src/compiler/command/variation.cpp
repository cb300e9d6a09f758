#include "cushrink/compiler/command/variation.h"

namespace cushrink {

Command Variation::applyTo(const Command &command) const {
  return command.without([&](const Option &option) { return option.words == removed; }).with(added);
}

std::string Variation::label() const {
  return !name.empty()     ? name
         : removed.empty() ? llvm::join(added, " ")
                           : "without " + llvm::join(removed, " ");
}

void addLevels(const Words &prefix, std::vector<Variation> &variations) {
  for (const char *level : {"-O3", "-O2", "-O1", "-O0"}) {
    variations.push_back({prefix,
                          {},
                          StringRef(level) == "-O3" ? Variation::Cost::KeepsOptimisation
                                                    : Variation::Cost::LowersOptimisation});
    variations.back().added.emplace_back(level);
  }
}

void addArchitectures(StringRef option, StringRef failing, std::vector<Variation> &variations) {
  for (const StringRef number : {"75", "80", "90", "100", "120"})
    if (failing.rsplit('_').second != number)
      variations.push_back({{(option + number).str()}, {}, Variation::Cost::OtherTarget});
}

} // namespace cushrink
