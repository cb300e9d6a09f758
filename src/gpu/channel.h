#pragma once

#include "cushrink/gpu/launch.h"

#include <optional>
#include <sys/socket.h>

/// Messages between a `Replayer` and its child: a length, then CBOR.
namespace cushrink {

constexpr const char *replayFlag = "--replay-launches";

inline bool sendMessage(int socket, const nlohmann::json &message) {
  const std::vector<std::uint8_t> bytes = nlohmann::json::to_cbor(message);
  const std::size_t size = bytes.size();
  return send(socket, &size, sizeof size, MSG_NOSIGNAL) == sizeof size &&
         std::cmp_equal(send(socket, bytes.data(), size, MSG_NOSIGNAL), size);
}

/// Empty if the other end has gone.
inline std::optional<nlohmann::json> receiveMessage(int socket) {
  std::size_t size = 0;
  if (recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size)
    return std::nullopt;
  std::vector<std::uint8_t> bytes(size);
  if (std::cmp_not_equal(recv(socket, bytes.data(), size, MSG_WAITALL), size))
    return std::nullopt;
  return std::make_optional(nlohmann::json::from_cbor(bytes));
}

} // namespace cushrink
