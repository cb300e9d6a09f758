#include "cushrink/investigation/wrong_code/launch/program.h"

#include "cushrink/investigation/wrong_code/gpu/shrinking.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/syntax/tokens.h"
#include "cushrink/system/regex.h"

#include <cmath>

namespace cushrink {
namespace {

constexpr std::size_t pointerBytes = sizeof(std::uint64_t);

/// The `{` of the definition of `main`; -1 without one.
int bodyOfMain(const Tokens &tokens) {
  for (int at = tokens.size(); at-- > 0;)
    if (tokens[at] == "main" && tokens[at + 1] == "(" && tokens[tokens.after(at + 1)] == "{")
      return tokens.after(at + 1);
  return -1;
}

/// Makes a variable one that both the host and the device can write.
void makeManaged(const Tokens &tokens, StringRef qualifiedName, Edits &edits) {
  const StringRef name = qualifiedName.contains("::") ? qualifiedName.rsplit("::").second : qualifiedName;
  for (int at = 0; at < tokens.size(); ++at) {
    if (!isOneOf(tokens[at], {"__device__", "__constant__"}) || tokens[at + 1] == "__managed__" ||
        llvm::any_of(edits, [&](const Edit &edit) { return edit.span.begin == tokens.span(at).begin; }))
      continue;
    for (int next = at + 1; next < tokens.size() && !isOneOf(tokens[next], {";", "}"});
         next = tokens.after(next)) {
      if (tokens[next] == "(" && !isOneOf(tokens[next - 1], {"__attribute__", "alignas"}))
        break;
      if (tokens[next] == name && isOneOf(tokens[next + 1], {";", "[", "=", "{", ","})) {
        edits.push_back({tokens.span(at), "__managed__"});
        break;
      }
    }
  }
}

std::string shapeOf(const std::array<unsigned, 3> &shape) {
  return shape[1] == 1 && shape[2] == 1 ? std::to_string(shape[0])
                                        : formatted("dim3({}, {}, {})", shape[0], shape[1], shape[2]);
}

/// The types of the parameters of an `extern "C"` kernel, whose symbol does not have them.
Words declaredTypesOf(const Tokens &tokens, StringRef kernel) {
  Words types;
  for (int at = 0; at < tokens.size() && types.empty(); ++at)
    if (tokens[at] == kernel && tokens[at + 1] == "(" && tokens[tokens.after(at + 1)] == "{")
      for (const TokenRange item : tokens.items(at + 1, tokens.partner(at + 1)))
        types.push_back(
            tokens
                .textOf(tokens.span(item.first,
                                    item.last - (tokens.isName(item.last) && item.size() > 1 ? 1 : 0)))
                .str());
  return types;
}

/// What a launch has asked for with an attribute, the kernel can ask for itself.
void addClusters(const Tokens &tokens, const Launch &launch, Edits &edits) {
  if (launch.cluster[0] == 0 || StringRef(tokens.text()).contains("cluster_dims"))
    return;
  const std::string name = baseNameOf(launch.kernel);
  for (int at = 1; at < tokens.size(); ++at)
    if (tokens[at] == name && tokens[at + 1] == "(" && isOneOf(tokens[at - 1], {"void", ")"}))
      edits.push_back(
          insert(tokens.span(at).begin, formatted("__cluster_dims__({}, {}, {}) ", launch.cluster[0],
                                                  launch.cluster[1], launch.cluster[2])));
}

/// With these edits, and these statements at the end of `main`.
std::string withEnding(const Tokens &tokens, Edits edits, const std::string &statements) {
  edits.push_back(insert(tokens.span(tokens.partner(bodyOfMain(tokens))).begin, statements));
  llvm::sort(edits, [](const Edit &a, const Edit &b) { return a.span.begin < b.span.begin; });
  // What is left of <cstdio> in the text would clash with it.
  const bool hasStdio = containsAny(tokens.text(), {"FILE", "printf", "fpos"});
  return (hasStdio ? "extern \"C\" int printf(const char *, ...);\n" : "#include <cstdio>\n") +
         applyEdits(tokens.text(), edits);
}

class ProgramWriter {
public:
  explicit ProgramWriter(const Launch &launch) : launch_(launch) {}

