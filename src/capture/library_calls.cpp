#include "cushrink/capture/library_calls.h"

#include "cushrink/capture/record.h"
#include "cushrink/compiler/evidence.h"
#include "cushrink/compiler/library/library.h"
#include "cushrink/system/log.h"

#include <llvm/Support/MemoryBuffer.h>

#include <csignal>

namespace cushrink {
namespace {

Journal readJournal(const fs::path &file) {
  const std::string bytes = readFile(file);
  Journal journal;
  for (StringRef rest = bytes; !rest.empty();) {
    const auto [heading, after] = rest.split('\n');
    const auto [tag, length] = heading.split(' ');
    std::size_t size = 0;
    length.getAsInteger(10, size);
    journal.entries.emplace_back(tag, after.take_front(size));
    rest = after.substr(size);
  }
  for (auto &[tag, value] : journal.entries) {
    if (tag == "input-file") {
      value = tryReadFile(fs::path(journal.last("folder")) / value).value_or("");
      tag = "input";
    }
  }
  return journal;
}

} // namespace

void examineCall(const fs::path &journalFile, const fs::path &session, const Recording &recording,
                 std::optional<Ending> limit) {
  try {
    const double time = secondsSince1970();
    Journal journal = readJournal(journalFile);
    for (const fs::path &made : entriesOf(session / "made"))
      journal.producers.push_back(readJournal(made));
    const auto *compiler = dynamic_cast<const LibraryCompiler *>(compilerOfProgram(journal.last("library")));
    if (compiler == nullptr)
      return;
    const Runner runner(2);
    const SavedCall call = compiler->callIn(journal, runner);
    const ScratchFolder root;
    const Task task{restoreSnapshot(call.files, call.command, root.path()),
                    identifyToolkit(*compiler, call.command.program), recording.conditions, runner};
    const Observation seen =
        limit ? classify({*limit}, {stageNamed(compiler->description.name)}) : findFailure(task).observation;
    if (seen.failure)
      announce(*seen.failure,
               writeRecord(recording.records, call.command, task.toolkit.version, seen, call.files, time));
  } catch (const std::runtime_error &error) {
    log::warn("cushrink could not record the call: {}", error.what());
  }
}

void CallWatch::enforceLimits() {
  const Limits &limits = recording_.conditions.limits;
  const std::vector<fs::path> links = entriesOf(session_.folder() / "running");
  std::erase_if(running_, [&](const auto &entry) { return !llvm::is_contained(links, entry.first); });
  for (const fs::path &link : links) {
    // The process is one of the command's; while its link stands it has not ended by itself.
    const ProcessUsage now = measureTree(std::stoi(link.filename())).processes.front();
    Running &call = running_.try_emplace(link, Running{{}, now}).first->second;
    if (call.ended || now.program != call.before.program || now.program.empty())
      continue;
    if (now.residentBytes > call.before.residentBytes + limits.bytes)
      call.ended = Ending::OutOfMemory;
    // The client's other threads add to its CPU time, but not to the clock's.
    else if (std::min(now.cpuSeconds - call.before.cpuSeconds, call.age.seconds()) > limits.seconds)
      call.ended = Ending::OutOfTime;
    if (call.ended)
      kill(now.id, SIGKILL);
  }
}

void CallWatch::examineUnfinished() const {
  for (const fs::path &link : entriesOf(session_.folder() / "running"))
    examineCall(link, session_.folder(), recording_,
                running_.contains(link) ? running_.at(link).ended : std::nullopt);
}

std::string staticLibraryIn(const fs::path &program) {
  const auto file =
      llvm::MemoryBuffer::getFile(program.string(), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  // Words that each library prints, and that a program which only calls it has no cause to hold.
  for (const auto &[name, words] : {std::pair("NVRTC", "__nv_nvrtc_builtin_header.h"),
                                    {"nvJitLink", "ERROR NVJITLINK_ERROR"},
                                    {"libNVVM", "NVVM_ERROR_IR_VERSION_MISMATCH"}})
    if (file &&
        (*file)->getBuffer().starts_with("\x7f"
                                         "ELF") &&
        (*file)->getBuffer().contains(words) && (*file)->getBuffer().contains("Cuda compilation tools"))
      return name;
  return "";
}

} // namespace cushrink
