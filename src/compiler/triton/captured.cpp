#include "cushrink/compiler/triton/captured.h"

#include "cushrink/system/regex.h"

namespace cushrink {

CapturedKernel readCaptured(const fs::path &file) {
  static const Regex marker(R"(^#(line|call) (\d{1,9}) (".*")$)");
  const std::string text = readFile(file);
  CapturedKernel captured;
  Origins::File from{"", Origins::Role::Source};
  unsigned number = 0;
  for (const StringRef line : linesOf(text)) {
    const std::vector<StringRef> found = marker.search(line);
    const Json name = found.empty() ? Json() : Json::parse(found[3], nullptr, /*allow_exceptions=*/false);
    if (found.empty()) {
      captured.source.origins.note(captured.source.text.size(), from, number);
      captured.source.text += line.str() + "\n";
      number += number > 0 ? 1 : 0;
    } else if (found[1] == "line") {
      from.name = name.is_string() ? name.get<std::string>() : "";
      llvm::to_integer(found[2], number);
    } else if (name.is_string()) {
      captured.call = formatted("{}:{}", name.get<std::string>(), found[2]);
    }
  }
  return captured;
}

} // namespace cushrink
