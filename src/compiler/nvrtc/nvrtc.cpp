#include "cushrink/compiler/nvrtc/nvrtc.h"

#include "cushrink/compiler/nvrtc/built_ins.h"
#include "cushrink/compiler/sources/header_search.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/flatten.h"
#include "cushrink/language/cuda/line_markers.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

using enum KnownOption::Value;
using enum Role;

constexpr auto nvrtcOptions = std::to_array<KnownOption>({
    {"-I", "--include-path", Glued, Include},
    {"-include", "--pre-include", Joined, Include},
    {"--call-headers", "--call-headers", Joined, Include},
    {"--call-name", "--call-name", Joined},
    {"-D", "--define-macro", Glued, Macro},
    {"-U", "--undefine-macro", Glued, Macro},
    {"-arch", "--gpu-architecture", Joined, Architecture},
    {"-w", "--disable-warnings", None, Warning},
    {"-diag-error", "--diag-error", Joined, Warning},
    {"-diag-suppress", "--diag-suppress", Joined, Warning},
    {"-std", "--std", Joined},
    {"-G", "--device-debug", None},
    {"-lineinfo", "--generate-line-info", None},
    {"-use_fast_math", "--use_fast_math", None},
    {"-rdc", "--relocatable-device-code", Joined},
    {"-fmad", "--fmad", Joined},
    {"-pch", "--pch", None, Output},
    {"-pch-dir", "--pch-dir", Joined, Output},
    {"-create-pch", "--create-pch", Joined, Output},
    {"-use-pch", "--use-pch", Joined, Output},
    {"-time", "--time", Joined, Output},
    {"-fdevice-time-trace", "--fdevice-time-trace", Joined, Output},
});

/// Where the headers that were in memory are put, below the client's folder.
constexpr StringRef headersFolder = "in-memory";

/// A name that is no plain relative path is kept in one file's name.
std::string fileOfHeader(StringRef name) {
  const bool plain =
      fs::path(name.str()).lexically_normal() == name.str() && !startsWithAny(name, {"/", ".."});
  return replaceAll(replaceAll(name, "%", "%25"), plain ? "" : "/", "%2F");
}

/// By the name that the client gave each.
std::map<std::string, fs::path> headersInMemory(const Command &command) {
  std::map<std::string, fs::path> headers;
  const fs::path folder = command.folder / command.valueOf("--call-headers");
  if (command.has("--call-headers") && isFolder(folder))
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder))
      if (const fs::path &file = entry.path(); isFile(file))
        headers[replaceAll(replaceAll(file.lexically_relative(folder).string(), "%2F", "/"), "%25", "%")] =
            file;
  return headers;
}

/// NVRTC's own header, and then the source.
std::pair<std::string, std::string> preprocessed(const Command &command, const Runner &runner) {
  const ScratchFolder folder;
  // Undocumented: the front end prints the text, and the call then returns an error.
  Invocation invocation =
      nvrtcCompiler().invocationOf(command.without("--call-name").with({"-Xcudafe=-E"}), {});
  invocation.words.front() = fs::read_symlink(invocation.words.front());
  invocation.words.insert(invocation.words.begin(),
                          {"/bin/sh", "-c", "exec \"$@\" >\"$0\"", folder / "text"});
  runner.run(invocation);
  const std::string text = tryReadFile(folder / "text").value_or("");

  const std::size_t builtIn = text.rfind("\"__nv_nvrtc_builtin_header.h\"");
  const std::size_t source = builtIn == std::string::npos ? builtIn : text.find("\n#line ", builtIn);
  return source == std::string::npos ? std::pair<std::string, std::string>()
                                     : std::pair(text.substr(0, source), text.substr(source + 1));
}

class Nvrtc : public LibraryCompiler {
public:
  // A wheel gives its copy a digest, as in libnvrtc-672ee683.so.11.2.
  explicit Nvrtc(const Tactics &tactics)
      : LibraryCompiler(
            {"nvrtc", nvrtcOptions, R"(libnvrtc(?!-builtins)(?:[-.].*)?\.so.*)", "lib*/libnvrtc.so.[0-9]*"},
            tactics) {}

