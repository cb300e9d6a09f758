#include "cushrink/nvcc/command.h"

#include "cushrink/process/shell.h"
#include "cushrink/system/encoding.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

bool isAssignment(StringRef word) {
  const StringRef name = word.split('=').first;
  return word.contains('=') && !name.empty() && llvm::all_of(name, isWordCharacter);
}

/// Takes `cd DIR &&`, variable settings and compiler launchers off the front of the words.
void peelFronts(Words &words, Command &command) {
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
}

Words hiddenFlags(const char *variable, Command &command) {
  std::string flags = environmentValue(variable);
  llvm::erase_if(command.environment, [&](StringRef setting) {
    if (setting.split('=').first == variable)
      flags = setting.split('=').second;
    return setting.split('=').first == variable;
  });
  return splitShell(flags);
}

/// Takes out of -Xcompiler whatever would make the host compiler write beside the user's files.
void dropHostOutputs(Option &option) {
  Words kept;
  const Words given = splitShell(replaceAll(option.value, ",", " "));
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (isOneOf(given[at], {"-MF", "-MT", "-MQ"}))
      ++at;
    else if (!startsWithAny(given[at], {"-MD", "-MMD", "-MP", "-MF", "-save-temps=cwd"}))
      kept.push_back(given[at]);
  }
  if (kept.size() == given.size())
    return;
  option.value = llvm::join(kept, ",");
  option.words = kept.empty() ? Words() : Words{"-Xcompiler=" + option.value};
}

void addArguments(const Words &words, int depth, Command &command) {
  if (depth > 16)
    throw Error("the option files of the command include one another without end");
  const auto addFile = [&](StringRef file) {
    addArguments(splitShell(decodeText(readFile(command.folder / file.str()))), depth + 1, command);
  };
  Arguments parsed = parseArguments(words);
  for (Option &option : parsed.options) {
    if (option.name == "-Xcompiler")
      dropHostOutputs(option);
    if (option.name == "-optf")
      llvm::for_each(llvm::split(option.value, ','), addFile);
    else if (option.role != Role::Output && !option.words.empty())
      command.options.push_back(option);
  }
  for (const StringRef input : parsed.inputs) {
    if (input.starts_with("@") && !isFile(command.folder / input.str()))
      addFile(input.drop_front());
    else
      command.inputs.push_back(input.str());
  }
}

} // namespace

bool namesCompiler(StringRef word) {
  const std::string name = word.substr(word.find_last_of("/\\") + 1).trim('"').lower();
  return isOneOf(name, {"nvcc", "nvcc.exe", "nvcc_wrapper", "ptxas", "ptxas.exe"});
}

Command parseCommand(Words words, fs::path folder) {
  if (words.size() == 1)
    words = splitShell(words.front());
  Command command{.folder = std::move(folder)};
  peelFronts(words, command);
  if (words.empty())
    throw Error("no compiler command: put it after --, as in `cushrink reduce -- nvcc -c kernel.cu`");
  for (const std::string &word : words)
    if (startsWithAny(word, {"\u2013", "\u2014", "\u2212", "\u201c", "\u2018"}) &&
        !isFile(command.folder / word))
      throw Error("'{}' starts with a typographic dash or quote, as left by a web page; retype it", word);
  command.program = words.front();
  words.erase(words.begin());
  if (!command.runsPtxas()) {

    const Words prepended = hiddenFlags("NVCC_PREPEND_FLAGS", command);
    words.insert(words.begin(), prepended.begin(), prepended.end());
    llvm::append_range(words, hiddenFlags("NVCC_APPEND_FLAGS", command));
  }
  addArguments(words, 0, command);
  if (command.program.filename() == "nvcc_wrapper") {
    command.program = "nvcc";
    command = command.with({"-forward-unknown-to-host-compiler", "-x", "cu"});
  }
  return command;
}

bool Command::runsPtxas() const { return program.filename().string().starts_with("ptxas"); }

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
  const auto found = llvm::find_if(options, [](const Option &option) { return option.role == Role::Mode; });
  return found != options.end() ? found->name : "";
}

Words Command::sources() const {
  Words found;
  for (const fs::path input : inputs) {
    const std::string extension = input.extension();
    if (isOneOf(extension, {".cu", ".ptx"}) ||
        ((runsPtxas() || valueOf("-x") == "cu") && !isOneOf(extension, {".o", ".a", ".so"})))
      found.push_back(input);
  }
  return found;
}

bool Command::readsPtx() const {
  return runsPtxas() || (!sources().empty() && sources().front().ends_with(".ptx"));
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
  const std::vector<Option> more = parseArguments(added).options;
  Command changed = without([&](const Option &old) {
    return llvm::any_of(more, [&](const Option &option) {
      const bool exclusive = option.role == Role::Mode || option.role == Role::Architecture;
      return exclusive
                 ? old.role == option.role
                 : old.name == option.name && isOneOf(old.name, {"-std", "-O", "-x", "-rdc", "-G", "-fmad"});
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
          {"inputs", command.inputs}};
}

void from_json(const Json &json, Command &command) {
  command = {json.at("program").get<std::string>(), json.at("folder").get<std::string>(),
             json.at("environment"), parseArguments(json.at("flags")).options, json.at("inputs")};
}

} // namespace cushrink
