#include "cushrink/batch/triage.h"

#include "cushrink/failure/classify.h"
#include "cushrink/failure/diagnostic.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/system/encoding.h"

#include <deque>

namespace cushrink {
namespace {

// What is kept of a log of any size.
constexpr std::size_t mostIncidentsOfAResult = 2000;
constexpr std::size_t mostEvidenceLines = 100;
constexpr std::size_t mostRememberedCommands = 512;
constexpr std::size_t mostWarnings = 1000;
constexpr std::size_t mostProjects = 1024;

/// A quick look that rules out nearly all lines.
bool mayMatter(StringRef line) {
  return line.ends_with("!") ||
         containsAny(line,
                     {"rror",   "RROR",  "nvcc",   "ptxas",      "atal",          "arning",    "dvisory",
                      "fault",  "Abort", "Kill",   "Terminated", "instruction",   "exception", "pass '",
                      "FAILED", ".cu",   "parse ", "ssert",      "ing directory", "Build",     "alloc"});
}

/// The output of one project, which a log may interleave with others'.
struct Stream {
  std::optional<LoggedCommand> command;
  std::string file;
  Words evidence;
  std::size_t firstLine = 0;
  /// The next line may be IR that belongs to the evidence, or source that a diagnostic quotes.
  bool afterVerifier = false;
  bool afterDiagnostic = false;
};

class Reader {
public:
  void read(StringRef raw) {
    ++number_;
    if (!expectsMore_ && !mayMatter(raw))
      return;
    const LogLine line = cleanLogLine(raw);
    indented_ =
        indented_ || line.project != 0 || containsAny(line.text, {"MSBuild", "Build started", ".vcxproj"});
    Stream &stream = streams_[line.project % mostProjects];
    // MSBuild indents all output, so there only a line after a diagnostic can be told to be quoted source.
    const bool quotesSource =
        std::exchange(stream.afterDiagnostic, false) && StringRef(line.text).starts_with("    ");
    const StringRef text = indented_ && !quotesSource ? StringRef(line.text).ltrim() : StringRef(line.text);
    if (std::exchange(stream.afterVerifier, false) && text.contains('%'))
      stream.evidence.push_back(text.str());
    else if (!readBoundary(text, stream))
      readOutput(text, stream);
    expectsMore_ = stream.afterVerifier || stream.afterDiagnostic;
  }

  Triage finish() {
    for (Stream &stream : llvm::make_second_range(streams_))
      close(stream);
    llvm::stable_sort(triage_.incidents,
                      [](const Incident &a, const Incident &b) { return a.line < b.line; });
    for (RepeatedWarning &warning : llvm::make_second_range(warnings_))
      if (warning.count > 1 || StringRef(warning.message).contains("Advisory"))
        triage_.warnings.push_back(std::move(warning));
    llvm::stable_sort(triage_.warnings, [](const auto &a, const auto &b) { return a.count > b.count; });
    triage_.warnings.resize(std::min<std::size_t>(triage_.warnings.size(), 5));
    return std::move(triage_);
  }

private:
  void close(Stream &stream) {
    if (stream.evidence.empty())
      return;
    Observation seen =
        classify({.status = 1, .output = llvm::join(std::exchange(stream.evidence, {}), "\n")}, {});
    seen.output.clear();
    if (++counts_[seen.result] > mostIncidentsOfAResult) {
      ++triage_.incidentsLeftOut;
      return;
    }
    std::string file = stream.command ? stream.command->source : stream.file;
    if (const auto error = parseDiagnostic(seen.cause); error && error->line != 0 && !stream.command)
      file = error->source;
    triage_.incidents.push_back({stream.firstLine, std::move(seen), file, stream.command});
  }

  void start(Stream &stream, StringRef file, std::optional<LoggedCommand> command) {
    close(stream);
    stream.file = file;
    stream.command = std::move(command);
  }

