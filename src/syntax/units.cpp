#include "cushrink/syntax/units.h"

namespace cushrink {

Source concatenateUnits(const std::vector<Source> &units) {
  if (units.size() == 1)
    return units.front();
  Source joined;
  for (const auto [number, unit] : llvm::enumerate(units)) {
    joined.text += formatted("{} {}\n", unitMarker, number);
    for (const StringRef line : linesOf(unit.text)) {
      if (const Origins::Place place = unit.origins.at(line.data() - unit.text.data()); place.file != nullptr)
        joined.origins.note(joined.text.size(), *place.file, place.line);
      joined.text += line.str() + "\n";
    }
  }
  return joined;
}

NamedTexts filesOf(const std::string &text, const Words &names) {
  if (names.size() == 1)
    return {{names.front(), text}};
  NamedTexts files;
  for (const auto [number, name] : llvm::enumerate(names)) {
    std::string own;
    bool included = true;
    for (StringRef line : linesOf(text)) {
      if (line.consume_front(unitMarker))
        included = llvm::is_contained(llvm::split(line, ' '), std::to_string(number));
      else if (included && !(line.empty() && (own.empty() || own.ends_with("\n\n"))))
        own += line.str() + "\n";
    }
    files.emplace_back(name, own);
  }
  return files;
}

std::size_t countTokens(const std::string &text, const Words &names, const Lexer &lexer) {
  std::size_t tokens = 0;
  for (const auto &file : filesOf(text, names))
    tokens += lexer.count(file.second);
  return tokens;
}

} // namespace cushrink
