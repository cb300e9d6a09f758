#pragma once

#include "cushrink/investigation/wrong_code/gpu/driver.h"

/// Saving a texture object with all that it reads, and making it again in another process.
namespace cushrink {
namespace textures {

enum ResourceType : std::uint8_t { Array = 0, Linear = 2, Pitched = 3 };

/// The rows of an array, as CUDA_MEMCPY3D describes their copy.
struct ArrayCopy {
  struct Side {
    std::array<std::size_t, 4> origin = {};
    std::uint64_t memoryType = 0;
    const void *host = nullptr;
    Address device = 0;
    Address array = 0;
    std::array<std::size_t, 3> rest = {};
  };
  Side from;
  Side to;
  std::array<std::size_t, 3> extent;

  /// Between the array and the texture's bytes; an extent of 0 for a format that is not a plain one.
  static ArrayCopy of(const Texture &texture, Address array, bool downloads) {
    constexpr unsigned host = 1, inArray = 3, half = 0x10, single = 0x20, widest = 0x0a;
    const Texture::Shape &shape = texture.shape;
    const std::size_t channelBytes = shape.format == half     ? 2
                                     : shape.format == single ? 4
                                     : shape.format > widest
                                         ? 0
                                         : std::size_t{1} << (shape.format % 8 - (shape.format < 8 ? 1 : 0));
    const Side ofHost{.memoryType = host, .host = texture.bytes.data()};
    const Side ofArray{.memoryType = inArray, .array = array};
    return {downloads ? ofArray : ofHost,
            downloads ? ofHost : ofArray,
            {shape.extent[0] * shape.channels * channelBytes, std::max<std::size_t>(shape.extent[1], 1),
             std::max<std::size_t>(shape.extent[2], 1)}};
  }
};

} // namespace textures

/// Empty if the number is no texture object, or one with mipmaps or a compressed format.
inline std::optional<Texture> saveTexture(std::uint64_t handle, Handle stream) {
  Texture texture{handle};
  const Texture::Resource &resource = texture.resource;
  if (!driverDoes("cuTexObjectGetResourceDesc", &texture.resource, handle) ||
      !driverDoes("cuTexObjectGetTextureDesc", texture.sampling.data(), handle))
    return std::nullopt;
  if (resource.type == textures::Linear || resource.type == textures::Pitched) {
    texture.bytes.resize(resource.type == textures::Linear ? resource.sizes[0]
                                                           : resource.sizes[1] * resource.sizes[2]);
    return download(texture.bytes.data(), resource.memory, texture.bytes.size(), stream)
               ? std::optional(texture)
               : std::nullopt;
  }
  if (resource.type != textures::Array ||
      !driverDoes("cuArray3DGetDescriptor_v2", &texture.shape, resource.memory))
    return std::nullopt;
  const auto [width, height, depth] = textures::ArrayCopy::of(texture, 0, true).extent;
  texture.bytes.resize(width * height * depth);
  const auto copy = textures::ArrayCopy::of(texture, resource.memory, /*downloads=*/true);
  return width != 0 && driverDoes("cuMemcpy3D_v2", &copy) ? std::optional(texture) : std::nullopt;
}

/// A texture object of this process, with memory of its own.
class RemadeTexture {
public:
  explicit RemadeTexture(const Texture &texture) : resource_(texture.resource) {
    const bool isArray = resource_.type == textures::Array;
    if (isArray ? !driverDoes("cuArray3DCreate_v2", &resource_.memory, &texture.shape)
                : !driverDoes("cuMemAlloc_v2", &resource_.memory, texture.bytes.size()))
      resource_.memory = 0;
    const auto copy = textures::ArrayCopy::of(texture, resource_.memory, /*downloads=*/false);
    if (isArray ? driverDoes("cuMemcpy3D_v2", &copy)
                : upload(resource_.memory, texture.bytes.data(), texture.bytes.size(), nullptr))
      driverDoes("cuTexObjectCreate", &handle, &resource_, texture.sampling.data(), Handle());
  }
  RemadeTexture(const RemadeTexture &) = delete;
  RemadeTexture &operator=(const RemadeTexture &) = delete;
  ~RemadeTexture() {
    driverDoes("cuTexObjectDestroy", handle);
    driverDoes(resource_.type == textures::Array ? "cuArrayDestroy" : "cuMemFree_v2", resource_.memory);
  }

  /// 0 if it could not be made.
  std::uint64_t handle = 0;

private:
  Texture::Resource resource_;
};

} // namespace cushrink
