#include "cushrink/logs/triage.h"

#include "cushrink/failure/classify.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/failure/triton.h"
#include "cushrink/system/encoding.h"
#include "cushrink/system/regex.h"
#include "make_trail.h"

#include <map>

namespace cushrink {
namespace {

// What is kept of a log of any size.
constexpr std::size_t mostIncidentsOfAResult = 2000;
constexpr std::size_t mostEvidenceLines = 100;
constexpr std::size_t longestEvidenceLine = 2000;
constexpr std::size_t mostWarnings = 1000;
constexpr std::size_t mostWarningsShown = 5;
constexpr std::size_t mostProjects = 1024;
/// make names a failed target within this many failures of other jobs.
constexpr std::size_t mostUnclaimed = 64;

/// A quick look that rules out nearly all lines.
bool mayMatter(StringRef line) {
  return line.ends_with("!") ||
         containsAny(line, {"rror",           "RROR",   "nvcc",    "ptxas", "atal",       "arning",
                            "dvisory",        "fault",  "Abort",   "Kill",  "Terminated", "instruction",
                            "exception",      "pass '", "FAILED",  ".cu",   "parse ",     "ssert",
                            "ing directory",  "Build",  "alloc",   "clang", "limit exc",  "Broken",
                            "trap",           "make",   "(signal", " \\",   "riton",      "UNREACHABLE",
                            "Pipeline failed"});
}

/// `a.cu` for `lib_generated_a.cu.o`; any other target as it is.
std::string sourceOfTarget(StringRef target) {
  static const Regex object(R"(([^/\\]*_generated_)?([^/\\]+\.cu)\.(?:o|obj)$)");
  const std::vector<StringRef> found = object.search(target);
  return (found.empty() ? target : found[2]).str();
}

/// An incident whose compile is only the likeliest so far.
struct Suspicion {
  Incident incident;
  /// Something shows that it is a compile's, and not another program's.
  bool isCompiles = false;
  /// The build tool has said whose it is.
  bool claimed = false;
};

/// The output of one project, which a log may interleave with others'.
struct Stream {
  std::optional<LoggedCommand> command;
  std::string file;
  Words evidence;
  std::size_t firstLine = 0;
  /// ninja has said that this is the output of a command that failed.
  bool failed = false;
  /// Since the command there has been nothing that a compiler would not print.
  bool undisturbed = false;
  bool evidenceIsUndisturbed = false;
  /// The next line may be IR that belongs to the evidence.
  bool afterVerifier = false;
  /// Lines indented further than the last diagnostic quote the source, which can say anything.
  std::size_t diagnosticIndent = SIZE_MAX;
  /// The start of a command that goes on in the next line.
  std::string continued;

  /// The last frame of a traceback was in Triton's back end.
  bool inTriton = false;
  /// MLIR has told of a failed pass, so the traceback that follows is of the same failure.
  bool afterPipeline = false;

  bool expectsMore() const {
    return inTriton || afterVerifier || diagnosticIndent != SIZE_MAX || undisturbed || !continued.empty();
  }
};

class Reader {
public:
  void read(StringRef raw) {
    ++number_;
    // BuildKit ends by showing again the last lines of the step that failed.
    const bool summed = inSummary_;
    inSummary_ = summed ? !raw.rtrim().ends_with("------")
                        : hasSteps_ && raw.contains(" > [") && raw.contains("] RUN ");
    if (summed || inSummary_ || (expecting_.empty() && !mayMatter(raw)))
      return;
    const LogLine line = cleanLogLine(raw);
    hasSteps_ = hasSteps_ || line.source.starts_with("#");
    mentionsTriton_ = mentionsTriton_ || StringRef(line.text).contains_insensitive("triton");
    const std::size_t key = (line.project + llvm::hash_value(line.source)) % mostProjects;
    Stream &stream = streams_[key];
    MakeTrail &make = trails_[llvm::hash_value(line.source) % mostProjects];
    const std::string text = std::exchange(stream.continued, "") + line.text;
    if (text.ends_with(" \\") && text.size() < maximumLineBytes) {
      stream.continued = text.substr(0, text.size() - 1);
    } else if (std::exchange(stream.afterVerifier, false) && StringRef(text).contains('%')) {
      stream.evidence.push_back(text);
    } else if (!text.empty() && !readTriton(text, stream) &&
               (line.indent <= stream.diagnosticIndent ||
                (line.project != 0 && line.indent < quotedByMsbuild))) {
      stream.diagnosticIndent = SIZE_MAX;
      if (const OutputLine said(text);
          !make.readMove(line.whole) && !readBoundary(said, line.whole, make, stream))
        readOutput(said, line.indent, stream);
    }
    if (stream.expectsMore())
      expecting_.insert(key);
    else
      expecting_.erase(key);
  }

