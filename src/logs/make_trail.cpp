#include "make_trail.h"

#include "cushrink/failure/symptom.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

// What is kept of a log of any size.
constexpr std::size_t mostRememberedCommands = 512;
constexpr std::size_t mostOpenFolders = 256;

bool makes(const LoggedCommand &command, StringRef target) {
  const auto endsWith = [](StringRef path, StringRef end) {
    return path.consume_back(end) && (path.empty() || path.ends_with("/"));
  };
  return command.output.empty() ? fs::path(command.source).stem() == fs::path(target.str()).stem()
                                : endsWith(target, command.output) || endsWith(command.output, target);
}

} // namespace

bool MakeTrail::readMove(StringRef line) {
  static const Regex move(
      R"((?:make|ninja)(?:\.exe)?(?:\[\d+\])? ?: ([^*]*?)(?:[`'"]|„|« ?|「)(.*?)(?:['"]| ?»|」)([^'"]*)$)");
  const std::vector<StringRef> found = move.search(line);
  // A word of each of GNU make's translations.
  const std::string words = found.empty() ? "" : (found[1] + found[3]).str();
  const bool leaves = containsAny(words, {"Leaving",      "verlassen",   "quitte",   "se sale",  "uscita",
                                          "a sair",       "Saindo",      "verlaten", "Forlader", "Lämnar",
                                          "Poistutaan",   "Opuszczenie", "Opouští",  "Izlazi",   "amach",
                                          "Rời khỏi",     "выход",       "излизане", "Напуштам", "Залишаю",
                                          "Meninggalkan", "から出ます",  "나감",     "离开目录", "離開目錄"});
  if (!leaves &&
      !containsAny(words, {"Entering", "betreten",     "entre dans", "se entra",   "ingresso", "a entrar",
                           "Entrando", "binnengegaan", "Går til",    "Siirrytään", "Wejście",  "Vstupuje",
                           "Ulazi",    "isteach",      "Vào thư",    "вход",       "влизане",  "Улазим",
                           "Memasuki", "に入ります",   "들어감",     "进入目录",   "進入目錄"}))
    return false;
  justLeft_ = leaves ? found[2] : "";
  if (justLeft_.empty() && open_.size() < mostOpenFolders)
    open_.push_back(found[2].str());
  else if (const auto last = llvm::find(llvm::reverse(open_), justLeft_); last != open_.rend())
    open_.erase(std::next(last).base());
  return true;
}

std::optional<MakeTrail::FailedTarget> MakeTrail::readFailure(StringRef line) {
  static const Regex failure(R"(: \*\*\* \[(?:.*(?:: |：))?(.*)\] (?:\S+ (\d+)\b|(.*)))");
  const std::vector<StringRef> found = failure.search(line);
  if (found.empty())
    return std::nullopt;
  int status = 0;
  FailedTarget target{found[1].str(), found[2].getAsInteger(10, status)
                                          ? found[3].str()
                                          : announcementOf(status - shellsSignalBase)};
  target.leftFolder = std::exchange(justLeft_, "");
  for (const LoggedCommand &command : recent_)
    // A make that has left its folder has finished there.
    if (makes(command, target.name) &&
        (!target.command || open_.empty() || llvm::any_of(open_, [&](StringRef folder) {
          return StringRef(command.folder).starts_with(folder);
        })))
      target.command = command;
  return target;
}

void MakeTrail::place(LoggedCommand &command) {
  if (!open_.empty() && !command.onWindows)
    command.folder = command.folder.empty()
                         ? open_.back()
                         : (fs::path(open_.back()) / command.folder).lexically_normal().string();
  recent_.push_back(command);
  if (recent_.size() > mostRememberedCommands)
    recent_.pop_front();
}

} // namespace cushrink
