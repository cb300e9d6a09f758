#include "cushrink/capture/session.h"

#include "cushrink/capture/protocol.h"
#include "cushrink/language/triton/packages.h"
#include "cushrink/process/embedded.h"
#include "cushrink/process/foreground.h"
#include "cushrink/process/message.h"
#include "cushrink/process/tree.h"
#include "cushrink/system/error.h"

CUSHRINK_EMBED(watchLibrary, CUSHRINK_WATCH_LIBRARY)
CUSHRINK_EMBED(compilerCalls, CUSHRINK_COMPILER_CALLS_LIBRARY)

namespace cushrink {

template <class Stream> void fields(Stream &s, Recording &v) {
  std::string records = fs::absolute(v.records.empty() ? "." : v.records);
  std::string remedies = v.remedies;
  std::string match = v.conditions.match ? v.conditions.match->expression() : "";
  s(records, match, v.conditions.limits.seconds, v.conditions.limits.bytes, v.conditions.steady,
    v.enforcesLimits, v.onlyLooks, v.trustsFirstCrash, v.keepsPtx, remedies, v.library);
  v.records = records;
  v.remedies = remedies;
  if (!match.empty())
    v.conditions.match = Pattern(match);
}

namespace {

fs::path notesOf(const fs::path &session, Note kind) {
  return session / formatted("notes{}", static_cast<int>(kind));
}

} // namespace

Session::Session(const Recording &recording) {
  static const std::string observer = unpackLibrary("compiler_calls", compilerCallsBytes());
  static const std::string library = unpackLibrary("watch", watchLibraryBytes());
  Recording stored = recording;
  stored.library = library;
  writeFile(folder_ / "recording", encodeMessage(stored));
  if (recording.keepsPtx)
    fs::create_directory(folder_ / watching::keptPtx);
  for (const char *name : {"calls", "running", "made", watching::modules})
    fs::create_directory(folder_ / name);
  fs::create_symlink(observer, folder_ / watching::compilersObserver);
  fs::create_symlink(pythonPackages(), folder_ / watching::pythonPackages);
  fs::create_symlink(fs::read_symlink("/proc/self/exe"), folder_ / watching::program);
  const std::string options = environmentValue("ASAN_OPTIONS");
  environment_ = {
      preloading(environmentValue("LD_PRELOAD"), library),
      formatted("{}={}", watching::sessionVariable, folder()),
      formatted("ASAN_OPTIONS={}{}{}", watching::asanOption, options.empty() ? "" : ":", options)};
  adoptOrphans();
}

Session::~Session() {
  try {
    keepLibrariesForDaemons();
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): the disk is full, and the library can go.
  }
}

void Session::observeDriver(const std::string &observer) const {
  fs::create_symlink(observer, folder_ / watching::driverObserver);
}

Recording Session::recordingOf(const fs::path &folder) {
  const std::string stored = readFile(folder / "recording");
  std::string_view bytes = stored;
  return decodeMessage<Recording>(bytes).value();
}

int Session::start(const Words &words, Words settings) const {
  llvm::append_range(settings, environment_);
  for (std::string &setting : settings)
    putenv(setting.data());
  return become(words.front(), words);
}

void Session::note(const fs::path &folder, Note kind, StringRef text) {
  if (const fs::path file = notesOf(folder, kind) / digestOf(text); isFolder(folder) && !isFile(file))
    writeFile(file, text);
}

Words Session::notes(Note kind) const {
  if (kind == Note::Compile && isFile(folder_ / "called"))
    return {""};
  return notesIn(folder(), kind);
}

Words Session::notesIn(const fs::path &folder, Note kind) {
  Words texts;
  for (const fs::path &file : entriesOf(notesOf(folder, kind)))
    texts.push_back(tryReadFile(file).value_or(""));
  return texts;
}

std::vector<fs::path> Session::largeModules() const {
  std::vector<fs::path> modules;
  for (const fs::path &link : entriesOf(folder_ / watching::modules))
    modules.push_back(resolved(link));
  return modules;
}

} // namespace cushrink