  /// `make[2]: *** [build.make:76: a.cu.o] Error 139` says whose output has just gone by, whatever ran in
  /// parallel.
  void readMakeError(StringRef line, Stream &stream) {
    const StringRef inside = between(line, "*** [", "] ");
    const StringRef target = inside.contains(": ") ? inside.rsplit(": ").second : inside;
    const auto command = llvm::find_if(llvm::reverse(recent_), [&](const LoggedCommand &each) {
      return !each.output.empty() ? target.ends_with(each.output) || StringRef(each.output).ends_with(target)
                                  : fs::path(each.source).stem() == fs::path(target.str()).stem();
    });
    if (stream.evidence.empty() && command == recent_.rend() && !target.contains(".cu."))
      return;
    stream.file = target;
    stream.command = command != recent_.rend() ? std::optional(*command) : std::nullopt;
    int status = 0;
    const StringRef ending = line.rsplit("] ").second;
    note(!ending.split("Error ").second.consumeInteger(10, status) ? announcementOf(status - 128)
                                                                   : ending.str(),
         stream);
    start(stream, "", std::nullopt);
  }

  bool readBoundary(StringRef line, Stream &stream) {
    if (line.contains(": *** [")) {
      readMakeError(line, stream);
    } else if (line.contains(": Entering directory ")) {
      folder_ = line.split("directory ").second.trim("`'\"");
    } else if (line.starts_with("FAILED: ") || (line.starts_with("[") && line.contains("] Building "))) {
      start(stream, line.rsplit(' ').second, std::nullopt);
    } else if (containsAny(line, {"Build started", "ninja: build stopped", "MSB3721", "Build FAILED",
                                  "========== "})) {
      start(stream, "", std::nullopt);
    } else if (auto command = parseDiagnostic(line) ? std::nullopt : parseLoggedCommand(line)) {
      command->folder = command->folder.empty() ? folder_ : command->folder;
      recent_.push_back(*command);
      if (recent_.size() > mostRememberedCommands)
        recent_.pop_front();
      start(stream, "", std::move(command));
    } else if (line.ends_with(".cu") && !line.contains(' ') && !stream.command) {
      start(stream, line, std::nullopt); // cl.exe and nvcc on Windows name each file
    } else {
      return false;
    }
    return true;
  }

  void note(std::string line, Stream &stream) const {
    if (line.empty() || !symptomIn(line))
      return;
    stream.firstLine = stream.evidence.empty() ? number_ : stream.firstLine;
    if (stream.evidence.size() < mostEvidenceLines)
      stream.evidence.push_back(std::move(line));
  }

  void readOutput(StringRef line, Stream &stream) {
    const auto diagnostic = parseDiagnostic(line);
    stream.afterDiagnostic = diagnostic && diagnostic->line != 0;
    if (diagnostic && diagnostic->severity == Severity::Warning) {
      const std::string key = withoutParticulars(diagnostic->text);
      if (warnings_.size() < mostWarnings || warnings_.contains(key))
        ++warnings_
              .try_emplace(key, RepeatedWarning{shortened(line, 1000), 0,
                                                stream.command ? stream.command->source : stream.file,
                                                stream.command})
              .first->second.count;
    } else if (line.contains("Running pass '") && stream.evidence.size() < mostEvidenceLines) {
      stream.firstLine = stream.evidence.empty() ? number_ : stream.firstLine;
      stream.evidence.push_back(line.str());
    } else if (const auto symptom = symptomIn(line)) {
      // Without commands in the log, an error after a failure's last words is the next compile's.
      if (!stream.command && !stream.evidence.empty() && symptom->sign != Sign::Error &&
          symptomIn(stream.evidence.back()) && symptomIn(stream.evidence.back())->sign == Sign::Crash)
        close(stream);
      note(shortened(line, 2000), stream);
      stream.afterVerifier = symptom->sign == Sign::Verifier;
    }
  }

  Triage triage_;
  std::size_t number_ = 0;
  bool indented_ = false;
  bool expectsMore_ = false;
  std::string folder_;
  std::map<unsigned, Stream> streams_;
  std::deque<LoggedCommand> recent_;
  std::map<std::string, RepeatedWarning> warnings_;
  std::map<Result, std::size_t> counts_;
};

} // namespace

std::size_t Triage::failures() const {
  return llvm::count_if(incidents,
                        [](const Incident &incident) { return incident.observation.failure.has_value(); });
}

Triage triageLog(const fs::path &log) {
  Reader reader;
  // A log that was copied from a web page has no-break spaces.
  constexpr StringRef noBreakSpace = "\u00a0";
  forEachLine(log, [&](StringRef line) {
    reader.read(line.contains(noBreakSpace.front()) ? StringRef(replaceAll(line, noBreakSpace, " ")) : line);
  });
  return reader.finish();
}

} // namespace cushrink