  Triage finish() {
    for (Stream &stream : llvm::make_second_range(streams_))
      close(stream);
    for (Suspicion &suspicion : suspicions_)
      if (suspicion.isCompiles)
        triage_.incidents.push_back(std::move(suspicion.incident));
    llvm::stable_sort(triage_.incidents,
                      [](const Incident &a, const Incident &b) { return a.line < b.line; });
    for (RepeatedWarning &warning : llvm::make_second_range(warnings_))
      if (warning.count > 1 || StringRef(warning.message).contains("Advisory"))
        triage_.warnings.push_back(std::move(warning));
    llvm::stable_sort(triage_.warnings, [](const auto &a, const auto &b) { return a.count > b.count; });
    triage_.warnings.resize(std::min<std::size_t>(triage_.warnings.size(), mostWarningsShown));
    return std::move(triage_);
  }

private:
  /// MSBuild indents all output but diagnostics by less than this.
  static constexpr std::size_t quotedByMsbuild = 4;

  void close(Stream &stream) {
    if (stream.evidence.empty())
      return;
    // cicc has LLVM's words too, but in a log it comes with a command or a file.
    const bool isTritons = llvm::any_of(stream.evidence, [&](StringRef line) {
      return isOfTritonFailure(line) ||
             (line.starts_with("LLVM ERROR") && mentionsTriton_ && !stream.command && stream.file.empty());
    });
    Observation seen = classify({.status = 1, .output = llvm::join(std::exchange(stream.evidence, {}), "\n")},
                                {isTritons ? Stage::Triton : Stage::Unknown});
    const bool placed = llvm::any_of(seen.messages, [](const Message &message) { return message.line != 0; });
    std::string file = stream.command ? stream.command->source : stream.file;
    if ((!seen.failure || isTritons) && placed && !stream.command)
      file = seen.messages.front().source;
    // A bare crash or kill could be any program's.
    const bool speaksForItself =
        seen.failure ? seen.failure->stage != Stage::Unknown ||
                           (seen.failure->line != 0 &&
                            (stream.command || StringRef(seen.failure->file).contains(".cu")))
                     : placed || containsAny(seen.cause, {"nvcc", "cicc", "cudafe", "ptxas", "nvlink"});
    const bool followsCompile =
        (stream.command || file.ends_with(".cu")) && (stream.failed || stream.evidenceIsUndisturbed);
    seen.output.clear();
    seen.messages.clear();
    if (++counts_[seen.result] > mostIncidentsOfAResult)
      ++triage_.incidentsLeftOut;
    else
      suspicions_.push_back({{stream.firstLine, std::move(seen), file, stream.command},
                             speaksForItself || followsCompile,
                             stream.failed});
  }

  void start(Stream &stream, StringRef file, std::optional<LoggedCommand> command, bool failed = false) {
    close(stream);
    stream = {.command = std::move(command), .file = sourceOfTarget(file), .failed = failed};
    stream.undisturbed = stream.command || stream.file.ends_with(".cu");
  }

  /// The failed target says whose output has gone by, whatever ran in parallel.
  void blame(const MakeTrail::FailedTarget &target, Stream &stream) {
    close(stream);
    const std::string source = target.command ? target.command->source : sourceOfTarget(target.name);
    if (!target.command && !source.ends_with(".cu")) {
      // Under -j the folder that make entered last need not be the one that it failed in.
      if (Suspicion *below = lastClaimed_ ? &suspicions_[*std::exchange(lastClaimed_, {})] : nullptr;
          below != nullptr && !target.leftFolder.empty() &&
          !StringRef(below->incident.command->folder).starts_with(target.leftFolder))
        below->incident.command->folder = target.leftFolder;
      return;
    }
    const auto fitness = [&](const Suspicion &each) {
      const Observation &seen = each.incident.observation;
      const StringRef said = seen.failure ? seen.failure->message : seen.cause;
      const bool died = seen.failure ? seen.failure->kind == Kind::Crash : seen.result == Result::NoAnswer;
      if (each.claimed || (!died && !target.death.empty() && !seen.failure))
        return 0;
      return said.contains(fs::path(source).filename().string()) ? 3 : died == !target.death.empty() ? 2 : 1;
    };
    auto recent = llvm::MutableArrayRef(suspicions_).take_back(mostUnclaimed);
    if (llvm::none_of(recent, fitness)) {
      note(OutputLine(target.death), stream);
      close(stream);
      recent = llvm::MutableArrayRef(suspicions_).take_back(mostUnclaimed);
    }
    auto *best =
        llvm::max_element(recent, [&](const auto &a, const auto &b) { return fitness(a) < fitness(b); });
    if (best == recent.end() || fitness(*best) == 0)
      return;
    // A recipe that links a program may go on to run it.
    best->isCompiles = best->isCompiles || !target.command || !target.command->links;
    best->claimed = true;
    best->incident.file = source;
    best->incident.command = target.command;
    lastClaimed_ = target.command ? std::optional<std::size_t>(best - suspicions_.data()) : std::nullopt;
  }

