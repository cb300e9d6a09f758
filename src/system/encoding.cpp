#include "cushrink/system/encoding.h"

#include "cushrink/system/error.h"

#include <llvm/Support/JSON.h>

#include <fcntl.h>
#include <iconv.h>
#include <uchardet/uchardet.h>
#include <unistd.h>
#include <zlib.h>

namespace cushrink {
namespace {

/// Converts a stream to UTF-8, piece by piece. A byte that is not of the encoding becomes U+FFFD.
class Decoder {
public:
  explicit Decoder(StringRef sample) {
    const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
    uchardet_handle_data(detector.get(), sample.data(), sample.size());
    uchardet_data_end(detector.get());
    const StringRef charset = uchardet_get_charset(detector.get());
    unitBytes_ = charset.starts_with("UTF-16") ? 2 : 1;
    handle_ = iconv_open("UTF-8", charset.empty() ? "WINDOWS-1252" : charset.data());
    if (reinterpret_cast<std::intptr_t>(handle_) == -1)
      throw Error("cannot read text in {}; save it as UTF-8", charset);
  }
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;
  ~Decoder() { iconv_close(handle_); }

  bool isWide() const { return unitBytes_ > 1; }

  /// A character cut by the end waits for the next piece.
  std::string decode(StringRef bytes) {
    waiting_ += bytes;
    std::string text(waiting_.size() * 3, '\0');
    char *in = waiting_.data();
    char *out = text.data();
    std::size_t inLeft = waiting_.size();
    std::size_t outLeft = text.size();
    while (iconv(handle_, &in, &inLeft, &out, &outLeft) == SIZE_MAX && errno == EILSEQ) {
      out = llvm::copy(StringRef("\uFFFD"), out);
      outLeft -= 3;
      in += unitBytes_;
      inLeft -= unitBytes_;
    }
    waiting_.erase(0, waiting_.size() - inLeft);
    text.resize(text.size() - outLeft);
    return text;
  }

private:
  iconv_t handle_;
  std::size_t unitBytes_;
  std::string waiting_;
};

/// UTF-16 without a byte order mark is ASCII between NULs.
std::string tidied(std::string text) {
  std::erase(text, '\0');
  return text.starts_with(utf8ByteOrderMark) ? text.substr(utf8ByteOrderMark.size()) : text;
}

} // namespace

std::string decodeText(StringRef bytes) {
  return tidied(llvm::json::isUTF8(bytes) ? bytes.str() : Decoder(bytes).decode(bytes));
}

void forEachLine(const fs::path &path, llvm::function_ref<void(StringRef)> visit) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose);
  constexpr std::size_t pieceBytes = 1 << 18;
  std::string buffer(pieceBytes, '\0');
  std::string line;
  std::optional<Decoder> decoder;
  // The tools of one build do not agree on an encoding, so a line that is UTF-8 stays as it is.
  const auto endLine = [&] {
    if (!decoder || llvm::json::isUTF8(line))
      visit(line);
    else
      visit(StringRef(decoder->decode(line + '\n')).rtrim('\n'));
    line.clear();
  };
  bool afterReturn = false;
  for (;;) {
    const int size = file ? gzread(file.get(), buffer.data(), buffer.size()) : -1;
    if (int code = Z_ERRNO; size < 0) {
      const char *damage = file ? gzerror(file.get(), &code) : "";
      throw Error("cannot read {}: {}", path,
                  code == Z_ERRNO ? std::generic_category().message(errno) : damage);
    }
    if (size == 0)
      break;
    const StringRef bytes(buffer.data(), size);
    if (!decoder && !llvm::json::isUTF8(bytes))
      decoder.emplace(bytes);
    const std::string text = tidied(decoder && decoder->isWide() ? decoder->decode(bytes) : bytes.str());
    for (StringRef piece = text; !piece.empty();) {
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
