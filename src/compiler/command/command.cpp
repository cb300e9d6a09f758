#include "cushrink/compiler/command/command.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

bool isAssignment(StringRef word) {
  const StringRef name = word.split('=').first;
  return word.contains('=') && !name.empty() && llvm::all_of(name, isWordCharacter);
}

} // namespace

Command peelFronts(Words &words, fs::path folder) {
  Command command{.folder = std::move(folder)};
  auto first = words.begin();
  for (; first != words.end(); ++first) {
    const std::string name = fs::path(*first).filename();
    if (name == "cd" && words.end() - first > 3 && isOneOf(first[2], {"&&", ";"})) {
      command.folder = (command.folder / first[1]).lexically_normal();
      first += 2;
    } else if (isAssignment(*first)) {
      command.environment.push_back(*first);
    } else if (name == "cushrink") {
      const auto dashes = std::find(first, words.end(), "--");
      first = dashes != words.end() ? dashes : std::min(first + 1, words.end() - 1);
    } else if (!isOneOf(name, {"ccache", "sccache", "buildcache", "distcc", "env", "time"})) {
      break;
    }
  }
  words.erase(words.begin(), first);
  command.program = words.empty() ? "" : words.front();
  return command;
}

Command parseCommand(Words words, fs::path folder) {
  if (words.size() == 1)
    words = splitShell(words.front());
  Command command = peelFronts(words, std::move(folder));
  if (words.empty())
    throw Error("no compiler command: put it after --, as in `cushrink reduce -- nvcc -c kernel.cu`");
  for (const std::string &word : words)
    if (startsWithAny(word, {"\u2013", "\u2014", "\u2212", "\u201c", "\u2018"}) &&
        !isFile(command.folder / word))
      throw Error("'{}' starts with a typographic dash or quote, as left by a web page; retype it", word);
  if (const Compiler *named = compilerOfProgram(words.front()))
    command.compiler = named;
  return command.compiler->read(command, {words.begin() + 1, words.end()});
}

std::string Command::variable(const char *name) const {
  for (const StringRef setting : llvm::reverse(environment))
    if (setting.split('=').first == name)
      return setting.split('=').second.str();
  return environmentValue(name);
}

void Command::setVariable(StringRef name, StringRef value) {
  llvm::erase_if(environment, [&](StringRef setting) { return setting.split('=').first == name; });
  environment.push_back(formatted("{}={}", name, value));
}

bool Command::has(StringRef name) const {
  return llvm::any_of(options, [&](const Option &option) { return option.name == name; });
}

std::string Command::valueOf(StringRef name) const {
  for (const Option &option : llvm::reverse(options))
    if (option.name == name)
      return option.value;
  return "";
}

std::string Command::mode() const {
  // A compiler cache adds one of these to a command that has -c, and the compile then ends there.
  for (const char *earliest : {"-E", "-M", "-MM"})
    if (has(earliest))
      return earliest;
  const auto found = llvm::find_if(options, [](const Option &option) { return option.role == Role::Mode; });
  return found != options.end() ? found->name : "";
}

Words Command::sources() const {
  Words found;
  llvm::copy_if(inputs, std::back_inserter(found),
                [&](const std::string &input) { return compiler->isSource(*this, input); });
  return found;
}

Command Command::withAbsolutePaths() const {
  Command changed = *this;
  for (Option &option : changed.options) {
    if ((option.role != Role::Include && !isOneOf(option.name, {"-L", "-ccbin"})) ||
        !fs::exists(folder / option.value))
      continue;
    option = compiler->withValue(option, (folder / option.value).lexically_normal());
  }
  for (std::string &input : changed.inputs)
    input = (folder / input).lexically_normal();
  return changed;
}

Words Command::flags() const {
  Words all;
  for (const Option &option : options)
    llvm::append_range(all, option.words);
  return all;
}

Words Command::words() const {
  Words all = {program};
  llvm::append_range(all, flags());
  llvm::append_range(all, inputs);
  return all;
}

Command Command::with(const Words &added) const {
  const std::vector<Option> more = compiler->parse(added).options;
  Command changed = without([&](const Option &old) {
    return llvm::any_of(more, [&](const Option &option) {
      const bool exclusive = option.role == Role::Mode || option.role == Role::Architecture;
      return exclusive ? old.role == option.role
                       : old.name == option.name &&
                             isOneOf(old.name, {"-std", "-O", "-x", "-rdc", "-G", "-fmad", "-opt", "-ccbin"});
    });
  });
  llvm::append_range(changed.options, more);
  return changed;
}

Command Command::without(llvm::function_ref<bool(const Option &)> unwanted) const {
  Command changed = *this;
  llvm::erase_if(changed.options, unwanted);
  return changed;
}

Command Command::without(Role role) const {
  return without([&](const Option &option) { return option.role == role; });
}

Command Command::without(StringRef name) const {
  return without([&](const Option &option) { return option.name == name; });
}

void to_json(Json &json, const Command &command) {
  json = {{"program", command.program.string()},
          {"folder", command.folder.string()},
          {"environment", command.environment},
          {"flags", command.flags()},
          {"inputs", command.inputs},
          {"compiler", command.compiler->description.name},
          {"output", command.output}};
}

void from_json(const Json &json, Command &command) {
  // The first release stored no compiler's name.
  const std::string program = json.at("program");
  const Compiler *compiler = json.contains("compiler") ? &compilerNamed(json["compiler"].get<std::string>())
                                                       : compilerOfProgram(program);
  compiler = compiler != nullptr ? compiler : &defaultCompiler();
  command = {program,
             json.at("folder").get<std::string>(),
             json.at("environment"),
             compiler->parse(json.at("flags")).options,
             json.at("inputs"),
             compiler,
             json.value("output", "")};
}

} // namespace cushrink
