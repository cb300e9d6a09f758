#include "cushrink/investigation/wrong_code/gpu/replayer.h"
#include "cushrink/investigation/wrong_code/gpu/textures.h"
#include "cushrink/investigation/wrong_code/gpu/undo_log.h"
#include "cushrink/system/files.h"

#include <llvm/ADT/ScopeExit.h>

#include <cstdio>
#include <set>
#include <unistd.h>

namespace cushrink {
namespace {

/// The driver maps memory in pages of this size, and heeds a wish for an address that is a multiple of more.
constexpr Address pageBytes = 2 << 20, reservedBytes = 32 << 20;

/// Memory at the addresses that it had in the program. It stays for the next launch.
bool mapPage(Address page) {
  struct Properties {
    int pinned = 1;
    int handleTypes = 0;
    std::array<int, 2> device = {1, 0};
    std::array<std::uint64_t, 2> rest = {};
  };
  static std::set<Address> reserved;
  static std::set<Address> mapped;
  if (mapped.contains(page))
    return true;
  const Address start = page / reservedBytes * reservedBytes;
  if (Address given = 0;
      !reserved.contains(start) &&
      (!driverDoes("cuMemAddressReserve", &given, reservedBytes, Address(), start, Address()) ||
       given != start))
    return false;
  reserved.insert(start);
  const Properties properties;
  const std::array readsAndWrites = {1, 0, 3};
  std::uint64_t memory = 0;
  return driverDoes("cuMemCreate", &memory, pageBytes, &properties, Address()) &&
         driverDoes("cuMemMap", page, pageBytes, Address(), memory, Address()) &&
         driverDoes("cuMemSetAccess", page, pageBytes, readsAndWrites.data(), std::size_t{1}) &&
         mapped.insert(page).second;
}

class Replaying {
public:
  Replaying(const ReplayRequest &request, Handle module)
      : request_(request), module_(module), here_(request.launch.regions) {}

  Replayed run() {
    Handle function = nullptr;
    if (!driverDoes("cuModuleGetFunction", &function, module_, request_.kernel.c_str()))
      return {};
    if (!place())
      return {.clashes = true};
    // A handle is a small number, which other parameters may equal, so each texture must get the one that it
    // had.
    std::deque<RemadeTexture> textures;
    for (const Texture &texture : request_.launch.textures) {
      while (textures.empty() || textures.back().handle < texture.handle)
        if (textures.emplace_back(texture).handle == 0)
          return {};
      if (textures.back().handle != texture.handle)
        return {.clashes = true};
    }
    Launch launch = request_.launch;
    relocate(launch.parameters, request_.launch.regions, here_);
    static UndoLog log;
    std::size_t bytes = 0;
    for (const Region &region : here_)
      bytes += region.bytes.size();
    if (!takeParameters(function, launch) || (request_.traces && !log.begin(module_, 2 * bytes, nullptr)))
      return {};
    Replayed replayed{runKernel(function, launch, launch.parameters, nullptr, request_.seconds)};
    if (replayed.fate != Fate::Ends)
      return replayed;
    if (request_.traces && log.settle(UndoLog::Forget))
      for (const UndoLog::Entry &entry : log.entries())
        replayed.touched.push_back(entry.address);
    forEachStretch([&](Address start, llvm::MutableArrayRef<Region> regions) {
      Bytes whole(regions.back().end() - start);
      download(whole.data(), start, whole.size(), nullptr);
      for (Region &region : regions)
        std::memcpy(region.bytes.data(), whole.data() + (region.address - start), region.bytes.size());
    });
    for (const Region &region : here_)
      relocate(replayed.memory.emplace_back(region.bytes), here_, request_.launch.regions);
    return replayed;
  }

private:
  /// Only variables move. Makes each pointer into one of `from` point to the same place of its partner.
  void relocate(Bytes &bytes, const std::vector<Region> &from, const std::vector<Region> &to) const {
    for (std::size_t at = 0; !moved_.empty() && at + sizeof(Address) <= bytes.size(); at += sizeof(Address)) {
      auto word = valueAt<Address>(bytes, at);
      const Region *owner = nullptr;
      for (const std::size_t index : moved_)
        if (from[index].holds(word) && (owner == nullptr || from[index].address > owner->address))
          owner = &from[index];
      if (owner != nullptr) {
        word += to[owner - from.data()].address - owner->address;
        std::memcpy(bytes.data() + at, &word, sizeof word);
      }
    }
  }

