#pragma once

#include "cushrink/investigation/failure/tester.h"
#include "cushrink/search/oracle.h"

namespace cushrink {

/// Keeps a text valid: once another compile is found that accepts it, that must accept each later text too.
class Control {
public:
  /// Makes the replay of a possible control, or none if its flags do not apply.
  using Maker = std::function<std::optional<Replay>(const Runner &)>;

  /// The tester, whose limits it takes, must outlive it.
  Control(std::vector<Maker> makers, const Tester &tester) : makers_(std::move(makers)), tester_(tester) {}

  /// Takes the first that compiles the text. After a search in vain, the next waits until the text has
  /// halved.
  void lookFor(const std::string &text, const Runner &runner);
  /// None until one has been found.
  std::vector<Check> checks() const;

private:
  Observation run(const Replay &replay, const std::string &text, const Runner &runner) const;

  std::vector<Maker> makers_;
  const Tester &tester_;
  std::optional<Replay> found_;
  std::size_t searchedAt_ = SIZE_MAX;
};

} // namespace cushrink
