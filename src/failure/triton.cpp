#include "cushrink/failure/triton.h"

#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

constexpr StringRef unreachable = "UNREACHABLE executed at ";

/// An operation's name tells one bug from another; the types after it depend on the kernel.
std::string reasonOfMlirError(StringRef text) {
  static const Regex quote(R"('(?=[a-z_]+\.[a-z_.]+')|(?<=[a-z_])'(?= op\b| that\b|$))");
  return StringRef(withoutParticulars(quote.replaceAll(text, ""))).split('<').first.trim().str();
}

/// `python: lib/Pass.cpp:220: void f(Op): Assertion `x' failed.` Many passes share an assertion in a header,
/// each with its own template arguments.
Failure failedAssertion(StringRef line) {
  static const Regex parts(R"(([^/ ]+):\d+: (.*): Assertion (`.*))");
  const std::vector<StringRef> found = parts.search(line);
  if (found.empty())
    return {Stage::Triton, Kind::InternalError, line.str(), withoutParticulars(line)};
  const std::string reason = formatted("{}: Assertion {}", found[1], found[3]);
  return {.stage = Stage::Triton,
          .kind = Kind::InternalError,
          .message = reason,
          .reason = reason,
          .detail = digestOf(found[2])};
}

/// What the compiler has said as it gave up.
std::optional<Failure> lastWordsIn(llvm::ArrayRef<OutputLine> lines) {
  for (const auto [at, line] : llvm::enumerate(lines)) {
    const StringRef text = line.text;
    if (text.contains(": Assertion `"))
      return failedAssertion(text);
    if (text.contains(unreachable)) {
      const StringRef file = text.split(unreachable).second.split(':').first;
      const StringRef said = at > 0 && !lines[at - 1].diagnostic ? lines[at - 1].text : "";
      const std::string place = "UNREACHABLE in " + fs::path(file.str()).filename().string();
      return Failure{Stage::Triton, Kind::InternalError,
                     said.empty() ? place : formatted("{}: {}", place, said),
                     StringRef(formatted("{} {}", place, reasonOfMlirError(said))).trim().str()};
    }
    if (text.starts_with("LLVM ERROR") && line.symptom)
      return Failure{Stage::Triton, Kind::InternalError, text.split("lineno: ").first.str(),
                     StringRef(line.symptom->reason).split("lineno: ").first.str()};
  }
  return std::nullopt;
}

/// The error that has made a pass fail.
std::optional<Failure> passErrorIn(llvm::ArrayRef<OutputLine> lines) {
  for (const OutputLine &line : lines)
    if (line.diagnostic && line.diagnostic->severity == Severity::Error &&
        !line.text.contains("Failures have been detected"))
      return Failure{Stage::Triton, Kind::InternalError, "error: " + line.diagnostic->text.str(),
                     reasonOfMlirError(line.diagnostic->text)};
  return std::nullopt;
}

/// The line of an exception that one of the stages after the front end has raised.
StringRef backEndExceptionIn(llvm::ArrayRef<OutputLine> lines) {
  static const Regex exception(R"(^[\w.]*(?:Error|Exception)\b)");
  bool inBackEnd = false;
  for (const OutputLine &line : lines) {
    inBackEnd = isFrameOfBackEnd(line.text).value_or(inBackEnd);
    if (inBackEnd && exception.isIn(line.text))
      return line.text;
  }
  return "";
}

} // namespace

bool endsFailedPipeline(StringRef line) { return line.contains("note: Pipeline failed while executing ["); }

std::optional<bool> isFrameOfBackEnd(StringRef line) {
  static const Regex stage(
      R"(backends[/\\]\w+[/\\]compiler\.py", line \d+, in (?:make_(?:ttir|ttgir|llir|ptx)|gluon_to_ttgir)$)");
  return line.contains("File \"") && line.contains("\", line ") ? std::optional(stage.isIn(line))
                                                                : std::nullopt;
}

bool isOfTritonFailure(StringRef line) {
  return (endsFailedPipeline(line) && containsAny(line, {"Triton", "triton", ".py:"})) ||
         isFrameOfBackEnd(line).value_or(false) ||
         (containsAny(line, {": Assertion `", unreachable}) && line.contains_insensitive("triton"));
}

std::optional<Failure> tritonFailureIn(llvm::ArrayRef<OutputLine> lines,
                                       const std::optional<CrashStack> &crash) {
  const auto *pipeline =
      llvm::find_if(lines, [](const OutputLine &line) { return endsFailedPipeline(line.text); });
  const StringRef exception = backEndExceptionIn(lines);
  const bool passFailed = pipeline != lines.end() || exception.contains("PassManager::run failed");
  const auto *died = llvm::find_if(
      lines, [](const OutputLine &line) { return line.symptom && line.symptom->sign == Sign::Crash; });

  std::optional<Failure> failure = lastWordsIn(lines);
  if (!failure && passFailed && !crash)
    failure = passErrorIn(lines);
  if (!failure && (crash || died != lines.end())) {
    const std::string words = crash ? announcementOf(crash->signal) : died->text.str();
    failure = {Stage::Triton, Kind::Crash, words, OutputLine(words).symptom.value_or(Symptom()).reason};
  }
  // MLIR says nothing of a signal that it catches, and a pass may also fail without a word.
  if (!failure && passFailed)
    failure = {Stage::Triton, Kind::InternalError, "a pass failed without a message",
               "a pass failed without a message"};
  if (!failure && !exception.empty())
    failure = {Stage::Triton, Kind::InternalError, exception.str(), reasonOfMlirError(exception)};
  // The innermost of the passes that were running.
  if (failure && pipeline != lines.end())
    failure->pass = between(pipeline->text, "[", "]").rsplit("` on ").first.rsplit('`').second;
  return failure;
}

} // namespace cushrink