  SavedCall callIn(const Journal &journal, const Runner &runner) const override {
    Words options = journal.options();
    for (const std::string &name : journal.all("name-expression"))
      options.push_back("--call-name=" + name);
    SavedCall call{commandIn(journal, options).without(Role::Output)};
    Command &command = call.command;
    const std::string name = fileNameOr(journal.last("name"), "program.cu");
    call.files[command.folder / name] = journal.last("source");
    for (const auto &[header, text] : llvm::zip(journal.all("header-name"), journal.all("header")))
      call.files[command.folder / headersFolder.str() / fileOfHeader(header)] = text;
    // The headers on disk are found from the client's own folder, with a copy of what it held in memory.
    const ScratchFolder copy;
    for (const auto &[path, text] : call.files)
      writeFile(copy.path().string() + path, text);
    Command search =
        command.with({formatted("--call-headers={}{}", copy.path(), command.folder / headersFolder.str()),
                      "--include-path=" + (command.folder / name).parent_path().string()});
    search.inputs = {copy.path().string() + (command.folder / name).string()};
    for (auto &[path, text] : takeSnapshot({search, {command.program}, {}, runner}))
      if (!isWithin(path, copy.path()))
        call.files.try_emplace(path, std::move(text));
    command.inputs = {name};
    if (!journal.all("header").empty())
      command = command.with({"--call-headers=" + headersFolder.str()});
    return call;
  }

  bool isSource(const Command & /*command*/, const fs::path & /*input*/) const override { return true; }
  SharedLanguage languageOf(const Command & /*command*/) const override { return languages().front(); }

  Command withoutSourceOptions(const Command &command) const override {
    return command.without("-include").without("--call-name");
  }

  std::string preprocess(const Command &command, StringRef code, const Runner &runner) const override {
    const ScratchFolder folder;
    const auto [builtIn, source] = preprocessed(placeIn(folder, command, code.str()), runner);
    return withBuiltIns(builtIn, source) + "\n" + source;
  }

  Words headersOf(const Command &command, const Runner &runner) const override {
    Words headers = filesIn(preprocessed(command, runner).second);
    for (const auto &[name, file] : headersInMemory(command))
      headers.push_back(file);
    return headers;
  }

protected:
  Words driverArguments(const Command &command) const override {
    Words arguments;
    for (const auto &[name, file] : headersInMemory(command))
      llvm::append_range(arguments, Words{"--call-header=" + name, file});
    llvm::append_range(arguments, LibraryCompiler::driverArguments(command.without("--call-headers")));
    return arguments;
  }
};

class NvrtcTactics : public Tactics {
public:
  /// With the name expressions as code; with them as they were; not preprocessed.
  std::size_t forms() const override { return 3; }

  std::optional<Form> form(std::size_t index, const Task &task, const Compile & /*original*/) const override {
    if (index < 2) {
      std::optional<Form> form =
          index == 0 || task.command.has("--call-name") ? selfContained(task, index == 0) : std::nullopt;
      return form ? std::optional(withDirectTests(std::move(*form))) : std::nullopt;
    }
    Form form{withUsersHeaders(task.command.inputs.front(), task),
              reproCommandOf(task.command).without("--call-headers")};
    form.language = languageFor(form.source.text, form.command, task.runner);
    return form;
  }

  std::optional<Replay> shortcut(const Command &command, const Failure & /*failure*/,
                                 const SharedLanguage & /*language*/,
                                 const Runner & /*runner*/) const override {
    return withDirectTests({.command = command}).test;
  }

  std::vector<std::pair<Command, Failure>> controls(const Command &command,
                                                    const Failure &failure) const override {
    return {{command.has("-G") ? command.without("-G") : command.with({"-G"}), failure}};
  }

