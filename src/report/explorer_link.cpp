#include "cushrink/report/explorer_link.h"

#include "cushrink/process/shell.h"

#include <llvm/Support/Base64.h>

namespace cushrink {
namespace {

/// The site has some releases only as their updates.
std::string compilerIdOf(const Toolkit &toolkit) {
  const std::string release = toolkit.release();
  const bool onlyAsUpdate = isOneOf(release, {"12.2", "12.3", "12.4", "12.5", "12.6", "12.8"});
  return "nvcc" + replaceAll(release, ".", "") + (onlyAsUpdate ? "u1" : "");
}

} // namespace

std::string explorerLink(const Repro &repro, const Toolkit &toolkit) {
  constexpr std::size_t mostBytes = 5000;
  if (repro.dialect.language != Language::Cuda || repro.command.inputs.size() != 1 ||
      repro.text.size() > mostBytes)
    return "";
  const Json compiler = {{"id", compilerIdOf(toolkit)},
                         {"options", joinShell(repro.command.without(Role::Mode).flags())}};
  const Json session = {
      {"id", 1}, {"language", "cuda"}, {"source", repro.text}, {"compilers", Json::array({compiler})}};
  const std::string state = Json{{"sessions", Json::array({session})}}.dump(-1, ' ', /*ensure_ascii=*/true,
                                                                            Json::error_handler_t::replace);
  return "https://godbolt.org/clientstate/" +
         replaceAll(replaceAll(llvm::encodeBase64(state), "+", "-"), "/", "_");
}

} // namespace cushrink
