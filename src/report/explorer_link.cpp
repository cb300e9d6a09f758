#include "cushrink/report/explorer_link.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/process/shell.h"

#include <llvm/Support/Base64.h>

namespace cushrink {
namespace {

struct SiteCompiler {
  StringRef compiler;
  StringRef version;
  StringRef id;
};

/// By the site's cuda.amazon.properties, which numbers a compiler after the toolkit's update that brought it.
constexpr auto siteCompilers = std::to_array<SiteCompiler>({
    {"nvcc", "11.8.89", "nvcc118"},    {"nvcc", "12.0.76", "nvcc120"},    {"nvcc", "12.0.140", "nvcc120u1"},
    {"nvcc", "12.1.66", "nvcc121"},    {"nvcc", "12.2.128", "nvcc122u1"}, {"nvcc", "12.3.103", "nvcc123u1"},
    {"nvcc", "12.4.131", "nvcc124u1"}, {"nvcc", "12.5.82", "nvcc125u1"},  {"nvcc", "12.6.68", "nvcc126u1"},
    {"nvcc", "12.6.77", "nvcc126u2"},  {"nvcc", "12.8.93", "nvcc128u1"},  {"nvcc", "12.9.41", "nvcc129"},
    {"nvcc", "12.9.86", "nvcc129u1"},  {"nvcc", "13.0.48", "nvcc130"},    {"nvcc", "13.0.88", "nvcc130u2"},
    {"nvcc", "13.1.80", "nvcc131"},    {"nvcc", "13.1.115", "nvcc131u1"}, {"nvcc", "13.2.51", "nvcc132"},
    {"nvcc", "13.3.33", "nvcc133"},
});

/// The nearest of the same release; empty if the site has none.
StringRef compilerIdOf(StringRef compiler, const Toolkit &toolkit) {
  StringRef id;
  for (const SiteCompiler &site : siteCompilers)
    if (site.compiler == compiler && site.version.starts_with(toolkit.release() + ".") &&
        (id.empty() || site.version.compare_numeric(toolkit.version) <= 0))
      id = site.id;
  return id;
}

} // namespace

std::string explorerLink(const Repro &repro, const Toolkit &toolkit) {
  // Web servers refuse an address much longer than this makes it.
  constexpr std::size_t mostBytes = 5000;
  const StringRef id = compilerIdOf(repro.command.compiler->description.name, toolkit);
  if (id.empty() || repro.language->traits.name != "cuda" || repro.command.inputs.size() != 1 ||
      repro.text.size() > mostBytes)
    return "";
  const Json compiler = {{"id", id}, {"options", joinShell(repro.command.without(Role::Mode).flags())}};
  const Json session = {
      {"id", 1}, {"language", "cuda"}, {"source", repro.text}, {"compilers", Json::array({compiler})}};
  const std::string state = Json{{"sessions", Json::array({session})}}.dump(-1, ' ', /*ensure_ascii=*/true,
                                                                            Json::error_handler_t::replace);
  return "https://godbolt.org/clientstate/" +
         replaceAll(replaceAll(llvm::encodeBase64(state), "+", "-"), "/", "_");
}

} // namespace cushrink
