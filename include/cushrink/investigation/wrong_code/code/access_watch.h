#pragma once

#include "cushrink/investigation/wrong_code/gpu/replayer.h"
#include "cushrink/system/text.h"

#include <set>

namespace cushrink {

/// Has a word for each watched instruction, which is set if that has been noted.
constexpr const char *notesVariable = "cushrink_met";

struct AccessWatch {
  std::string ptx;
  /// The opcode and the address or register of each watched instruction, by which it is known in an edited
  /// text.
  Words accesses;

  /// Given what a run has left in `notesVariable`.
  std::set<std::string> notedBy(const Bytes &words) const;
  /// The same, taken out of what a launch of `readingNotes` has left. Nothing if a guard has stopped a
  /// thread.
  std::optional<std::set<std::string>> takeNotesFrom(Memory &memory) const;
};

/// The launch, reading back as well what the watch and the guards have found.
Launch readingNotes(Launch launch);

/// Notes each instruction that reaches a place in shared or global memory which another thread has reached
/// since the last barrier, where one of the two writes; each that reads a place in shared memory which none
/// has written, or a register that nothing has set; and each that loads the first of the `fillings`. That
/// costs a replay milliseconds, and compute-sanitizer seconds. Shared memory is watched only in the first
/// block, and not if the threads agree by other means than barriers of the whole block or warp.
AccessWatch withAccessWatch(const std::string &ptx, const Launch &launch);

} // namespace cushrink
