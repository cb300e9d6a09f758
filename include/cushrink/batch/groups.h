#pragma once

#include "cushrink/records/record.h"

namespace cushrink {

struct Occurrence {
  std::string file;
  std::string toolkitVersion;
  /// The record; for the machine that made the group only.
  std::string record;
  /// What the compile would have written, if known.
  std::string output;

  auto operator<=>(const Occurrence &) const = default;
};

/// Failures that are surely one bug. One of them is reduced, into the folder `bugs/<id>`.
struct Group {
  /// The same on any night and any machine.
  std::string id;
  Failure failure;
  /// The cheapest to compile first.
  std::vector<Occurrence> occurrences;
};

/// In the order of their ids. A weak signature is not enough to join two failures; their repros decide later.
std::vector<Group> groupRecords(std::vector<Record> records);

/// Whether two repros are the same program but for names and a few tokens.
bool reprosAgree(const std::string &a, const std::string &b);

void to_json(Json &json, const Group &group);
void from_json(const Json &json, Group &group);

} // namespace cushrink
