#pragma once

#include "cushrink/reduce/pass_table.h"

#include <mutex>
#include <stop_token>

namespace cushrink {

/// The reviews that Clang has made, by the digest of the text. Safe to use from several threads.
class Reviews {
public:
  std::optional<Review> find(const std::string &text) const;
  void note(const std::string &text, const Review &review);

private:
  mutable std::mutex mutex_;
  std::map<std::string, Review> known_;
};

/// How a text is to be read.
struct Dialect {
  Language language = Language::Cuda;
  std::string standard = "c++17";
  std::shared_ptr<const Prelude> prelude = std::make_shared<Prelude>();
  std::shared_ptr<Reviews> reviews = std::make_shared<Reviews>();

  /// Empty if Clang gives none.
  std::optional<Review> reviewOf(const std::string &text, const std::stop_token &cancel = {}) const;

  ParseInput inputFor(const std::string &text) const { return {prelude->sliceFor(text), text, standard}; }
};

} // namespace cushrink