  std::string declarations;
  std::string statements;

  void addArray(const std::string &name, const Bytes &bytes) {
    constexpr std::size_t widestLoad = 32;
    declarations += formatted("{}__managed__ int {}[{}];\n",
                              bytes.size() < pointerBytes ? "" : formatted("alignas({}) ", widestLoad), name,
                              (bytes.size() + sizeof(int) - 1) / sizeof(int));
    addStores(name, bytes);
  }

  void addStores(const std::string &words, const Bytes &bytes) {
    for (const std::size_t at : dataWordsOf(launch_, bytes))
      statements += formatted("{}[{}] = {};\n", words, at / sizeof(int), valueAt<std::int32_t>(bytes, at));
    for (std::size_t at = 0; at + pointerBytes <= bytes.size(); at += pointerBytes)
      if (const std::string pointer = pointerIn(bytes, at); !pointer.empty())
        statements += formatted("((void **){})[{}] = {};\n", words, at / pointerBytes, pointer);
  }

  std::string argument(std::size_t index, StringRef type) {
    const auto byte = [&](std::size_t offset) {
      return launch_.parameters.begin() + static_cast<std::ptrdiff_t>(offset);
    };
    const Bytes bytes(std::vector(
        byte(launch_.offsets[index]),
        byte(index + 1 < launch_.offsets.size() ? launch_.offsets[index + 1] : launch_.parameters.size())));
    static const std::map<StringRef, StringRef> scalars = {
        {"bool", "u8"},           {"char", "u8"},          {"signed char", "u8"},
        {"unsigned char", "u8"},  {"short", "u16"},        {"unsigned short", "u16"},
        {"int", "u32"},           {"unsigned int", "u32"}, {"long", "u64"},
        {"unsigned long", "u64"}, {"long long", "u64"},    {"unsigned long long", "u64"},
        {"float", "f32"},         {"double", "f64"}};
    if (const std::string literal = scalars.contains(type) ? literalOf(bytes, scalars.at(type)) : "";
        !literal.empty())
      return literal;
    if (const std::string pointer = pointerIn(bytes, 0); type.ends_with("*"))
      return formatted(StringRef(pointer).contains('+') ? "({})({})" : "({}){}", type,
                       pointer.empty() ? "0" : pointer);
    const std::string name = formatted("cushrink_argument{}", index);
    addArray(name, bytes);
    return formatted("*({} *){}", type, name);
  }

private:
  std::string pointerIn(const Bytes &bytes, std::size_t at) const {
    const auto word = valueAt<std::uint64_t>(bytes, at);
    const Region *region = regionOf(launch_.regions, word);
    if (region == nullptr)
      return "";
    const std::string start =
        region->name.empty() ? arrayNameOf(region - launch_.regions.data()) : "(void *)&" + region->name;
    return word == region->address ? start : formatted("(char *){} + {}", start, word - region->address);
  }

