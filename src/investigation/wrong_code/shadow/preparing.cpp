// The process that a shadowed program starts for each build of a kernel.

#include "cushrink/capture/observer.h"
#include "cushrink/capture/protocol.h"
#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/shadow/kernel_code.h"
#include "cushrink/process/message.h"

namespace cushrink {
namespace {

using namespace shadowing;

Reply replyTo(const Request &request, const fs::path &session) {
  const Runner runner;
  const KernelCode code = codeOf(session, request, runner);
  if (code.assemblers.empty())
    return {code.refusal};
  const bool isTwin = request.build == Purpose::Twin;
  const std::string text = (isTwin ? code.twinText() : code.referenceText()).text;
  const Habits habits = habitsOf(text);
  Reply reply{.refusal = habits.refusal,
              .needsCover = habits.needsCover,
              .isInexact = code.isInexact(),
              .readsTextures = habits.readsTextures,
              .excuse = habits.excuse};
  if (!code.own && habits.hasFloats)
    reply.excuse = "its PTX is made only at link time, so its rounding cannot be held fixed";
  if (!reply.refusal.empty())
    return reply;
  reply.ptx = besideProgram(text, reply.variables);
  if (!isTwin)
    reply.ptx = withUndoLog(reply.ptx, /*reads=*/request.build == Purpose::Tracer);
  // Code that is not optimised takes more registers, and must still fit the launch.
  constexpr unsigned leastRegisters = 32;
  const Words limit = {formatted("-maxrregcount={}", std::max(request.registers, leastRegisters))};
  for (const Assembler &assembler : code.assemblers) {
    if (!assembler.ptxas && isTwin)
      break;
    for (const Words &flags : {isTwin ? Words() : limit, Words()})
      if (const auto module =
              assembler.ptxas
                  ? Assembler{assembler.ptxas->with(flags)}.build(reply.ptx, isTwin, runner).module
                  : std::nullopt) {
        reply.cubin = readFile(module->cubin);
        return reply;
      }
  }
  return reply;
}

} // namespace

std::optional<int> serveShadowedProgram(int argc, char **argv) {
  if (argc != 4 || StringRef(argv[1]) != prepareFlag)
    return std::nullopt;
  setenv(watching::sessionVariable, "", 1);
  const fs::path folder = argv[3];
  Reply reply;
  try {
    const std::string stored = readFile(folder / "request");
    std::string_view bytes = stored;
    reply = replyTo(decodeMessage<Request>(bytes).value_or(Request()), argv[2]);
  } catch (const std::exception &error) {
    reply.refusal = formatted("its reference could not be built: {}", error.what());
  }
  writeFile(folder / "reply", encodeMessage(reply));
  return 0;
}

} // namespace cushrink
