#include "cushrink/system/json.h"

#include "cushrink/system/encoding.h"
#include "cushrink/system/error.h"

namespace cushrink {

std::string toText(const Json &value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json readJson(const fs::path &path) {
  try {
    return Json::parse(decodeText(readFile(path)), nullptr, true, /*ignore_comments=*/true);
  } catch (const Json::parse_error &failure) {
    throw Error("{} is not valid JSON: {}", path, StringRef(failure.what()).split("] ").second);
  }
}

Json readStored(const fs::path &path, int newestSchema) {
  Json stored = readJson(path);
  if (!stored.is_object() || !stored.contains("schema") || !stored["schema"].is_number_integer())
    throw Error("{} was not written by cushrink: it has no schema number", path);
  if (const int schema = stored["schema"]; schema > newestSchema)
    throw Error("{} has schema {}, from a newer cushrink; this one reads up to {}", path, schema,
                newestSchema);
  return stored;
}

} // namespace cushrink