  const Launch &launch_;
};

} // namespace

std::string arrayNameOf(std::size_t region) { return formatted("cushrink_memory{}", region); }

std::string literalOf(const Bytes &bytes, StringRef type) {
  if (type == "f32" || type == "f64") {
    const double value = type == "f32" ? valueAt<float>(bytes, 0) : valueAt<double>(bytes, 0);
    // The shortest digits that give the same number back.
    return std::isfinite(value) ? Json(value).dump() + (type == "f32" ? "f" : "") : "";
  }
  if (type.ends_with("64"))
    return valueAt<std::int64_t>(bytes, 0) == INT64_MIN ? "(1LL << 63)"
                                                        : std::to_string(valueAt<std::int64_t>(bytes, 0));
  return std::to_string(type.ends_with("32")   ? valueAt<std::int32_t>(bytes, 0)
                        : type.ends_with("16") ? valueAt<std::int16_t>(bytes, 0)
                                               : valueAt<std::int8_t>(bytes, 0));
}

bool namesLambda(const std::string &kernel) { return StringRef(plainNameOf(kernel)).contains("'lambda"); }

std::optional<Source> programFor(const Source &source, const Launch &launch) {
  constexpr std::size_t mostDataBytes = 200'000;
  const Tokens tokens(source.text, cudaLexer);
  auto [kernel, types] = signatureOf(launch.kernel);
  if (kernel.empty())
    types = declaredTypesOf(tokens, kernel = launch.kernel);
  if (types.size() != launch.offsets.size() || namesLambda(launch.kernel))
    return std::nullopt;
  ProgramWriter writer(launch);
  Edits edits;
  for (const auto [index, region] : llvm::enumerate(launch.regions)) {
    if (region.name.empty()) {
      writer.addArray(arrayNameOf(index), region.bytes);
    } else if (region.bytes.size() >= sizeof(int)) {
      makeManaged(tokens, region.name, edits);
      writer.addStores(formatted("((int *)&{})", region.name), region.bytes);
    } else if (!region.bytes.empty()) {
      makeManaged(tokens, region.name, edits);
      for (const auto [at, byte] : llvm::enumerate(region.bytes))
        writer.statements += formatted("((unsigned char *)&{})[{}] = {};\n", region.name, at, unsigned{byte});
    }
  }
  Words arguments;
  for (const auto [index, type] : llvm::enumerate(types))
    arguments.push_back(writer.argument(index, StringRef(type).trim()));
  if (writer.statements.size() > mostDataBytes)
    return std::nullopt;
  addClusters(tokens, launch, edits);
  if (const int body = bodyOfMain(tokens); body >= 0)
    edits.push_back({tokens.span(tokens.partner(body - 1) - 1), "cushrink_main"});
  llvm::sort(edits, [](const Edit &a, const Edit &b) { return a.span.begin < b.span.begin; });
  Source program = source.after(edits);
  // Line 0 marks what is from no file.
  program.origins.note(program.text.size(), {"", Origins::Role::Source}, 0);
  program.text += formatted("\n{}int main() {{\n{}{}<<<{}, {}{}>>>({});\n}\n", writer.declarations,
                            writer.statements, kernel, shapeOf(launch.grid), shapeOf(launch.block),
                            launch.sharedBytes == 0 ? "" : formatted(", {}", launch.sharedBytes),
                            llvm::join(arguments, ", "));
  return program;
}

Source narrowed(const Source &program, const Launch &launch,
                const std::optional<std::array<unsigned, 3>> &thread) {
  std::map<StringRef, std::array<unsigned, 3>> fixed = {
      {"blockIdx", {launch.grid[0] - 1, launch.grid[1] - 1, launch.grid[2] - 1}}, {"gridDim", launch.grid}};
  if (thread)
    fixed.insert({{"threadIdx", *thread}, {"blockDim", launch.block}});
  std::string declarations;
  for (const auto &[name, value] : fixed)
    declarations +=
        formatted("__device__ uint3 cushrink_{} = {{{}, {}, {}};\n", name, value[0], value[1], value[2]);
  const Tokens tokens(program.text, cudaLexer);
  Edits edits = {insert(0, declarations)};
  for (int at = 0; at < tokens.size(); ++at)
    if (fixed.contains(tokens[at]))
      edits.push_back({tokens.span(at), "cushrink_" + tokens[at].str()});
  const std::string shape = formatted("{}, {}", shapeOf(launch.grid), shapeOf(launch.block));
  const auto start = static_cast<Offset>(program.text.rfind("<<<" + shape) + std::strlen("<<<"));
  edits.push_back(
      {{start, static_cast<Offset>(start + shape.size())}, "1, " + (thread ? "1" : shapeOf(launch.block))});
  return program.after(edits);
}

std::optional<Replayable> replayableOf(const std::string &program) {
  static const Regex form(
      R"((?s)^(.*?)([^;]*?)<<<\s*(\d+|dim3\([\d,\s]+\))\s*,\s*(\d+|dim3\([\d,\s]+\))\s*(?:,\s*(\d+)\s*)?>>>\s*\(([^;]*)\)[;\s]*$)");
  const Tokens tokens(program, cudaLexer);
  const int open = bodyOfMain(tokens);
  if (open < 0 || tokens.partner(open) < 0 || tokens[open - 4] != "int")
    return std::nullopt;
  const StringRef body = tokens.textOf({tokens.span(open).end, tokens.span(tokens.partner(open)).begin});
  const StringRef setup = body.take_front(body.rfind(';', body.find("<<<")) + 1);
  const std::vector<StringRef> parts = form.search(body.drop_front(setup.size()));
  if (parts.empty())
    return std::nullopt;
  Replayable replayable{.launch = {.kernel = parts[2].trim().str()}};
  for (auto [text, shape] :
       {std::pair(parts[3], &replayable.launch.grid), {parts[4], &replayable.launch.block}}) {
    text.consume_front("dim3(");
    for (unsigned &extent : *shape) {
      text = text.ltrim(", \n");
      text.consumeInteger(10, extent);
    }
  }
  parts[5].getAsInteger(10, replayable.launch.sharedBytes);
  // Managed memory is slow to set up, and no host reads it here.
  replayable.text =
      replaceAll(program + formatted(R"(
alignas(16) __device__ char {0}[4096];
template <class> struct cushrink_store;
template <class... P> struct cushrink_store<void(P...)> {{
static __device__ void of(P... p) {{
unsigned at = 0;
unsigned ends[] = {{0, (at = (at + alignof(P) - 1) / alignof(P) * alignof(P), memcpy({0} + at, &p, sizeof p), at += sizeof p)...};
(void)ends;
}
};
extern "C" __global__ void {1}() {{ {2} cushrink_store<decltype({3})>::of({4}); }
)",
                                     parametersVariable, setupKernel, setup, parts[2], parts[6]),
                 "__managed__", "__device__");
  return replayable;
}

std::string withRoomFor(const Launch &launch, const std::string &program) {
  constexpr unsigned defaultSharedBytes = 48 << 10;
  if (launch.sharedBytes <= defaultSharedBytes)
    return program;
  const std::size_t brackets = program.rfind("<<<");
  const std::size_t start = program.find_last_of(";{", brackets) + 1;
  return formatted("{}cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {});{}",
                   program.substr(0, start), program.substr(start, brackets - start), launch.sharedBytes,
                   program.substr(start));
}

std::string withCheckForFault(const std::string &program) {
  return withEnding(
      Tokens(program, cudaLexer), {},
      R"(int status = cudaDeviceSynchronize(); printf("CUDA error %d\n", status); return status != 0;)");
}

std::string withCheck(const std::string &program, const std::string &variable, StringRef type,
                      const Bytes &expected, std::size_t offset) {
  const Tokens tokens(program, cudaLexer);
  Edits edits;
  makeManaged(tokens, variable, edits);
  std::string value = variable;
  std::string literal = type == "b8" || offset >= sizeof(std::int64_t) ? "" : literalOf(expected, type);
  StringRef conversion = type == "f32"          ? "%.9g"
                         : type == "f64"        ? "%.17g"
                         : type.ends_with("64") ? "%lld"
                                                : "%d";
  if (literal.empty()) {
    const std::size_t left = expected.size() - offset;
    value =
        left < sizeof(int) ? formatted("((unsigned {} *)&{})[{}]", left == 1 ? "char" : "short", variable,
                                       left == 1 ? offset : offset / 2)
        : Regex(formatted(R"(\b(?:__managed__|__device__)\s+int\s+{}\[\d+\][^[])", Regex::escape(variable)))
                .isIn(program)
            ? formatted("{}[{}]", variable, offset / sizeof(int))
            : formatted("((int *)&{})[{}]", variable, offset / sizeof(int));
    literal = std::to_string(valueAt<std::int32_t>(expected, offset));
    conversion = "%d";
  } else if (!type.starts_with("f") && !type.ends_with("32")) {
    value = formatted("({}){}",
                      type.ends_with("64")   ? "long long"
                      : type.ends_with("16") ? "short"
                                             : "signed char",
                      variable);
  }
  return withEnding(
      tokens, std::move(edits),
      formatted("cudaDeviceSynchronize(); printf(\"expected {0}, actual {1}\\n\", {2}); return {2} != {0};",
                literal, conversion, value));
}

} // namespace cushrink
