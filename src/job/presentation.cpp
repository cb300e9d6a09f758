#include "cushrink/job/presentation.h"

namespace cushrink {

Report reportOn(const Input &input, bool anonymous) {
  Report report{input.task.toolkit, input.task.command, input.task.conditions.limits};
  report.anonymous = anonymous;
  report.foundIn = input.foundIn;
  report.findings = input.findings;
  report.standsFor = input.standsFor;
  return report;
}

void showAsUserKnows(const Input &input, Report &report) {
  const fs::path folder = resolved(input.task.command.folder);
  const auto show = [&](SourceLine &line) {
    if (line.text.empty() && input.lineOf)
      line.text = input.lineOf(line.file, line.line);
    line.file = isWithin(line.file, folder) ? fs::path(line.file).lexically_relative(folder).string()
                                            : input.paths.toUsers(line.file);
  };
  llvm::for_each(report.explanation.lines, show);
  if (report.explanation.userLine)
    show(*report.explanation.userLine);
  for (Workaround &workaround : report.explanation.workarounds) {
    if (!input.hasUsersFiles)
      workaround.flags.clear();
    // A program held the text in memory, or has removed its file.
    if (input.foundIn && !isFile(input.paths.toUsers(workaround.file.string()))) {
      workaround.patch.clear();
      workaround.applyIn.clear();
    }
    if (workaround.patch.empty())
      continue;
    // The compile of a build need not have run where the user stands.
    const std::string place =
        input.paths.toUsers((workaround.applyIn.empty() ? folder : workaround.applyIn).string());
    if (!workaround.applyIn.empty() || (input.foundIn && place != resolved(fs::current_path())))
      workaround.applyIn = fs::path("/") / place;
    workaround.patch = input.paths.toUsers(workaround.patch);
  }
  for (const std::string &source : input.hasUsersFiles ? input.task.command.sources() : Words()) {
    // Up to the outermost folder of its CMake project, so that the name holds in any checkout.
    const fs::path file = input.paths.toUsers((folder / source).lexically_normal().string());
    fs::path top = file.parent_path();
    for (fs::path above = top; above.has_relative_path(); above = above.parent_path())
      top = isFile(above / "CMakeLists.txt") || fs::exists(above / ".git") ? above : top;
    report.sourcesInProject.push_back(file.lexically_relative(top));
  }
  if (!input.shownInputs.empty())
    report.command.inputs = input.shownInputs;
  report.command = input.shownCommand.value_or(report.command);
  if (report.original.failure)
    report.original.failure->message = input.paths.toUsers(report.original.failure->message);
}

} // namespace cushrink