  Words findingsOn(const Task &task, const Compile &original, const Replay &repro,
                   const std::string &text) const override {
    const std::vector<Toolkit> all = findToolkits(defaultCompiler(), {task.toolkit.release()});
    if (all.empty())
      return {formatted("nvcc was not tried on the repro; `cushrink toolkits install {}` gets it.",
                        task.toolkit.release())};
    const std::string architecture = repro.command().valueOf("-arch");
    const Command nvcc = all.back().adopt(
        nvccCommandLike(repro.command()).with({architecture.starts_with("sm_") ? "-cubin" : "-ptx"}));
    Conditions conditions = task.conditions;
    // A hang of the repro shows long before the user's limit.
    constexpr double secondsOfAHang = 10;
    conditions.limits.seconds = std::min(conditions.limits.seconds, secondsOfAHang);
    const Observation seen = Replay(nvcc).run(text, conditions, task.runner);
    const bool alike = seen.failure && seen.failure->kind == original.observation.failure->kind;
    return {formatted("nvcc {} {} (`{}`).", all.back().version,
                      seen.failure && seen.failure->kind == Kind::Hang
                          ? formatted("has not compiled the repro after {:F0} s", conditions.limits.seconds)
                      : seen.failure ? formatted("fails on the repro {}: {}",
                                                 alike ? "too" : "in another way", seen.failure->phrase())
                      : seen.result == Result::Compiles ? "compiles the repro"
                                                        : "rejects the repro with an ordinary error",
                      nvcc.compiler->scriptCall(nvcc).plain)};
  }

  std::vector<Variation> variations(const Command &command, const Failure &failure) const override {
    std::vector<Variation> variations;
    for (const char *flag : {"-lineinfo", "-std=c++17", "-std=c++20", "-rdc=true", "--use_fast_math"})
      variations.push_back({{flag}});
    const bool assembles = command.valueOf("-arch").starts_with("sm_");
    for (const char *flag : {"-Xptxas=-O1", "-Xptxas=-O0", "-Ofc=min", "-Ofc=max", "-G"})
      if (assembles || !StringRef(flag).starts_with("-Xptxas"))
        variations.push_back({{flag}, {}, Variation::Cost::LowersOptimisation});
    addArchitectures(assembles ? "-arch=sm_" : "-arch=compute_", failure.architecture, variations);
    return variations;
  }
};

} // namespace

std::optional<Form> selfContained(const Task &task, bool withNames) {
  const auto [builtIn, source] = preprocessed(task.command, task.runner);
  if (builtIn.empty())
    return std::nullopt;
  static const Regex ownPragma(R"((?m)^#pragma (?:nv_hdrstop|nv_mangled_name).*$)");
  Form form{flatten(ownPragma.replaceAll(source, ""), {task.command.folder, task.toolkit.libraries()}),
            reproCommandOf(task.command).without(Role::Include).without(Role::Macro),
            cudaAfter(withBuiltIns(builtIn, source), task.command.valueOf("-std"), task.runner)};
  const std::map<std::string, fs::path> headers = headersInMemory(task.command);
  form.source.origins.rename([&](const std::string &name) {
    for (const auto &[given, file] : headers)
      if (resolved(task.command.folder / given) == name)
        return resolved(file).string();
    return name;
  });
  for (const auto [number, option] : llvm::enumerate(task.command.options))
    if (withNames && option.name == "--call-name")
      form.source = form.source.after(
          {insert(form.source.text.size(), formatted("__device__ auto name{}_ = &{};\n", number,
                                                     StringRef(option.value).ltrim("& ")))});
  form.command = withNames ? form.command.without("--call-name") : form.command;
  return form;
}

Command nvccCommandLike(const Command &command) {
  Words flags = {"--expt-relaxed-constexpr"};
  for (const Option &option : command.options)
    if (isOneOf(option.name, {"-arch", "-std", "-G", "-lineinfo", "-use_fast_math", "-rdc", "-D"}))
      llvm::append_range(flags, option.words);
  return Command{.inputs = {"repro.cu"}}.with(flags);
}

const LibraryCompiler &nvrtcCompiler() {
  static const NvrtcTactics tactics;
  static const Nvrtc compiler(tactics);
  return compiler;
}

} // namespace cushrink
