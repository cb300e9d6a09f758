#include "cushrink/compiler/library/library.h"

#include "cushrink/compiler/library/drivers.h"
#include "cushrink/compiler/toolkit/locator.h"
#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/process/shell.h"

#include <llvm/Support/MemoryBuffer.h>

#include <cstring>

namespace cushrink {

std::string Journal::last(StringRef tag) const {
  const Words values = all(tag);
  return values.empty() ? "" : values.back();
}

Words Journal::all(StringRef tag) const {
  Words values;
  for (const auto &[own, value] : entries)
    if (own == tag)
      values.push_back(value);
  return values;
}

Words Journal::options() const {
  Words options;
  for (const auto &[tag, value] : entries) {
    if (tag == "options")
      options.clear();
    if (tag == "option")
      options.push_back(value);
  }
  return options;
}

std::string fileNameOr(StringRef name, StringRef otherwise) {
  const bool fits = !name.empty() && name.size() < NAME_MAX && !name.starts_with("-") &&
                    !name.ends_with("/") && name.find_first_of("<>\"\\\n") == StringRef::npos &&
                    !name.contains("..") && !isFolder(name.str());
  return (fits ? name : otherwise).str();
}

namespace {

class LibraryLocator : public Locator {
public:
  LibraryLocator() : Locator("LIBRARY") {}

  // No call gives the whole version, but each library holds the line that it puts at the top of its PTX.
  std::string versionOf(const fs::path &program) const override {
    const auto file =
        llvm::MemoryBuffer::getFile(program.string(), /*IsText=*/false, /*RequiresNullTerminator=*/false);
    constexpr StringRef banner = "Cuda compilation tools, release ";
    for (StringRef rest = file ? (*file)->getBuffer() : "";
         const void *found = memmem(rest.data(), rest.size(), banner.data(), banner.size());) {
      rest = rest.drop_front(static_cast<const char *>(found) - rest.data() + banner.size());
      if (!rest.empty() && llvm::isDigit(rest.front()))
        return rest.split(", V").second.take_while([](char c) { return llvm::isDigit(c) || c == '.'; }).str();
    }
    return "";
  }

  /// A wheel's copy has a name or a place of its own.
  std::string settingFor(const Toolkit &toolkit) const override {
    const Compiler *compiler = compilerOfProgram(toolkit.program.string());
    return compiler != nullptr && llvm::is_contained(programsAt(toolkit.root(), compiler->description.place),
                                                     toolkit.program)
               ? "CUDA_HOME=" + quoteShell(toolkit.root().string())
               : Locator::settingFor(toolkit);
  }
};

const Locator &libraryLocator() {
  static const LibraryLocator locator;
  return locator;
}

} // namespace

LibraryCompiler::LibraryCompiler(const Description &description, const Tactics &tactics)
    : Compiler(description, libraryLocator(), tactics) {}

Option LibraryCompiler::withValue(Option option, const std::string &value) const {
  const auto *known =
      llvm::find_if(description.options, [&](const KnownOption &each) { return each.name == option.name; });
  option.value = value;
  option.words = {formatted(
      "{}={}", known != description.options.end() ? known->longName : StringRef(option.name), value)};
  return option;
}

Words LibraryCompiler::driverArguments(const Command &command) const {
  Words arguments = command.flags();
  llvm::append_range(arguments, command.inputs);
  return arguments;
}

Invocation LibraryCompiler::invocationOf(const Command &command, const Limits &limits) const {
  Invocation invocation{driverCallOf(description.name), command.folder, command.environment, limits};
  invocation.words.push_back(command.program);
  llvm::append_range(invocation.words, driverArguments(command));
  invocation.environment.push_back(
      formatted("LD_LIBRARY_PATH={}:{}", command.program.parent_path(), command.variable("LD_LIBRARY_PATH")));
  // With a driver installed, NVRTC and nvJitLink would keep each test in its cache.
  invocation.environment.emplace_back("CUDA_CACHE_DISABLE=1");
  return invocation;
}

Compile LibraryCompiler::compile(const Command &command, const Conditions &conditions,
                                 const Runner &runner) const {
  return {
      conditions.observe(invocationOf(command, conditions.limits), {stageNamed(description.name)}, runner)};
}

Command LibraryCompiler::commandIn(const Journal &journal, const Words &options) const {
  Command command{
      .program = resolved(journal.last("library")), .folder = journal.last("folder"), .compiler = this};
  // A library takes a value after a blank too, or as the next option.
  for (std::size_t at = 0; at < options.size(); ++at) {
    const auto [name, value] = StringRef(options[at]).trim().split(' ');
    // In `-I/my files` the blank is part of the value.
    const bool isGlued =
        !parse({name.str()}).options.empty() && !parse({name.str()}).options.front().value.empty();
    std::string word = isGlued || name.contains('=') || value.empty()
                           ? StringRef(options[at]).trim().str()
                           : formatted("{}={}", name, value.ltrim());
    if (at + 1 < options.size() && !StringRef(options[at + 1]).ltrim().starts_with("-"))
      word += "=" + options[++at];
    llvm::append_range(command.options, parse({word}).options);
  }
  for (Option &option : command.options)
    if (option.role == Role::Include || option.role == Role::Macro)
      option = withValue(option, option.value);
  return command;
}

Form withDirectTests(Form form) {
  form.test = Replay(form.command, [whole = Replay(form.command)](
                                       const std::string &text, const Conditions &conditions,
                                       const Runner &runner) { return whole.run(text, conditions, runner); });
  return form;
}

std::string LibraryCompiler::findingLines(const Compiler &compiler, StringRef variable, StringRef given) {
  const StringRef name = compiler.description.place.rsplit('/').second;
  return formatted(
      "for {0} in {2}\"$CUDA_HOME\"/lib*/{1} \"$CUDA_HOME\"/*/lib*/{1} ; do [ -f \"${0}\" ] && break; done\n"
      "[ -f \"${0}\" ] || {{ echo \"There is no {1} under CUDA_HOME, $CUDA_HOME\" >&2; exit 2; }\n"
      "case ${0} in /*) ;; *) {0}=$PWD/${0} ;; esac\n"
      "export LD_LIBRARY_PATH=\"${{{0}%/*}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n",
      variable, name, given);
}

std::string LibraryCompiler::scriptWordFor(const Command & /*command*/, const std::string &argument,
                                           ScriptCall & /*script*/) const {
  return quoteShell(argument);
}

ScriptCall LibraryCompiler::scriptCall(const Command &command) const {
  ScriptCall script{
      "# To choose a toolkit: CUDA_HOME=/path/to/cuda sh repro.sh. LIBRARY names one file instead.\n"
      "CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}\n" +
          findingLines(*this, "library", "\"${LIBRARY:-}\" "),
      "\"${CC:-cc}\" -std=gnu11 \"$here/repro_driver.c\" -o driver -ldl || exit\n",
      "./driver \"$library\"",
      {{"repro_driver.c", driverSourceOf(description.name)}}};
  for (const std::string &argument : driverArguments(command))
    script.line += " " + scriptWordFor(command, argument, script);
  script.line.insert(0, command.environment.empty() ? "" : joinShell(command.environment) + " ");
  script.plain =
      replaceAll(script.line, "./driver \"$library\"",
                 formatted("./repro_driver {}.so", description.place.rsplit('/').second.split('.').first));
  return script;
}

} // namespace cushrink
