#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace cushrink {

/// The one format in which cushrink and its children exchange values: the length of the whole, and then the
/// values as their bytes, each string and list after its length. A type that is more than its bytes lists its
/// members once for both directions, as `template <class S> void fields(S &s, Type &v) { s(v.a, v.b); }`.
/// Preloaded libraries use this too, so it needs nothing of LLVM's.
template <bool Reads> struct MessageStream {
  std::conditional_t<Reads, std::string_view, std::string> bytes;

  template <class... Values> void operator()(Values &...values) { (pass(values), ...); }

  void raw(void *data, std::size_t size) {
    if constexpr (Reads)
      bytes.remove_prefix(bytes.copy(static_cast<char *>(data), size));
    else if (size != 0)
      bytes.append(static_cast<const char *>(data), size);
  }

  template <class Value> void pass(Value &value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::uint64_t size = value.size();
      pass(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>)
        raw(value.data(), size * sizeof value[0]);
      else
        for (auto &element : value)
          pass(element);
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.has_value(); }) {
      bool present = value.has_value();
      pass(present);
      if (present)
        pass(value ? *value : value.emplace());
    } else {
      fields(*this, value);
    }
  }
};

template <class Value> std::string encodeMessage(const Value &value) {
  MessageStream<false> out{std::string(sizeof(std::uint64_t), '\0')};
  out(const_cast<Value &>(value));
  const std::uint64_t size = out.bytes.size() - sizeof size;
  std::memcpy(out.bytes.data(), &size, sizeof size);
  return std::move(out.bytes);
}

/// Takes the first message off `bytes`. Empty unless that is whole.
template <class Value> std::optional<Value> decodeMessage(std::string_view &bytes) {
  std::uint64_t size = 0;
  if (bytes.copy(reinterpret_cast<char *>(&size), sizeof size) < sizeof size ||
      bytes.size() - sizeof size < size)
    return std::nullopt;
  std::optional<Value> value(std::in_place);
  MessageStream<true>{bytes.substr(sizeof size, size)}(*value);
  bytes.remove_prefix(sizeof size + size);
  return value;
}

/// Reads one message with `readAll(buffer, size)`, which says whether it got that much.
template <class Value, class Read> std::optional<Value> readMessage(Read readAll) {
  std::uint64_t size = 0;
  if (!readAll(reinterpret_cast<char *>(&size), sizeof size))
    return std::nullopt;
  std::string bytes(size, '\0');
  if (!readAll(bytes.data(), size))
    return std::nullopt;
  std::optional<Value> value(std::in_place);
  MessageStream<true>{bytes}(*value);
  return value;
}

} // namespace cushrink
