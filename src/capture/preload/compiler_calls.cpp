// Notes what a program tells NVRTC, libNVVM and nvJitLink, before each call is made.
//
// Each program or link has a journal in the session's `calls/`: messages of a tag and a value. While a call
// that compiles is running, `running/` has a link to its journal, named after the process.

#include "cushrink/capture/observer.h"
#include "cushrink/process/message.h"

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <map>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cushrink::watching {
namespace {

/// Its id, and when it started: field 22 of its `stat`.
std::string nameOfThisProcess() {
  std::array<char, 1024> line{};
  if (FILE *file = std::fopen("/proc/self/stat", "re")) {
    line[std::fread(line.data(), 1, line.size() - 1, file)] = '\0';
    std::fclose(file);
  }
  const char *field = std::strrchr(line.data(), ')');
  for (int number = 2; number < 22 && field != nullptr; ++number)
    field = std::strchr(field + 1, ' ');
  return std::to_string(getpid()) + "-" +
         std::to_string(field != nullptr ? std::strtoull(field, nullptr, 10) : 0);
}

class Journal {
public:
  explicit Journal(Call::Word handle)
      : path_(sessionFolder() + "/calls/" + std::to_string(getpid()) + "-" + std::to_string(handle)) {}

  void begin(const Call &call) const {
    remove();
    Dl_info library = {};
    dladdr(call.real, &library);
    std::array<char, PATH_MAX> path{};
    add("library", library.dli_fname != nullptr ? realpath(library.dli_fname, path.data()) : nullptr);
    // The library's file may have any name.
    add("function", call.name.c_str());
  }

  void add(const char *tag, const char *bytes, std::size_t size) const {
    const std::string message =
        encodeMessage(std::pair(std::string(tag), bytes != nullptr ? std::string(bytes, size) : ""));
    if (FILE *file = std::fopen(path_.c_str(), "ae")) {
      std::fwrite(message.data(), 1, message.size(), file);
      std::fclose(file);
    }
  }
  void add(const char *tag, const char *text) const {
    add(tag, text, text != nullptr ? std::strlen(text) : 0);
  }

  void addEach(const char *tag, int count, const char **list) const {
    for (int at = 0; list != nullptr && at < count; ++at)
      add(tag, list[at]);
  }

  void addOptions(const Call &call) const {
    add("options", "");
    addEach("option", call.at<int>(1), call.at<const char **>(2));
  }

  /// Links the journal into one of the session's folders, and returns that link.
  std::string keepIn(const std::string &folder) const {
    static std::atomic<unsigned> links;
    std::string name =
        sessionFolder() + "/" + folder + "/" + nameOfThisProcess() + "-" + std::to_string(links++);
    [[maybe_unused]] const int failure = link(path_.c_str(), name.c_str());
    return name;
  }

  void remove() const { unlink(path_.c_str()); }

  /// Makes a call that the process may not survive. If it returns an error, cushrink looks at it before the
  /// client can remove any file.
  int risk(const Call &call) const {
    std::array<char, PATH_MAX> folder{};
    add("folder", getcwd(folder.data(), folder.size()));
    add("call", call.name.c_str());
    [[maybe_unused]] const int failure = link(path_.c_str(), (sessionFolder() + "/called").c_str());
    const std::string running = keepIn("running");
    const int status = call.make();
    unlink(running.c_str());
    if (status != 0)
      askCushrink("--examine-call", path_);
    return status;
  }

private:
  std::string path_;
};

Call::Word handleBehind(const Call &call) { return call.arguments[0] != 0 ? *call.at<Call::Word *>(0) : 0; }

/// Calls another function of the call's library.
template <class... Values> int callBeside(const Call &call, const std::string &name, Values... arguments) {
  Dl_info library = {};
  dladdr(call.real, &library);
  void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void *function = handle != nullptr ? dlsym(handle, name.c_str()) : nullptr;
  const int status = function != nullptr ? reinterpret_cast<int (*)(Values...)>(function)(arguments...) : 1;
  if (handle != nullptr)
    dlclose(handle);
  return status;
}

/// What a function such as nvrtcGetPTX gives.
std::string productOf(const Call &call, const std::string &function, Call::Word handle) {
  std::size_t size = 0;
  callBeside(call, function + "Size", handle, &size);
  std::string bytes(size, '\0');
  return size > 0 && callBeside(call, function, handle, bytes.data()) == 0 ? bytes : "";
}

/// A link of LTO IR gives its PTX only if that is all that it is asked for, so a second link does the same
/// beside it.
void mirrorLink(const Call &call) {
  static std::mutex mutex;
  static auto &twins = *new std::map<Call::Word, Call::Word>;
  const std::scoped_lock lock(mutex);
  Call mirrored = call;
  if (call.name.find("Create") != std::string::npos) {
    std::vector<const char *> options(call.at<const char **>(2), call.at<const char **>(2) + call.at<int>(1));
    twins.erase(handleBehind(call));
    if (std::ranges::none_of(options, [](std::string_view option) { return option == "-lto"; }))
      return;
    options.push_back("-ptx");
    mirrored.arguments = {reinterpret_cast<Call::Word>(&twins[handleBehind(call)]), options.size(),
                          reinterpret_cast<Call::Word>(options.data())};
    mirrored.make();
    return;
  }
  const auto twin = twins.find(call.arguments[0]);
  if (twin == twins.end() || twin->second == 0)
    return;
  mirrored.arguments[0] = twin->second;
  if (mirrored.make() != 0 || call.name.find("Complete") == std::string::npos)
    return;
  const std::string cubin = productOf(call, "nvJitLinkGetLinkedCubin", call.arguments[0]);
  keepPtx("nvjitlink", productOf(call, "nvJitLinkGetLinkedPtx", twin->second), image::at(cubin.c_str()));
}

/// After a call that has succeeded.
void keepPtxOf(const Call &call) {
  constexpr int ptxInput = 2;
  if (call.name == "nvrtcCompileProgram") {
    const std::string cubin = productOf(call, "nvrtcGetCUBIN", call.arguments[0]);
    if (cubin.empty())
      return;
    keepPtx("nvrtc", productOf(call, "nvrtcGetPTX", call.arguments[0]), image::at(cubin.c_str()));
    const Journal journal(call.arguments[0]);
    journal.add("cubin", cubin.data(), cubin.size());
    journal.keepIn("made");
  } else if (call.name.find("nvJitLink") != std::string::npos) {
    if (call.name.find("AddData") != std::string::npos && call.at<int>(1) == ptxInput)
      keepPtx("nvjitlink", {call.at<const char *>(2), call.arguments[3]},
              {call.at<const char *>(2), call.arguments[3]});
    mirrorLink(call);
  }
}

void noteLtoIr(const Call &call) {
  std::size_t size = 0;
  callBeside(call, "nvrtcGetLTOIRSize", call.arguments[0], &size);
  const Journal journal(call.arguments[0]);
  journal.add("ltoir", call.at<const char *>(1), size);
  journal.keepIn("made");
}

/// The parameters are those of each library's header.
int note(const Call &call) {
  const auto is = [&](const char *part) { return call.name.find(part) != std::string::npos; };
  const auto text = [&](std::size_t index) { return call.at<const char *>(index); };
  if (is("Destroy")) {
    Journal(handleBehind(call)).remove();
    return call.make();
  }
  if (is("Create")) {
    const int status = call.make();
    const Journal journal(handleBehind(call));
    journal.begin(call);
    if (is("nvJitLink"))
      journal.addOptions(call);
    if (is("nvrtc")) {
      journal.add("source", text(1));
      journal.add("name", text(2));
      journal.addEach("header", call.at<int>(3), call.at<const char **>(4));
      journal.addEach("header-name", call.at<int>(3), call.at<const char **>(5));
    }
    return status;
  }
  const Journal journal(call.arguments[0]);
  if (is("GetLTOIR")) {
    const int status = call.make();
    if (status == 0)
      noteLtoIr(call);
    return status;
  }
  if (is("NameExpression")) {
    journal.add("name-expression", text(1));
    return call.make();
  }
  if (is("AddModule")) {
    journal.add("name", text(3));
    journal.add(is("Lazy") ? "lazy-module" : "module", text(1), call.arguments[2]);
  } else if (is("nvJitLinkAdd")) {
    journal.add("type", std::to_string(call.at<int>(1)).c_str());
    journal.add("name", text(is("AddFile") ? 2 : 4));
    if (is("AddFile"))
      journal.add("input-file", text(2));
    else
      journal.add("input", text(2), call.arguments[3]);
  } else if (!is("nvJitLink")) {
    journal.addOptions(call);
  }
  return journal.risk(call);
}

int noteAndKeep(const Call &call) {
  const int status = note(call);
  if (status == 0 && call.name.find("Destroy") == std::string::npos && keepsPtx())
    keepPtxOf(call);
  return status;
}

/// Python holds its lock while it loads an extension, so code can be run in it here. That leaves the
/// program's own `sitecustomize` and PYTHONPATH alone, and works under `python -I`.
void watchTriton() {
  std::string folder;
  for (const unsigned char byte : sessionFolder())
    folder += std::to_string(byte) + ",";
  const std::string code = "exec('''import os, sys\nfolder = os.fsdecode(bytes([" + folder +
                           "]))\n"
                           "sys.path.insert(0, folder + '/" +
                           pythonPackages +
                           "')\n"
                           "try: from cushrink_triton import watching\n"
                           "finally: del sys.path[0]\n"
                           "watching.start(folder)''', {})";
  if (void *run = dlsym(RTLD_DEFAULT, "PyRun_SimpleString"))
    reinterpret_cast<int (*)(const char *)>(run)(code.c_str());
}

void *observeCompiler(const char *name, void *real) {
  if (std::string_view(name) == tritonStart)
    watchTriton();
  std::string_view plain = name + std::strspn(name, "_");
  plain = plain.substr(0, plain.find('_'));
  for (const std::string_view noted :
       {"nvrtcCreateProgram", "nvrtcAddNameExpression", "nvrtcCompileProgram", "nvrtcGetLTOIR",
        "nvrtcDestroyProgram", "nvvmCreateProgram", "nvvmAddModuleToProgram", "nvvmLazyAddModuleToProgram",
        "nvvmVerifyProgram", "nvvmCompileProgram", "nvvmDestroyProgram", "nvJitLinkCreate",
        "nvJitLinkAddData", "nvJitLinkAddFile", "nvJitLinkComplete", "nvJitLinkDestroy"})
    if (plain == noted)
      return StandIns<noteAndKeep>::of(name, real);
  return real;
}

} // namespace
} // namespace cushrink::watching

CUSHRINK_OBSERVER(cushrink::watching::observeCompiler)
