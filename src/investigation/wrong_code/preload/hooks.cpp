#include "cushrink/capture/gpu_image.h"
#include "shadow.h"

namespace cushrink::shadowing {
namespace {

/// Our own calls of the driver come this way too.
thread_local bool isInside = false;

void *observeDriver(const char *name, void *real);

Handle streamOf(const Call &call, Handle given) {
  constexpr std::uintptr_t perThread = 2;
  return given == nullptr && call.name.ends_with("_ptsz")
             ? reinterpret_cast<Handle>(perThread) // NOLINT(performance-no-int-to-ptr)
             : given;
}

int launchKernel(const Call &call) {
  Launch launch;
  const bool extended = call.name.starts_with("cuLaunchKernelEx");
  launch.cooperative = call.name.starts_with("cuLaunchCooperative");
  const auto shapeAt = [&](std::size_t at) {
    return Shape{call.at<unsigned>(at), call.at<unsigned>(at + 1), call.at<unsigned>(at + 2)};
  };
  const LaunchConfiguration given =
      extended
          ? *call.at<const LaunchConfiguration *>(0)
          : LaunchConfiguration{shapeAt(1), shapeAt(4), call.at<unsigned>(7), call.at<Handle>(8), nullptr, 0};
  const Handle stream = streamOf(call, given.stream);
  // A launch that is captured runs later, in its graph.
  if (int capturing = 0; !driverDoes("cuStreamIsCapturing", stream, &capturing) || capturing != 0) {
    const std::scoped_lock lock(theLock());
    noteCapturedKernel(call.at<Handle>(extended ? 1 : 0));
    return call.make();
  }
  launch.grid = given.grid;
  launch.block = given.block;
  launch.sharedBytes = given.sharedBytes;
  for (const LaunchAttribute &attribute : std::span(given.attributes, given.attributeCount)) {
    if (attribute.id == LaunchAttribute::Cluster)
      launch.cluster = {attribute.value[0], attribute.value[1], attribute.value[2]};
    launch.cooperative =
        launch.cooperative || (attribute.id == LaunchAttribute::Cooperative && attribute.value[0] != 0);
  }
  std::unique_lock lock(theLock());
  const std::shared_ptr<Kernel> kernel = kernelOf(call.at<Handle>(extended ? 1 : 0));
  if (!wouldCompare(*kernel)) {
    passOver(*kernel);
    lock.unlock();
    return call.make();
  }
  takeParameters(*kernel, call.at<void **>(extended ? 2 : 9),
                 call.name.starts_with("cuLaunchCooperative") ? nullptr : call.at<void **>(extended ? 3 : 10),
                 launch);
  lock.unlock();
  return shadow(*kernel, launch, stream, [&] { return call.make(); });
}

int giveFunction(const Call &call) {
  constexpr unsigned perThreadStream = 2;
  const int status = call.make();
  void *&function = *call.at<void **>(1);
  if (status == 0 && function != nullptr)
    function = observeDriver(
        (call.at<const char *>(0) + std::string(call.at<unsigned>(3) == perThreadStream ? "_ptsz" : ""))
            .c_str(),
        function);
  return status;
}

int handleInside(const Call &call) {
  constexpr int outOfMemory = 2, ptxInput = 1;
  const std::string_view name = call.name;
  if (name.starts_with("cuLaunch"))
    return launchKernel(call);
  if (name.starts_with("cuGraphLaunch"))
    return launchGraph(call, streamOf(call, call.at<Handle>(1)));
  const int status = call.make();
  const std::scoped_lock lock(theLock());
  if (name.starts_with("cuMem"))
    return status == outOfMemory && releaseLog() ? call.make() : status;
  if (status != 0)
    return status;
  if (name.starts_with("cuGraph"))
    noteGraphCall(call);
  else if (name.starts_with("cuLinkAddData") && call.at<int>(1) == ptxInput)
    watching::keepPtx("driver", {call.at<const char *>(2), call.arguments[3]},
                      {call.at<const char *>(2), call.arguments[3]});
  else if (name.starts_with("cuDevicePrimaryCtxReset") || name.starts_with("cuCtxDestroy"))
    forgetContexts();
  noteModuleCall(call);
  return status;
}

int handle(const Call &call) {
  if (call.name.starts_with("cuGetProcAddress"))
    return giveFunction(call);
  if (isInside)
    return call.make();
  // While another stream is being captured, our calls would otherwise be errors that spoil the capture.
  int mode = 2;
  isInside = true;
  const bool relaxed = driverDoes("cuThreadExchangeStreamCaptureMode", &mode);
  const int status = handleInside(call);
  if (relaxed)
    driverDoes("cuThreadExchangeStreamCaptureMode", &mode);
  isInside = false;
  return status;
}

void *observeDriver(const char *name, void *real) {
  const std::string_view plain = std::string_view(name).substr(0, std::strcspn(name, "_"));
  const bool changesGraph = plain.starts_with("cuGraphExec") && plain.ends_with("NodeSetParams");
  static constexpr auto seen = std::to_array<std::string_view>({"cuGetProcAddress",
                                                                "cuLaunchKernel",
                                                                "cuLaunchKernelEx",
                                                                "cuLaunchCooperativeKernel",
                                                                "cuGraphLaunch",
                                                                "cuMemAlloc",
                                                                "cuMemCreate",
                                                                "cuLinkAddData",
                                                                "cuModuleLoad",
                                                                "cuModuleLoadData",
                                                                "cuModuleLoadDataEx",
                                                                "cuModuleLoadFatBinary",
                                                                "cuModuleUnload",
                                                                "cuLibraryLoadData",
                                                                "cuLibraryLoadFromFile",
                                                                "cuLibraryGetModule",
                                                                "cuLibraryUnload",
                                                                "cuKernelGetFunction",
                                                                "cuGraphInstantiate",
                                                                "cuGraphInstantiateWithFlags",
                                                                "cuGraphInstantiateWithParams",
                                                                "cuGraphExecUpdate",
                                                                "cuGraphNodeSetEnabled",
                                                                "cuDevicePrimaryCtxReset",
                                                                "cuCtxDestroy"});
  return !isInside && (changesGraph || std::ranges::find(seen, plain) != seen.end())
             ? watching::StandIns<handle>::of(name, real)
             : real;
}

} // namespace

std::recursive_mutex &theLock() {
  static auto &lock = *new std::recursive_mutex;
  return lock;
}

const Settings &settings() {
  static const auto &read = *new Settings([] {
    const std::string stored = watching::readWhole(watching::sessionFolder() + "/" + settingsFile);
    std::string_view bytes = stored;
    return decodeMessage<Settings>(bytes).value_or(Settings());
  }());
  return read;
}

} // namespace cushrink::shadowing

CUSHRINK_OBSERVER(cushrink::shadowing::observeDriver)
