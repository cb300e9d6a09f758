#include "cushrink/failure/failure.h"

#include <llvm/Demangle/Demangle.h>

#include <array>

namespace cushrink {
namespace {

struct KindWords {
  StringRef name;
  const char *phrase;
};

constexpr auto kinds = std::to_array<KindWords>({
    {"crash", "{} crashes"},
    {"internal-error", "{} reports an internal error"},
    {"verifier", "{} fails LLVM's verifier"},
    {"hang", "{} hangs"},
    {"out-of-memory", "{} runs out of memory"},
    {"bad-ptx", "{} rejects the PTX that the compiler generates"},
    {"bad-host-code", "{} rejects the code that nvcc generates"},
    {"link-error", "{} fails to link"},
    {"diagnostic", "{} prints the diagnostic"},
    {"wrong-code", "{} generates wrong code"},
    {"user-test", "{} shows what the test script looks for"},
});

} // namespace

StringRef nameOf(Kind kind) { return kinds.at(static_cast<std::size_t>(kind)).name; }

StringRef nameOf(Result result) {
  constexpr std::array<StringRef, 5> names = {"compiles", "fails", "ordinary-error", "unsupported",
                                              "no-answer"};
  return names.at(static_cast<std::size_t>(result));
}

std::string Failure::phrase() const {
  StringRef subject = nameOf(stage);
  if (stage == Stage::Unknown || stage == Stage::Runtime)
    subject = "nvcc";
  else if (stage == Stage::Host)
    subject = "the host compiler";
  else if (isWholeCompiler(stage))
    subject = std::array{"NVRTC", "libNVVM", "nvJitLink", "Clang", "Triton"}.at(
        static_cast<int>(stage) - static_cast<int>(Stage::Nvrtc));
  return formatted(kinds.at(static_cast<std::size_t>(kind)).phrase, subject);
}

bool Failure::isInCodeGeneration() const {
  return isWholeCompiler(stage) || llvm::is_contained({Stage::Cicc, Stage::Ptxas, Stage::Runtime}, stage);
}

void to_json(Json &json, const Failure &failure) {
  const auto orNull = [](const std::string &text) { return text.empty() ? Json() : Json(text); };
  json = {{"stage", nameOf(failure.stage)},
          {"kind", nameOf(failure.kind)},
          {"message", failure.message},
          {"signature", failure.signature},
          {"pass", orNull(failure.pass)},
          {"function", orNull(failure.function)},
          {"architecture", orNull(failure.architecture)},
          {"reason", failure.reason},
          {"weak_signature", failure.weak},
          {"detail", orNull(failure.detail)}};
}

void from_json(const Json &json, Failure &failure) {
  const auto text = [&](const char *key) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
  };
  const auto *kind = llvm::find_if(kinds, [&](const KindWords &words) { return words.name == text("kind"); });
  failure = {.stage = stageNamed(text("stage")),
             .kind = kind == kinds.end() ? Kind::Crash : static_cast<Kind>(kind - kinds.begin()),
             .message = text("message"),
             .reason = text("reason"),
             .signature = text("signature"),
             .weak = json.value("weak_signature", false),
             .detail = text("detail"),
             .architecture = text("architecture"),
             .pass = text("pass"),
             .function = text("function")};
}

std::string demangled(const std::string &name) { return llvm::demangle(name); }

} // namespace cushrink
