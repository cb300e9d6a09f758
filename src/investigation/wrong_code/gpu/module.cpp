#include "cushrink/investigation/wrong_code/gpu/module.h"

#include "cushrink/failure/failure.h"
#include "cushrink/system/regex.h"

#include <llvm/Demangle/Demangle.h>

namespace cushrink {
namespace {

std::string withoutHiddenScopes(StringRef name) {
  static const Regex hidden(
      R"(\(anonymous namespace\)::|_INTERNAL_\w+::|\[abi:\w+\]|^__nv_static_\d+_\w+?_(?=_Z))");
  return hidden.replaceAll(name, "");
}

std::string taken(char *text) {
  const std::unique_ptr<char, decltype(&std::free)> owned(text, std::free);
  return text != nullptr ? withoutHiddenScopes(text) : "";
}

} // namespace

std::string baseNameOf(const std::string &symbol) {
  llvm::ItaniumPartialDemangler demangler;
  return demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction()
             ? symbol
             : taken(demangler.getFunctionBaseName(nullptr, nullptr));
}

Module::Module(fs::path cubin, StringRef ptx) : cubin(std::move(cubin)) {
  static const Regex entry(R"(^(?:\.\w+ )*\.entry ([\w$]+))");
  // One whose initialiser names a function or another variable holds addresses that only its own module can
  // use.
  static const Regex variable(
      R"(^(?:\.visible |\.weak )?\.(?:global|const) .*?\.([a-z]\d+) ([A-Za-z_]\w*)(?:\[\d+\])?(?: = [-{}, \dA-Fdfx]+)?;)");
  for (const StringRef line : linesOf(ptx)) {
    if (!line.starts_with("."))
      continue;
    if (const auto kernel = entry.search(line); !kernel.empty())
      kernels.push_back(kernel[1].str());
    if (const auto found = variable.search(line); !found.empty() && !found[2].starts_with("__unnamed")) {
      variables[plainNameOf(found[2].str())] = found[2];
      types[plainNameOf(found[2].str())] = found[1];
    }
  }
  static const Regex arithmetic(
      R"(\b(?:add|sub|mul|fma|div|sqrt|rsqrt|rcp|lg2|neg|abs|min|max|cvt)\.[\w.]*f32)");
  hasFloats = arithmetic.isIn(ptx);
}

Words Module::kernelsLike(const std::string &symbol) const {
  Words alike;
  for (const std::string &kernel : kernels) {
    if (plainNameOf(kernel) == plainNameOf(symbol))
      return {kernel};
    if (baseNameOf(kernel) == baseNameOf(symbol))
      alike.push_back(kernel);
  }
  const std::string wanted = plainNameOf(symbol);
  const auto sharedWith = [&](const std::string &kernel) {
    const std::string name = plainNameOf(kernel);
    return std::ranges::mismatch(wanted, name).in1 - wanted.begin();
  };
  llvm::stable_sort(
      alike, [&](const std::string &a, const std::string &b) { return sharedWith(a) > sharedWith(b); });
  return alike;
}

std::string plainNameOf(const std::string &symbol) {
  return withoutHiddenScopes(demangled(withoutHiddenScopes(symbol)));
}

std::pair<std::string, Words> signatureOf(const std::string &symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction())
    return {};
  const std::string list = taken(demangler.getFunctionParameters(nullptr, nullptr));
  Words types;
  int depth = 0;
  for (const char c : StringRef(list).drop_front().drop_back()) {
    depth += static_cast<int>(c == '<' || c == '(') - static_cast<int>(c == '>' || c == ')');
    if (types.empty() || (c == ',' && depth == 0))
      types.emplace_back();
    if ((c != ',' || depth != 0) && (c != ' ' || !types.back().empty()))
      types.back() += c;
  }
  return {taken(demangler.getFunctionName(nullptr, nullptr)), types};
}

} // namespace cushrink
