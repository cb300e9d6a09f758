#include "cushrink/batch/groups.h"

#include "cushrink/failure/identity.h"
#include "cushrink/language/language.h"
#include "cushrink/syntax/tokens.h"
#include "cushrink/system/error.h"

#include <llvm/ADT/edit_distance.h>

namespace cushrink {
namespace {

/// Renaming chooses none longer; those of CUDA are.
constexpr std::size_t longestChosenName = 7;

std::vector<StringRef> shapeOf(const Tokens &tokens) {
  std::vector<StringRef> shape;
  for (int at = 0; at < tokens.size(); ++at) {
    const bool chosenFreely =
        (tokens.isName(at) && tokens[at].size() <= longestChosenName) || tokens.is(at, TokenKind::Number) ||
        isOneOf(tokens[at], {"int", "long", "short", "char", "unsigned", "float", "double", "bool"});
    shape.push_back(chosenFreely ? "" : tokens[at]);
  }
  return shape;
}

} // namespace

std::vector<Group> groupRecords(std::vector<Record> records) {
  llvm::stable_sort(records, [](const Record &a, const Record &b) { return a.seconds < b.seconds; });
  constexpr std::size_t idDigits = 12;
  std::map<std::string, Group> groups;
  for (const Record &record : records) {
    const std::string id =
        digestOf(keyOfBug(record.failure, record.toolkitVersion, record.contentDigest())).substr(0, idDigits);
    const Product product = Product::of(record);
    groups.try_emplace(id, Group{id, record.failure, {}})
        .first->second.occurrences.push_back(
            {product.source, record.toolkitVersion, record.path, product.output});
  }
  return {llvm::make_second_range(groups).begin(), llvm::make_second_range(groups).end()};
}

bool reprosAgree(const std::string &a, const std::string &b) {
  // The comparison's time is quadratic.
  constexpr std::size_t mostBytes = 20'000;
  if (a.empty() || b.empty() || std::max(a.size(), b.size()) > mostBytes)
    return !a.empty() && a == b;
  const Tokens first(a, languages().front()->traits.lexer);
  const Tokens second(b, first.lexer());
  // Two reductions of one bug can stop at slightly different texts; a third of the tokens may differ.
  return llvm::ComputeEditDistance<StringRef>(shapeOf(first), shapeOf(second)) * 3 <=
         static_cast<unsigned>(std::max(first.size(), second.size()));
}

void to_json(Json &json, const Group &group) {
  json = {{"id", group.id}, {"failure", group.failure}, {"occurrences", Json::array()}};
  for (const Occurrence &each : group.occurrences)
    json["occurrences"].push_back({{"file", each.file},
                                   {"toolkit", each.toolkitVersion},
                                   {"record", each.record},
                                   {"output", each.output}});
}

void from_json(const Json &json, Group &group) {
  group = {json.at("id"), json.at("failure"), {}};
  if (group.id.empty() || !llvm::all_of(group.id, llvm::isHexDigit))
    throw Error("'{}' is not the id of a bug", group.id);
  for (const Json &each : json.at("occurrences"))
    group.occurrences.push_back(
        {each.at("file"), each.at("toolkit"), each.value("record", ""), each.value("output", "")});
}

} // namespace cushrink
