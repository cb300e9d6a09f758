#pragma once

/// What `Checkpoints` and its preloaded library agree on. A request is a folder's name, sent with the
/// descriptor for the output; the new copy answers by writing its process id there.
namespace cushrink::checkpoint {

constexpr const char *programVariable = "CUSHRINK_CHECKPOINT_PROGRAM";
constexpr const char *inputVariable = "CUSHRINK_CHECKPOINT_INPUT";
constexpr const char *bytesVariable = "CUSHRINK_CHECKPOINT_BYTES";
constexpr const char *threadsVariable = "CUSHRINK_CHECKPOINT_THREADS";
/// The descriptor on which requests arrive.
constexpr int channel = 3;
/// The first run prints this, and then the id of the copy that it has left.
constexpr const char *marker = "@cushrink-checkpoint ";
/// For each process, its working folder.
constexpr const char *ownFolder = "/proc/self/cwd";

} // namespace cushrink::checkpoint
