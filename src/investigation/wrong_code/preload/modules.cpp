// Which code each kernel comes from, and the builds that stand beside it.

#include "cushrink/capture/gpu_image.h"
#include "shadow.h"

#include <fcntl.h>
#include <map>
#include <sys/mman.h>
#include <sys/stat.h>

namespace cushrink::shadowing {
namespace {

using watching::sessionFolder;

struct Image {
  /// In `copy`, unless a loaded file holds it.
  std::string_view bytes;
  std::string copy;
  std::string holder;
  std::string saved;
  /// The library that it was loaded as, if it was.
  Handle library = nullptr;
};

// These are never freed, since a program may launch kernels while it exits.
/// By a module, a library or a function.
auto &images = *new std::map<Handle, std::shared_ptr<Image>>;
/// By the context and the function.
auto &kernels = *new std::map<std::pair<Handle, Handle>, std::shared_ptr<Kernel>>;

std::string newNameIn(const char *folder) {
  static unsigned count;
  return sessionFolder() + "/" + folder + "/" + std::to_string(getpid()) + "-" + std::to_string(count++);
}

void noteLoad(const Call &call) {
  const auto loaded = std::make_shared<Image>();
  const bool fromFile =
      call.name.find("Data") == std::string::npos && call.name.find("FatBinary") == std::string::npos;
  loaded->bytes = fromFile ? "" : image::at(call.at<const char *>(1));
  if (Dl_info file = {};
      !fromFile && image::isFatbin(loaded->bytes) && dladdr(loaded->bytes.data(), &file) != 0)
    loaded->holder = file.dli_fname;
  else
    loaded->bytes = loaded->copy =
        fromFile ? watching::readWhole(call.at<const char *>(1)) : std::string(loaded->bytes);
  loaded->library = call.name.starts_with("cuLibrary") ? *call.at<Handle *>(0) : nullptr;
  images[*call.at<Handle *>(0)] = loaded;
}

/// A library such as PyTorch has hundreds of large fatbins without PTX, which are not worth a copy.
bool mayHavePtx(const Image &loaded, unsigned device) {
  struct stat holder = {};
  struct stat session = {};
  return loaded.holder.empty() || settings().hasOtherPtx ||
         !image::choiceFor(loaded.bytes, device).ptx.empty() ||
         (stat(loaded.holder.c_str(), &holder) == 0 &&
          stat((sessionFolder() + "/" + settingsFile).c_str(), &session) == 0 &&
          holder.st_mtime >= session.st_mtime);
}

Tally *mapTally(const std::string &path) {
  static Tally unseen;
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  void *mapped = ftruncate(file, sizeof(Tally)) == 0
                     ? mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  return mapped != MAP_FAILED ? static_cast<Tally *>(mapped) : &unseen;
}

/// The driver takes a library's kernel wherever it takes a function.
std::shared_ptr<Image> describe(Handle function, Kernel &kernel) {
  constexpr int registersAttribute = 4, majorAttribute = 75, minorAttribute = 76;
  const bool isKernel = driverDoes("cuKernelGetLibrary", &kernel.owner, function);
  const std::string kind = isKernel ? "cuKernel" : "cuFunc";
  if (!isKernel)
    driverDoes("cuFuncGetModule", &kernel.owner, function);
  const char *name = "";
  driverDoes((kind + "GetName").c_str(), &name, function);
  int device = 0;
  unsigned major = 0;
  unsigned minor = 0;
  driverDoes("cuCtxGetDevice", &device);
  driverDoes("cuDeviceGetAttribute", &major, majorAttribute, device);
  driverDoes("cuDeviceGetAttribute", &minor, minorAttribute, device);
  kernel.request = {.kernel = name, .device = 10 * major + minor};
  driverDoes((kind + "GetAttribute").c_str(), &kernel.request.registers, registersAttribute, function,
             device);
  for (std::size_t offset = 0, size = 0;
       driverDoes((kind + "GetParamInfo").c_str(), function, kernel.offsets.size(), &offset, &size);) {
    kernel.offsets.push_back(offset);
    kernel.sizes.push_back(size);
  }
  const auto found = images.contains(kernel.owner) ? images.find(kernel.owner) : images.find(function);
  if (found == images.end())
    return nullptr;
  kernel.isInLibrary = found->second->library != nullptr;
  kernel.owner = kernel.isInLibrary ? found->second->library : kernel.owner;
  return found->second;
}

bool findVariable(const Kernel &kernel, StandIn::Shared &variable) {
  const auto by = [&](const char *function) {
    return driverDoes(function, &variable.address, &variable.size, kernel.owner, variable.symbol.c_str());
  };
  return kernel.isInLibrary ? by("cuLibraryGetManaged") || by("cuLibraryGetGlobal")
                            : by("cuModuleGetGlobal_v2");
}

void load(const Kernel &kernel, StandIn &build) {
  const bool optimises = kernel.request.build == Purpose::Twin;
  if (!build.reply.cubin.empty())
    build.module = loadModule(build.reply.cubin, optimises);
  if (build.module == nullptr)
    build.module = loadModule(build.reply.ptx, optimises, kernel.request.registers);
  build.reply.cubin = build.reply.ptx = std::string();
  if (build.module == nullptr ||
      !driverDoes("cuModuleGetFunction", &build.function, build.module, "cushrink_kernel")) {
    build.reply.refusal = "neither the driver nor an installed ptxas compiles its PTX";
    return;
  }
  for (const Variable &variable : build.reply.variables) {
    StandIn::Shared shared{variable.symbol};
    Address own = 0;
    if (std::size_t size = 0;
        !findVariable(kernel, shared) ||
        !driverDoes("cuModuleGetGlobal_v2", &own, &size, build.module, variable.own.c_str()))
      continue;
    if (variable.isConstant)
      shared.copy = own;
    else
      driverDoes("cuMemcpyHtoD_v2", own, &shared.address, sizeof shared.address);
    build.variables.push_back(shared);
  }
}

} // namespace

double &secondsCompiling() {
  static double seconds;
  return seconds;
}

void Kernel::giveUp(const std::string &reason) {
  if (!std::exchange(isGivenUp, true))
    watching::writeWhole(folder + "/" + reasonFile, reason);
}

const StandIn *Kernel::build(Purpose which) {
  std::optional<StandIn> &made = builds.at(static_cast<std::size_t>(which));
  if (!made) {
    const double start = secondsNow();
    request.build = which;
    watching::writeWhole(folder + "/request", encodeMessage(request));
    unlink((folder + "/reply").c_str());
    watching::askCushrink(prepareFlag, folder);
    const std::string stored = watching::readWhole(folder + "/reply");
    std::string_view bytes = stored;
    made = {decodeMessage<Reply>(bytes).value_or(Reply{"cushrink failed to build its reference"})};
    if (made->reply.refusal.empty())
      load(*this, *made);
    secondsCompiling() += secondsNow() - start;
  }
  if (made->reply.refusal.empty())
    return &*made;
  giveUp(made->reply.refusal);
  return nullptr;
}

void noteModuleCall(const Call &call) {
  const std::string_view name = call.name;
  if (name.find("Load") != std::string::npos) {
    noteLoad(call);
  } else if (name.starts_with("cuLibraryGetModule") || name.starts_with("cuKernelGetFunction")) {
    auto *library = call.at<Handle>(1);
    if (name.starts_with("cuKernel"))
      driverDoes("cuKernelGetLibrary", &library, call.at<Handle>(1));
    if (images.contains(library))
      images[*call.at<Handle *>(0)] = images[library];
  } else if (name.find("Unload") != std::string::npos) {
    // A handle may be used again.
    const auto *const gone = call.at<Handle>(0);
    std::erase_if(images,
                  [&](const auto &each) { return each.first == gone || each.second->library == gone; });
    std::erase_if(kernels, [&](const auto &each) { return each.second->owner == gone; });
  } else if (name.find("Ctx") != std::string::npos) {
    kernels.clear();
  }
}

void noteCapturedKernel(Handle kernel) {
  Handle library = nullptr;
  if (Handle function = nullptr; driverDoes("cuKernelGetLibrary", &library, kernel) &&
                                 images.contains(library) &&
                                 driverDoes("cuKernelGetFunction", &function, kernel))
    images[function] = images[library];
}

std::shared_ptr<Kernel> kernelOf(Handle function) {
  Handle context = nullptr;
  driverDoes("cuCtxGetCurrent", &context);
  std::shared_ptr<Kernel> &kernel = kernels[{context, function}];
  if (kernel)
    return kernel;
  kernel = std::make_shared<Kernel>();
  mkdir((kernel->folder = newNameIn(kernelsFolder)).c_str(), S_IRWXU);
  kernel->tally = mapTally(kernel->folder + "/tally");
  const std::shared_ptr<Image> loaded = describe(function, *kernel);
  Request &request = kernel->request;
  request.holder = loaded ? loaded->holder : "";
  if (loaded && loaded->saved.empty() && mayHavePtx(*loaded, request.device))
    watching::writeWhole(loaded->saved = newNameIn(imagesFolder), loaded->bytes);
  request.image = loaded ? loaded->saved : "";
  watching::writeWhole(kernel->folder + "/request", encodeMessage(request));
  if (request.kernel.empty())
    kernel->giveUp("the driver does not name it; one for CUDA 12.4 or later does");
  else if (request.image.empty())
    kernel->giveUp(noPtx);
  return kernel;
}

void takeParameters(const Kernel &kernel, void **pointers, void **extra, Launch &launch) {
  constexpr std::uintptr_t bufferKey = 1;
  launch.kernel = kernel.request.kernel;
  launch.offsets = kernel.offsets;
  launch.parameters.resize(kernel.offsets.empty() ? 0 : kernel.offsets.back() + kernel.sizes.back());
  for (std::size_t at = 0; pointers != nullptr && at < kernel.offsets.size(); ++at)
    std::memcpy(launch.parameters.data() + kernel.offsets[at], pointers[at], kernel.sizes[at]);
  for (; pointers == nullptr && extra != nullptr && *extra != nullptr; extra += 2)
    if (reinterpret_cast<std::uintptr_t>(*extra) == bufferKey)
      std::memcpy(launch.parameters.data(), extra[1], launch.parameters.size());
}

} // namespace cushrink::shadowing
