#include "cushrink/compiler/nvrtc/built_ins.h"

#include "cushrink/language/cuda/lexer.h"
#include "cushrink/syntax/tokens.h"
#include "cushrink/system/regex.h"

#include <map>

namespace cushrink {
namespace {

std::string vectorTypes() {
  constexpr auto elements =
      std::to_array<std::pair<StringRef, StringRef>>({{"char", "signed char"},
                                                      {"uchar", "unsigned char"},
                                                      {"short", "short"},
                                                      {"ushort", "unsigned short"},
                                                      {"int", "int"},
                                                      {"uint", "unsigned"},
                                                      {"long", "long"},
                                                      {"ulong", "unsigned long"},
                                                      {"float", "float"},
                                                      {"longlong", "long long"},
                                                      {"ulonglong", "unsigned long long"},
                                                      {"double", "double"}});
  std::string types;
  for (const auto &[name, element] : elements)
    for (const int count : {1, 2, 3, 4})
      types += formatted("struct {0}{1} {{ {2} {3}; };\n{0}{1} make_{0}{1}(...);\n", name, count, element,
                         StringRef("x,y,z,w").take_front(2 * count - 1));
  return types;
}

/// Each has a twin for `float`. A call fits one of these worse than any function of the user's.
std::string mathematics() {
  constexpr StringRef ofFloats = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi "
                                 "erf erfc erfcinv erfcx erfinv exp "
                                 "exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ldexp "
                                 "lgamma log log10 log1p log2 logb modf "
                                 "nan nearbyint nextafter normcdf normcdfinv pow rcbrt remainder remquo rint "
                                 "round rsqrt scalbn sin sincos "
                                 "sincospi sinh sinpi sqrt tan tanh tgamma trunc";
  std::string code;
  for (const StringRef name : wordsIn(ofFloats))
    code += formatted("double {0}(...);\nfloat {0}f(...);\n", name);
  for (const StringRef name :
       wordsIn("abs labs llabs min max umin umax lrint lrintf llrint llrintf lround lroundf "
               "llround llroundf isnan isinf isfinite signbit atomicAdd atomicSub atomicExch "
               "atomicMin atomicMax atomicInc atomicDec atomicCAS atomicAnd atomicOr atomicXor"))
    code += formatted("int {}(...);\n", name);
  return code;
}

/// The reserved names that the text only ever calls.
std::string intrinsicsIn(const std::string &text) {
  const Tokens tokens(text, cudaLexer);
  std::map<StringRef, bool> isOnlyCalled;
  for (int at = 0; at < tokens.size(); ++at)
    if (const StringRef name = tokens[at];
        name.starts_with("__") && !name.ends_with("__") && !cudaLexer.isReserved(name) &&
        !startsWithAny(name, {"__builtin", "__nv_is", "__is_", "__has_", "__atomic", "__sync_"})) {
      const bool isCall =
          tokens[at + 1] == "(" && !isOneOf(tokens[at - 1], {".", "->"}) &&
          (!tokens.is(at - 1, TokenKind::Word) || isOneOf(tokens[at - 1], {"return", "else"}));
      isOnlyCalled.try_emplace(name, true).first->second &= isCall;
    }
  std::string code;
  for (const auto &[name, isIntrinsic] : isOnlyCalled)
    code += isIntrinsic ? formatted("int {}(...);\n", name) : "";
  return code;
}

} // namespace

std::string withBuiltIns(const std::string &header, const std::string &source) {
  // Each release leaves other parts to the compiler.
  const auto lacks = [&](const char *pattern) { return !Regex(pattern).isIn(header); };
  return (lacks(R"(\bfloat2\s*\{)") ? vectorTypes() : "") + (lacks(R"(\bfloorf\b)") ? mathematics() : "") +
         intrinsicsIn(header + source) + header +
         (lacks(" threadIdx;")
              ? "\nextern const uint3 threadIdx, blockIdx;\nextern const dim3 blockDim, gridDim;\n"
                "extern const int warpSize;\n"
              : "");
}

} // namespace cushrink
