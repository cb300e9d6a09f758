#pragma once

#include "cushrink/records/record.h"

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
  /// The compiles that are known to have succeeded.
  std::vector<Product> passed;
  /// The same for two shards that were given the same input.
  std::string digest;
  /// What could not be read or compiled, each in a line.
  Words problems;
  /// Whether only this shard's compiles were run, so that all of its records are its own to reduce.
  bool sharded = false;
};

struct IntakeSettings {
  /// Where the failures that have to be compiled first are recorded.
  const OwnedFolder &folder;
  Conditions conditions;
  Runner runner;
  /// As --toolkit names it; empty for each compile's own.
  std::string toolkit;
  Shard shard;
};

/// The failures in the input: a folder of records, one record, compile_commands.json or a build log. The last
/// two are compiled, and so are records if a toolkit is named.
Intake takeIn(const fs::path &input, const IntakeSettings &settings);

/// The folder that notes which compiles have been run, until a batch has come to its end.
fs::path scanNotesOf(Shard shard);

} // namespace cushrink
