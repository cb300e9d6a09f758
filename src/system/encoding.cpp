#include "cushrink/system/encoding.h"

#include "cushrink/system/error.h"

#include <llvm/Support/JSON.h>

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

namespace cushrink {
namespace {

/// Converts a stream to UTF-8, piece by piece.
class Decoder {
public:
  explicit Decoder(const char *encoding) : handle_(iconv_open("UTF-8", encoding)) {}
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;
  ~Decoder() {
    if (opened())
      iconv_close(handle_);
  }

  /// Empty if the bytes are not in this encoding. A character cut by the end waits for the next piece.
  std::optional<std::string> decode(StringRef bytes) {
    waiting_ += bytes;
    std::string text(waiting_.size() * 3, '\0');
    char *in = waiting_.data();
    char *out = text.data();
    std::size_t inLeft = waiting_.size();
    std::size_t outLeft = text.size();
    const bool valid =
        opened() && (iconv(handle_, &in, &inLeft, &out, &outLeft) != SIZE_MAX || errno == EINVAL);
    waiting_.erase(0, valid ? waiting_.size() - inLeft : waiting_.size());
    text.resize(text.size() - outLeft);
    return valid ? std::optional(text) : std::nullopt;
  }
  bool finished() const { return waiting_.empty(); }

private:
  bool opened() const { return reinterpret_cast<std::intptr_t>(handle_) != -1; }
  iconv_t handle_;
  std::string waiting_;
};

const char *utf16Order(StringRef start) {
  return start.starts_with("\xFE\xFF") || start.front() == '\0' ? "UTF-16BE" : "UTF-16LE";
}

std::string decodeNarrow(StringRef bytes) {
  bytes.consume_front(utf8ByteOrderMark);
  if (llvm::json::isUTF8(bytes))
    return bytes.str();
  for (const char *encoding : {"GBK", "ISO-8859-1"}) {
    Decoder decoder(encoding);
    if (const auto text = decoder.decode(bytes); text && decoder.finished())
      return *text;
  }
  return llvm::json::fixUTF8(bytes);
}

} // namespace

bool isUtf16(StringRef start) {
  return startsWithAny(start, {"\xFF\xFE", "\xFE\xFF"}) ||
         (start.size() >= 4 && (start[0] == '\0') != (start[1] == '\0') &&
          (start[0] == '\0') == (start[2] == '\0') && (start[1] == '\0') == (start[3] == '\0'));
}

std::string decodeText(StringRef bytes) {
  return decodeNarrow(isUtf16(bytes) ? StringRef(Decoder(utf16Order(bytes)).decode(bytes).value_or(""))
                                     : bytes);
}

void forEachLine(const fs::path &path, llvm::function_ref<void(StringRef)> visit) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string buffer(1 << 18, '\0');
  std::string line;
  std::optional<Decoder> wide;
  const auto endLine = [&] {
    const bool ascii = llvm::isASCII(line);
    visit(ascii ? StringRef(line) : StringRef(decodeNarrow(line)));
    line.clear();
  };
  bool afterReturn = false;
  for (bool first = true;; first = false) {
    const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : -1;
    if (size < 0)
      throw Error("cannot read {}: {}", path, std::generic_category().message(errno));
    if (size == 0)
      break;
    StringRef piece(buffer.data(), size);
    if (first && isUtf16(piece))
      wide.emplace(utf16Order(piece));
    const std::string decoded = wide ? wide->decode(piece).value_or("") : "";
    for (piece = wide ? StringRef(decoded) : piece; !piece.empty();) {
      if (std::exchange(afterReturn, false) && piece.consume_front("\n"))
        continue;
      const std::size_t feed = piece.find('\n');
      const std::size_t end = std::min(feed, piece.take_front(feed).find('\r'));
      line += piece.take_front(std::min(end, maximumLineBytes - line.size()));
      if (end == StringRef::npos)
        break;
      afterReturn = piece[end] == '\r';
      piece = piece.drop_front(end + 1);
      endLine();
    }
  }
  if (!line.empty())
    endLine();
}

} // namespace cushrink
