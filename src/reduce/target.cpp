#include "cushrink/reduce/target.h"

#include "cushrink/reduce/flatten.h"
#include "cushrink/reduce/rig.h"
#include "cushrink/reduce/worker.h"

namespace cushrink {

Command reproCommandOf(const Task &task) {
  const StringRef extension = task.command.readsPtx() ? "ptx" : "cu";
  Command command = task.command.without("-x").without([&](const Option &option) {
    return option.name == "-include" && isFile(task.command.folder / option.value);
  });
  for (Option &option : command.options) {
    if (!isOneOf(option.name, {"-I", "-isystem", "-L", "-ccbin"}) ||
        !fs::exists(task.command.folder / option.value))
      continue;
    option.value = (task.command.folder / option.value).lexically_normal();
    option.words = {option.name, option.value};
  }
  command.folder.clear();
  command.inputs = {formatted("repro.{}", extension)};
  return command;
}

Dialect dialectOf(const std::string &text, const Command &command, Stage stage) {
  Dialect dialect{command.readsPtx() ? Language::Ptx : Language::Cuda};
  if (StringRef(command.valueOf("-std")).starts_with("c++"))
    dialect.standard = command.valueOf("-std");
  if (dialect.language == Language::Ptx)
    return dialect;
  std::string includes;
  for (const StringRef line : linesOf(text))
    if (line.ltrim().starts_with("#") && line.ltrim().drop_front().ltrim().starts_with("include"))
      includes += formatted("#if __has_include({0})\n#include {0}\n#endif\n",
                            line.split("include").second.split("//").first.trim());
  Command single = command;
  single.inputs = {"repro.cu"};
  dialect.prelude = std::make_shared<Prelude>(
      outlineInWorker(withoutDirectives(preprocess(single, stage, includes)), dialect.standard));
  return dialect;
}

} // namespace cushrink
