#include "cushrink/reduction/disguise.h"

#include <gmock/gmock.h>

namespace cushrink {
namespace {

using testing::HasSubstr;

/// Accepts any text that has each of the parts.
class NeedsParts : public Oracle {
public:
  explicit NeedsParts(Words parts) : parts_(std::move(parts)) {}
  Answer test(const std::string &text, const Runner & /*runner*/) override {
    return {llvm::all_of(parts_, [&](StringRef part) { return StringRef(text).contains(part); })
                ? Verdict::Same
                : Verdict::Different};
  }

private:
  Words parts_;
};

/// The text, and what it still tells. No word is known to be secret.
std::pair<std::string, Words> disguised(StringRef suffix, const std::string &text, const Words &needed = {}) {
  const Setup setup{.language = languageWithSuffix(suffix), .oracle = std::make_unique<NeedsParts>(needed)};
  const Source source = disguise({text}, setup, {}, /*hurries=*/false, Runner());
  Words left;
  for (const Telling &telling : tellingsIn(source, *setup.language, {}))
    left.push_back(telling.text);
  return {source.text, left};
}

TEST(Disguise, ReplacesAllThatIsNotKnownToBeSafe) {
  const auto [text, left] =
      disguised(".cu", "#define RATE 0.0371f\nint \\U000079d8\\U00005bc6[700], pasted_name = 0xBEEF; // why\n"
                       "char c = 'q'; auto s = R\"(raw)\"; extern \"C\" int main();");
  EXPECT_THAT(text, testing::MatchesRegex("#define n1 .\\.0f\nint n2\\[1024\\], n3 = 1024;\n"
                                          "char c = 'a'; auto s = \"\"; extern \"C\" int main\\(\\);"));
  EXPECT_EQ(left, Words());
}

TEST(Disguise, ListsWhatTheFailureNeeds) {
  EXPECT_EQ(
      disguised(".cu", "int seed = 48271, other = 16807; auto s = \"key\";", {"48271", "seed", "key"}).second,
      (Words{"seed", "48271", "\"key\""}));
}

TEST(Disguise, KeepsAFamilyOfRegistersTogether) {
  EXPECT_EQ(
      disguised(".ptx",
                ".version 8.8\n.reg .b128 %secret<20>; mov.b128 %secret1, %secret0; mov.u32 %r17, %tid.x;")
          .first,
      ".version 8.8\n.reg .b128 %n1x<20>; mov.b128 %n1x1, %n1x0; mov.u32 %r17, %tid.x;");
}

TEST(Disguise, LeavesWhatNvvmIrNeeds) {
  const std::string text =
      disguised(".ll", "target triple = \"nvptx64-nvidia-cuda\"\ndefine void @\"my kernel\"() {\nstart:\n  "
                       "br label %start\n}\n"
                       "!0 = !{void ()* @\"my kernel\", !\"kernel\", i32 1, !\"secret\"}\n")
          .first;
  EXPECT_THAT(text, HasSubstr("\"nvptx64-nvidia-cuda\"\ndefine void @n1() {\nn2:\n  br label %n2"));
  EXPECT_THAT(text, HasSubstr("@n1, !\"kernel\", i32 1, !\"\"}"));
}

} // namespace
} // namespace cushrink
