#pragma once

#include "cushrink/investigation/wrong_code/gpu/difference.h"

/// Making a wrong launch smaller, while its code stays as it is.
namespace cushrink {

/// A kernel as the user's compiler builds it, and as a reference does.
struct Builds {
  Module actual;
  Module reference;
  Replayer *replayer = nullptr;
  /// What becomes of the wrong launch.
  Fate fate = Fate::Ends;
  /// How often the launch is given the chance to go wrong.
  int tries = 1;
  /// In the first module. In the other it is the only one.
  std::string kernel;

  /// Empty if the word is right. For a launch that does not end, it is given back if it still does not.
  std::optional<Difference> differenceAt(const Launch &launch, const Difference &word) const;
};

/// Lowers one shape of the launch, in whole `steps` along x, as far as the same wrong value stays.
void shrinkShape(WrongLaunch &wrong, Shape Launch::*shape, const Builds &builds, unsigned steps = 1);

/// Lowers each large number among the parameters, such as the length of an array, as far as the same wrong
/// value stays.
void shrinkCounts(WrongLaunch &wrong, const Builds &builds);
/// Leaves only the memory that `tracer`, a build of `withUndoLog`, touches.
void trimMemory(WrongLaunch &wrong, const Module &tracer, Replayer &replayer);

/// Forgets variables, and sets words to 0.
void shrinkData(WrongLaunch &wrong, const Builds &builds);

/// With one region for each allocation, which reaches from its first pointer or word to its last. Empty if
/// that is too much for a program's own arrays.
std::optional<WrongLaunch> withWholeArrays(const WrongLaunch &wrong);

/// The offsets of a region's words that are neither 0 nor part of a pointer.
std::vector<std::size_t> dataWordsOf(const Launch &launch, const Bytes &bytes);

} // namespace cushrink