  bool readBoundary(const OutputLine &said, StringRef whole, MakeTrail &make, Stream &stream) {
    const StringRef line = said.text;
    if (const auto target = make.readFailure(whole)) {
      // sccache does not end its line.
      if (said.symptom && said.symptom->sign == Sign::Crash)
        note(OutputLine(said.symptom->line), stream);
      blame(*target, stream);
    } else if (line.starts_with("FAILED: ") || (line.starts_with("Building ") && line.contains(" object "))) {
      start(stream, line.rsplit(' ').second, std::nullopt, line.starts_with("FAILED"));
    } else if (line.starts_with("ERROR: ") && line.contains(" failed: error executing ")) {
      start(stream, "", std::nullopt, true); // Bazel prints the command next, and then its output
    } else if (containsAny(line, {"Build started", "ninja: build stopped", "MSB3721", "Build FAILED",
                                  "did not complete successfully", "========== "})) {
      start(stream, "", std::nullopt);
    } else if (auto command = said.diagnostic || said.symptom ? std::nullopt : parseLoggedCommand(line)) {
      make.place(*command);
      // A library that ran the compiler names the command after its output.
      const bool explains = !stream.command && !stream.evidence.empty() &&
                            line.split(command->words.front()).first.contains_insensitive("command");
      stream.command = explains ? command : stream.command;
      start(stream, "", explains ? std::nullopt : command, stream.failed && !stream.command);
    } else if (line.ends_with(".cu") && !line.contains(' ')) {
      if (!stream.command) // cl.exe and nvcc on Windows name each file
        start(stream, line, std::nullopt);
    } else {
      return false;
    }
    return true;
  }

  /// True if the line is part of a failure of Triton's.
  bool readTriton(StringRef line, Stream &stream) {
    const std::optional<bool> frame = isFrameOfBackEnd(line);
    const bool endsTraceback = stream.inTriton && !frame && line.split(':').first.ends_with("Error");
    stream.inTriton = frame.value_or(stream.inTriton) && !endsTraceback;
    if (!endsTraceback && !isOfTritonFailure(line))
      return false;
    if (!stream.afterPipeline || (!endsTraceback && !frame))
      note(OutputLine(line), stream);
    if (endsTraceback || endsFailedPipeline(line)) {
      close(stream);
      stream.afterPipeline = !endsTraceback;
    }
    return true;
  }

  void note(const OutputLine &line, Stream &stream) const {
    if (stream.evidence.empty()) {
      stream.firstLine = number_;
      stream.evidenceIsUndisturbed = stream.undisturbed;
    }
    if (!line.text.empty() && stream.evidence.size() < mostEvidenceLines)
      stream.evidence.push_back(shortened(line.text, longestEvidenceLine));
  }

  void readOutput(const OutputLine &line, std::size_t indent, Stream &stream) {
    if (line.diagnostic && line.diagnostic->line != 0)
      stream.diagnosticIndent = indent;
    if (line.diagnostic && line.diagnostic->severity == Severity::Warning) {
      const std::string key = withoutParticulars(line.diagnostic->text);
      if (warnings_.size() < mostWarnings || warnings_.contains(key))
        ++warnings_
              .try_emplace(key, RepeatedWarning{shortened(line.text, longestEvidenceLine), 0,
                                                stream.command ? stream.command->source : stream.file,
                                                stream.command})
              .first->second.count;
    } else if (line.text.ends_with("' core dumped")) {
      return;
    } else if (line.text.contains("Running pass '")) {
      note(line, stream);
    } else if (line.symptom) {
      // What comes after a failure's last words is the next compile's.
      if (const auto last =
              stream.evidence.empty() ? std::nullopt : OutputLine(stream.evidence.back()).symptom;
          last && last->sign == Sign::Crash && !stream.failed &&
          (line.symptom->sign != Sign::Crash || line.symptom->stage != Stage::Unknown))
        close(stream);
      note(line, stream);
      stream.afterVerifier = line.symptom->sign == Sign::Verifier;
    } else if (!startsWithAny(line.text,
                              {"Remark: ", "ptxas info", "Stack dump", "In file included", "Compilation ",
                               "tmpxft_", "sccache: ", "# Configuration: ", "# Execution platform: "}) &&
               !line.text.contains("detected in the compilation")) {
      stream.undisturbed = false;
    }
  }

  Triage triage_;
  std::size_t number_ = 0;
  /// The streams whose next line matters whatever it says.
  std::set<std::size_t> expecting_;
  bool hasSteps_ = false;
  bool mentionsTriton_ = false;
  bool inSummary_ = false;
  std::map<std::size_t, MakeTrail> trails_;
  std::map<std::size_t, Stream> streams_;
  std::vector<Suspicion> suspicions_;
  std::optional<std::size_t> lastClaimed_;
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
  // Each of these can run those after it, so the first that shows is the one that the user has started.
  constexpr auto builders =
      std::to_array<std::pair<StringRef, StringRef>>({{"running build_ext", "setup.py"},
                                                      {"CMakeFiles", "CMake"},
                                                      {"CMAKE_INTDIR", "CMake"},
                                                      {".vcxproj", "MSBuild"},
                                                      {"BuildCustomizations", "MSBuild"}});
  const auto *outermost = builders.end();
  forEachLine(log, [&](StringRef line) {
    reader.read(line);
    outermost = std::find_if(builders.begin(), outermost,
                             [&](const auto &builder) { return line.contains(builder.first); });
  });
  Triage triage = reader.finish();
  triage.builder = outermost == builders.end() ? "" : outermost->second;
  return triage;
}

} // namespace cushrink
