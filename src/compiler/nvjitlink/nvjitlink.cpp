#include "cushrink/compiler/nvjitlink/nvjitlink.h"

#include "cushrink/compiler/nvrtc/nvrtc.h"
#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/language/cuda/link_units.h"
#include "cushrink/process/shell.h"

namespace cushrink {
namespace {

constexpr auto nvjitlinkOptions = std::to_array<KnownOption>({
    {"-arch", "-arch", KnownOption::Value::Joined, Role::Architecture},
    {"-O", "-O", KnownOption::Value::Number},
    {"-time", "-time", KnownOption::Value::None, Role::Output},
    {"-verbose", "-verbose", KnownOption::Value::None, Role::Output},
    {"--call-nvrtc", "--call-nvrtc", KnownOption::Value::Joined},
    {"--call-nvrtc-option", "--call-nvrtc-option", KnownOption::Value::Joined},
    // An input that is not reduced. As an option, it is dropped if the failure does not need it.
    {"--call-input", "--call-input", KnownOption::Value::Joined, Role::Include},
});

/// By nvJitLinkInputType, as the driver reads them.
StringRef suffixOfInput(StringRef type, StringRef bytes) {
  constexpr auto suffixes =
      std::to_array<StringRef>({".any", ".cubin", ".ptx", ".ltoir", ".fatbin", ".o", ".a", ".index"});
  std::size_t number = 0;
  if (!type.getAsInteger(10, number) && number < suffixes.size())
    return suffixes.at(number);
  return bytes.contains(".version") && !bytes.rtrim('\0').contains('\0') ? ".ptx" : ".any";
}

/// The NVRTC that goes with the command's nvJitLink; empty if there is none.
fs::path nvrtcOf(const Command &command) {
  if (command.has("--call-nvrtc"))
    return command.valueOf("--call-nvrtc");
  const std::vector<fs::path> found =
      programsAt(command.program.parent_path(), nvrtcCompiler().description.place);
  return found.empty() ? fs::path() : found.front();
}

/// The NVRTC command for one of the link's sources.
Command compileOf(const Command &link, const std::string &source) {
  Command command{nvrtcOf(link), link.folder, link.environment, {}, {source}, &nvrtcCompiler()};
  for (const Option &option : link.options)
    if (option.name == "--call-nvrtc-option")
      command = command.with({option.value});
  return command;
}

class NvjitlinkTactics : public Tactics {
public:
  std::optional<Form> form(std::size_t index, const Task &task, const Compile &original) const override {
    std::optional<Form> form = Tactics::form(index, task, original);
    if (form->language == languages().front()) {
      std::vector<Source> units;
      for (const std::string &source : task.command.inputs)
        units.push_back(readSource(task.command.folder / source));
      form->source = joinUnits(units);
      if (const auto first =
              selfContained(task.withCommand(compileOf(task.command, task.command.inputs.front()))))
        form->language = first->language;
    }
    return withDirectTests(std::move(*form));
  }

  std::vector<Variation> variations(const Command & /*command*/, const Failure &failure) const override {
    std::vector<Variation> variations = {{{"-lineinfo"}}, {{"-g"}, {}, Variation::Cost::LowersOptimisation}};
    addLevels({}, variations);
    addArchitectures("-arch=sm_", failure.architecture, variations);
    return variations;
  }
};

class Nvjitlink : public LibraryCompiler {
public:
  explicit Nvjitlink(const Tactics &tactics)
      : LibraryCompiler({"nvjitlink", nvjitlinkOptions, R"(libnvjitlink(?:[-.].*)?\.so.*)",
                         "lib*/libnvJitLink.so.[0-9]*"},
                        tactics) {}

  SavedCall callIn(const Journal &journal, const Runner &runner) const override {
    SavedCall call{commandIn(journal, journal.options()).without(Role::Output)};
    Words ptx;
    for (const auto &[type, given, bytes] :
         llvm::zip(journal.all("type"), journal.all("name"), journal.all("input"))) {
      const auto producer =
          llvm::find_if(journal.producers, [&](const Journal &each) { return each.last("ltoir") == bytes; });
      const std::optional<Form> source =
          producer != journal.producers.end() ? sourceOf(*producer, call.command, runner) : std::nullopt;
      const StringRef suffix = source ? ".cu" : suffixOfInput(type, bytes);
      const std::string name = formatted("linked/{}-{}{}", call.files.size() + 1,
                                         fs::path(fileNameOr(given, "input")).stem(), suffix);
      call.files[call.command.folder / name] = source             ? source->source.text
                                               : suffix == ".ptx" ? StringRef(bytes).rtrim('\0').str()
                                                                  : bytes;
      if (source || suffix == ".ptx")
        (source ? call.command.inputs : ptx).push_back(name);
      else
        call.command = call.command.with({"--call-input=" + name});
    }
    // One language is reduced at a time. An empty input stands for none.
    if (!call.command.inputs.empty())
      llvm::for_each(
          ptx, [&](const std::string &name) { call.command = call.command.with({"--call-input=" + name}); });
    else
      call.command.inputs = ptx.empty() ? Words{"linked/empty.ptx"} : ptx;
    call.files.try_emplace(call.command.folder / call.command.inputs.front());
    return call;
  }

  Command withoutSourceOptions(const Command &command) const override {
    return command.without("--call-input");
  }

protected:
  Words driverArguments(const Command &command) const override {
    Words arguments =
        LibraryCompiler::driverArguments(command.without("--call-input").without("--call-nvrtc"));
    for (const Option &option : command.options)
      if (option.name == "--call-input")
        arguments.push_back(option.value);
    if (languageOf(command) == languages().front())
      arguments.push_back("--call-nvrtc=" + nvrtcOf(command).string());
    return arguments;
  }

  std::string scriptWordFor(const Command &command, const std::string &argument,
                            ScriptCall &script) const override {
    if (argument.starts_with("--call-nvrtc=")) {
      script.finding += findingLines(nvrtcCompiler(), "nvrtc");
      return "--call-nvrtc=\"$nvrtc\"";
    }
    if (argument.starts_with("-") || llvm::is_contained(command.inputs, argument))
      return quoteShell(argument);
    script.files.emplace_back(
        formatted("repro_input{}{}", script.files.size(), fs::path(argument).extension()),
        tryReadFile(argument).value_or(""));
    return formatted("\"$here/{}\"", script.files.back().first);
  }

private:
  /// The self-contained source of an NVRTC call that made LTO-IR. The link is given that call's options.
  static std::optional<Form> sourceOf(const Journal &producer, Command &link, const Runner &runner) {
    const SavedCall call = nvrtcCompiler().callIn(producer, runner);
    const ScratchFolder root;
    std::optional<Form> form = selfContained(
        {restoreSnapshot(call.files, call.command, root.path()), {call.command.program}, {}, runner});
    for (const std::string &flag : form ? form->command.flags() : Words())
      if (!llvm::is_contained(link.flags(), "--call-nvrtc-option=" + flag))
        link = link.with({"--call-nvrtc-option=" + flag});
    if (form && nvrtcOf(link) != call.command.program)
      link = link.with({"--call-nvrtc=" + call.command.program.string()});
    return form;
  }
};

} // namespace

const LibraryCompiler &nvjitlinkCompiler() {
  static const NvjitlinkTactics tactics;
  static const Nvjitlink compiler(tactics);
  return compiler;
}

} // namespace cushrink
