#pragma once

#include "cushrink/failure/diagnostic.h"
#include "cushrink/failure/stage.h"
#include "cushrink/process/run.h"
#include "cushrink/system/json.h"

namespace cushrink {

enum class Kind : std::uint8_t {
  Crash,
  InternalError,
  Verifier,
  Hang,
  OutOfMemory,
  BadPtx,
  BadHostCode,
  LinkError,
  Diagnostic,
  WrongCode,
  /// Whatever the user's own test script looks for.
  UserTest,
};

StringRef nameOf(Kind kind);

struct Failure {
  Stage stage = Stage::Unknown;
  Kind kind = Kind::Crash;
  /// The line of the output that says the most.
  std::string message;
  /// What stays the same for one bug across toolkits: the message without names, places and numbers.
  std::string reason;
  /// What stays the same for one bug within one toolkit, however the input is reduced.
  std::string signature;
  /// Whether unrelated bugs are known to share this signature.
  bool weak = false;
  /// For a weak signature: more of the output, which two inputs share only if they share the failing code.
  std::string detail;
  std::string architecture;
  /// The optimisation pass and the (mangled) function at fault, where known.
  std::string pass;
  std::string function;
  /// The place that the message names, if any.
  std::string file;
  unsigned line = 0;

  /// An error that the user may have earned: it is a bug only if a control accepts the same source.
  bool needsControl = false;

  /// Whether the compiler was still at it when a limit ended the run.
  bool isEndless() const { return kind == Kind::Hang || kind == Kind::OutOfMemory; }
  /// Whether it comes of turning device code into instructions, so that inlining and unrolling can matter.
  bool isInCodeGeneration() const;

  /// "cicc crashes", "ptxas reports an internal error".
  std::string phrase() const;
};

enum class Result : std::uint8_t {
  Compiles,
  Fails,
  OrdinaryError,
  /// The toolkit does not know a flag, the architecture or the host compiler.
  Unsupported,
  /// Killed from outside or out of disk space: says nothing about the input.
  NoAnswer,
};

StringRef nameOf(Result result);

/// The device code that a compile has made.
struct CodeSize {
  /// Of the kernel that needs the most.
  unsigned registers = 0;
  unsigned spilledBytes = 0;
  std::size_t instructions = 0;
};

/// What one compile did.
struct Observation {
  Result result = Result::Compiles;
  std::optional<Failure> failure;
  /// For `Unsupported` and `NoAnswer`, the cause in words.
  std::string cause;
  std::string output;
  /// The diagnostics in it.
  std::vector<Message> messages;
  double seconds = 0;
  std::uint64_t peakBytes = 0;
  Blame blame;
  /// Only where it was asked for.
  std::optional<CodeSize> code;
  /// CPU time, which a busy machine does not stretch: of the last step, and of those before it if they ran
  /// apart.
  double cpuSeconds = 0;
  double leadInSeconds = 0;
};

void to_json(Json &json, const Failure &failure);
void from_json(const Json &json, Failure &failure);

std::string demangled(const std::string &name);

} // namespace cushrink
