#pragma once

#include "cushrink/batch/record.h"

namespace cushrink {

/// One of `count` equal parts of the work, counted from 1.
struct Shard {
  std::size_t index = 1;
  std::size_t count = 1;

  bool holds(std::size_t item) const { return item % count == index - 1; }
};

Shard parseShard(StringRef text);

struct Intake {
  std::vector<Record> records;
  /// What could not be read or compiled, each in a line.
  Words problems;
  /// Whether only this shard's compiles were run, so that all of its records are its own to reduce.
  bool sharded = false;
};

/// The failures in the input: a folder of records, one record, compile_commands.json or a build log. The last
/// two are compiled, and their failures recorded below `output`. `model` gives the limits, the jobs and
/// perhaps a toolkit.
Intake takeIn(const fs::path &input, const fs::path &output, const Task &model, Shard shard);

/// Forgets which compiles have been run, once a batch has come to its end.
void forgetScan(const fs::path &output, Shard shard);

} // namespace cushrink
