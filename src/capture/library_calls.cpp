#include "cushrink/capture/library_calls.h"

#include "cushrink/compiler/library/library.h"
#include "cushrink/compiler/run/evidence.h"
#include "cushrink/process/message.h"
#include "cushrink/records/record.h"
#include "cushrink/system/log.h"

#include <llvm/Support/MemoryBuffer.h>

#include <csignal>

namespace cushrink {
namespace {

Journal readJournal(const fs::path &file) {
  const std::string bytes = readFile(file);
  Journal journal;
  for (std::string_view rest = bytes; const auto entry = decodeMessage<NamedTexts::value_type>(rest);)
    journal.entries.push_back(*entry);
  for (auto &[tag, value] : journal.entries) {
    if (tag == "input-file") {
      value = tryReadFile(fs::path(journal.last("folder")) / value).value_or("");
      tag = "input";
    }
  }
  return journal;
}

const LibraryCompiler *libraryOf(const Journal &journal) {
  const auto *named = llvm::find_if(compilers(), [&](const Compiler *each) {
    return StringRef(journal.last("function")).ltrim('_').starts_with_insensitive(each->description.name);
  });
  return named != compilers().end() ? static_cast<const LibraryCompiler *>(*named) : nullptr;
}

} // namespace

void examineCall(const fs::path &journalFile, const fs::path &session, const Recording &recording,
                 const Runner &runner, std::optional<Ending> limit) {
  try {
    const double time = secondsSince1970();
    Journal journal = readJournal(journalFile);
    // The library has said that the source is at fault.
    if (!journal.last("rejected").empty() && !recording.conditions.match) {
      Session::note(session, Note::OrdinaryError);
      return;
    }
    for (const fs::path &made : entriesOf(session / "made"))
      journal.producers.push_back(readJournal(made));
    const LibraryCompiler *compiler = libraryOf(journal);
    if (compiler == nullptr)
      return;
    const SavedCall call = compiler->callIn(journal, runner);
    const ScratchFolder root;
    const Task task{restoreSnapshot(call.files, call.command, root.path()),
                    identifyToolkit(*compiler, call.command.program), recording.conditions, runner};
    const Observation seen =
        limit ? classify({*limit}, {stageNamed(compiler->description.name)}) : findFailure(task).observation;
    if (seen.failure)
      announce(*seen.failure,
               writeRecord(recording.records, call.command, task.toolkit.version, seen, call.files, time));
    else if (const std::string raised = journal.last("raised"); !StringRef(seen.output).contains(raised))
      Session::note(session, Note::Unexamined,
                    formatted("{} raised {}, but does not when the same call is made alone",
                              journal.last("call"), raised));
    else if (journalFile.parent_path().filename() == "running" && seen.result != Result::NoAnswer)
      Session::note(session, Note::Unexamined,
                    formatted("the program ended inside {}, but the same call {} when it is made alone. The "
                              "cause may lie in another of its threads, or in memory that it has overwritten",
                              journal.last("call"),
                              seen.result == Result::Compiles ? "succeeds" : "gives an ordinary error"));
    else if (seen.result == Result::OrdinaryError)
      Session::note(session, Note::OrdinaryError);
  } catch (const std::runtime_error &error) {
    Session::note(
        session, Note::Unexamined,
        formatted("a call of a compiler library failed, and could not be examined: {}", error.what()));
    log::warn("cushrink could not record the call: {}", error.what());
  }
}

std::optional<SavedCall> callThatMade(StringRef cubin, const fs::path &session, const Runner &runner) {
  for (const fs::path &file : entriesOf(session / "made"))
    if (const Journal journal = readJournal(file);
        !cubin.empty() && journal.last("cubin").starts_with(cubin) && journal.last("obstacle").empty())
      return libraryOf(journal)->callIn(journal, runner);
  return std::nullopt;
}

void CallWatch::enforceLimits() {
  const Limits &limits = recording_.conditions.limits;
  const std::vector<fs::path> links = entriesOf(session_.folder() / "running");
  std::erase_if(running_, [&](const auto &entry) { return !llvm::is_contained(links, entry.first); });
  for (const fs::path &link : links) {
    ProcessIdentity caller;
    const std::string name = link.filename();
    if (StringRef rest = name; rest.consumeInteger(10, caller.id) ||
                               rest.drop_front().take_while(llvm::isDigit).getAsInteger(10, caller.started))
      continue;
    const ProcessUsage now = measureTree(caller.id).processes.front();
    // It has died, or its id is that of another namespace.
    if (now.identity != caller)
      continue;
    Running &call = running_.try_emplace(link, Running{{}, now}).first->second;
    if (call.ended)
      continue;
    if (now.residentBytes > call.before.residentBytes + limits.bytes)
      call.ended = Ending::OutOfMemory;
    // The client's other threads add to its CPU time, but not to the clock's.
    else if (std::min(now.cpuSeconds - call.before.cpuSeconds, call.age.seconds()) > limits.seconds)
      call.ended = Ending::OutOfTime;
    if (call.ended)
      caller.signal(SIGKILL);
  }
}

void CallWatch::examineUnfinished(const Runner &runner) const {
  for (const fs::path &link : entriesOf(session_.folder() / "running"))
    examineCall(link, session_.folder(), recording_, runner,
                running_.contains(link) ? running_.at(link).ended : std::nullopt);
}

std::string staticLibraryIn(const fs::path &program) {
  if (compilerOfProgram(program.string()) != nullptr || program == fs::read_symlink("/proc/self/exe"))
    return "";
  const auto file =
      llvm::MemoryBuffer::getFile(program.string(), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  // Words that each library prints, and that a program which only calls it has no cause to hold.
  for (const auto &[name, words] : {std::pair("NVRTC", "__nv_nvrtc_builtin_header.h"),
                                    {"nvJitLink", "ERROR NVJITLINK_ERROR"},
                                    {"libNVVM", "NVVM_ERROR_IR_VERSION_MISMATCH"}})
    if (file && (*file)->getBuffer().contains(words) &&
        (*file)->getBuffer().contains("Cuda compilation tools"))
      return name;
  return "";
}

} // namespace cushrink
