#include "cushrink/compiler/triton/pass_input.h"

#include "cushrink/compiler/triton/triton.h"

namespace cushrink {
namespace {

/// They name a scratch folder, and double the length.
std::string withoutLocations(StringRef ir) {
  static const Regex location(R"re((?m)^#loc.*\n| loc(\((?:[^()"]|"[^"]*"|(?1))*\)))re");
  return location.replaceAll(ir, "");
}

} // namespace

std::optional<Attachment> inputOfFailingPass(const Command &command, const std::string &text,
                                             const Runner &runner) {
  // A repro that takes longer is stuck in the pass that is wanted.
  constexpr double seconds = 5;
  const ScratchFolder folder;
  Invocation invocation = tritonInvocationOf(placeIn(folder, command, text), {seconds}, folder.path());
  llvm::append_range(invocation.environment, Words{"MLIR_ENABLE_DUMP=1", "TRITON_DISABLE_LINE_INFO=1"});
  const std::string output = runner.run(invocation).output;

  std::map<std::string, fs::path> made = filesMadeByTriton(folder.path());
  if (made.contains(".ptx"))
    return std::nullopt;
  if (made.contains(".llir"))
    return Attachment{"repro_input.ll", readFile(made[".llir"]),
                      "the LLVM IR from which Triton was making PTX"};

  const auto [heading, dump] = StringRef(output).rsplit("// -----// IR Dump Before ").second.split('\n');
  const std::size_t end = dump.find("\n}");
  if (end == StringRef::npos)
    return std::nullopt;
  return Attachment{
      "repro_input.mlir", withoutLocations(dump.take_front(end)) + "\n}\n",
      formatted("the input of the last MLIR pass that started, `{}`", between(heading, "(", ")"))};
}

} // namespace cushrink
