#include "cushrink/language/cuda/line_markers.h"

#include <set>

namespace cushrink {

std::optional<LineMarker> parseLineMarker(StringRef line) {
  LineMarker marker;
  if (!(line.consume_front("# ") || line.consume_front("#line ")) || line.consumeInteger(10, marker.line) ||
      !line.consume_front(" \""))
    return std::nullopt;
  auto [name, flags] = line.rsplit('"');
  while (!name.empty()) {
    unsigned code = 0;
    if (name.consume_front("\\") && name.size() >= 3 && !name.take_front(3).getAsInteger(8, code)) {
      marker.file += static_cast<char>(code);
      name = name.drop_front(3);
    } else if (!name.empty()) {
      marker.file += name.front();
      name = name.drop_front();
    }
  }
  marker.entersFile = flags.contains('1');
  marker.leavesFile = flags.contains('2');
  marker.isSystemHeader = flags.contains('3');
  return marker;
}

Words filesIn(StringRef preprocessed) {
  Words files;
  std::set<std::string> seen;
  for (const StringRef line : linesOf(preprocessed))
    if (auto marker = parseLineMarker(line);
        marker && !marker->file.starts_with("<") && seen.insert(marker->file).second)
      files.push_back(marker->file);
  return files;
}

} // namespace cushrink