  /// Regions that lie in one page are moved together, since there can be a great many.
  void forEachStretch(llvm::function_ref<void(Address, llvm::MutableArrayRef<Region>)> use) {
    for (llvm::MutableArrayRef rest = here_; !rest.empty();) {
      std::size_t count = 1;
      while (count < rest.size() && rest[count].name.empty() && rest[0].name.empty() &&
             rest[count].address >= rest[count - 1].end() &&
             rest[count].address / pageBytes == rest[0].address / pageBytes)
        ++count;
      if (!rest[count - 1].bytes.empty())
        use(rest.front().address, rest.take_front(count));
      rest = rest.drop_front(count);
    }
  }

  bool place() {
    std::set<Address> pages;
    for (const auto [index, region] : llvm::enumerate(here_)) {
      const std::string &symbol = request_.symbols[index];
      if (std::size_t size = 0; !symbol.empty() && driverDoes("cuModuleGetGlobal_v2", &region.address, &size,
                                                              module_, symbol.c_str())) {
        // Nothing points to one that the program did not have, least of all a null pointer.
        if (request_.launch.regions[index].address != 0)
          moved_.push_back(index);
        const bool isAsCompiled = region.bytes.empty();
        region.bytes.resize(size);
        download(region.bytes.data(), region.address, isAsCompiled ? size : 0, nullptr);
        continue;
      }
      // A variable that the module has lost may still be pointed to.
      for (Address page = region.address / pageBytes * pageBytes;
           page < region.end() && !region.bytes.empty(); page += pageBytes)
        pages.insert(page);
    }
    for (const Address page : pages)
      if (!mapPage(page) || !driverDoes("cuMemsetD8Async", page, request_.filling, pageBytes, Handle()))
        return false;
    for (const auto [region, given] : llvm::zip(here_, request_.launch.regions))
      if (!given.bytes.empty())
        relocate(region.bytes, request_.launch.regions, here_);
    forEachStretch([&](Address start, llvm::MutableArrayRef<Region> regions) {
      Bytes whole(regions.back().end() - start, request_.filling);
      for (const Region &region : regions)
        std::memcpy(whole.data() + (region.address - start), region.bytes.data(), region.bytes.size());
      upload(start, whole.data(), whole.size(), nullptr);
    });
    return true;
  }

  /// The saved ones must fit the kernel, unless the module's own set-up makes them.
  bool takeParameters(Handle function, Launch &launch) const {
    Handle setup = nullptr;
    std::size_t size = 0;
    if (Address address = 0; driverDoes("cuModuleGetFunction", &setup, module_, setupKernel)) {
      if (runKernel(setup, {}, {}, nullptr, request_.seconds) != Fate::Ends ||
          !driverDoes("cuModuleGetGlobal_v2", &address, &size, module_, parametersVariable))
        return false;
      launch.parameters.resize(size);
      download(launch.parameters.data(), address, size, nullptr);
    }
    std::vector<std::size_t> offsets;
    for (std::size_t offset = 0; driverDoes("cuFuncGetParamInfo", function, offsets.size(), &offset, &size);)
      offsets.push_back(offset);
    if (setup != nullptr)
      launch.offsets = offsets;
    return offsets.size() == launch.offsets.size() &&
           (offsets.empty() || launch.offsets.back() + size <= launch.parameters.size());
  }

  const ReplayRequest &request_;
  Handle module_;
  std::vector<Region> here_;
  std::vector<std::size_t> moved_;
};

Replayed replayed(const ReplayRequest &request) {
  Handle module = loadModule(tryReadFile(request.file).value_or(""), request.optimises);
  if (module == nullptr)
    return {};
  Replayed result = Replaying(request, module).run();
  // The set-up kernel may have been what faulted.
  if (result.fate == Fate::DoesNotStart)
    if (const Fate fate = awaitStream(nullptr, 0);
        fate != Fate::Ends && awaitStream(nullptr, 1) != Fate::Ends)
      result.fate = fate;
  if (result.fate <= Fate::DoesNotStart)
    driverDoes("cuModuleUnload", module);
  return result;
}

} // namespace

std::optional<int> serveAsReplayer(int argc, char **argv) {
  if (argc < 2 || StringRef(argv[1]) != replayFlag)
    return std::nullopt;
  Handle context = nullptr;
  if (!driverDoes("cuInit", 0U) || !driverDoes("cuDevicePrimaryCtxRetain", &context, 0) ||
      !driverDoes("cuCtxSetCurrent", context))
    return 1;
  if (argc > 2) {
    const std::string stored = readFile(argv[2]);
    std::string_view bytes = stored;
    const Replayed answer = replayed(decodeMessage<ReplayRequest>(bytes).value_or(ReplayRequest()));
    if (answer.clashes)
      std::puts(clashMessage);
    return answer.fate == Fate::Ends ? 0 : 1;
  }
  while (const auto request = Server::nextRequest<ReplayRequest>())
    if (const Replayed answer = replayed(*request);
        !Server::reply(answer) || answer.fate > Fate::DoesNotStart)
      _exit(1);
  return 0;
}

} // namespace cushrink
