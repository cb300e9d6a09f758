#include "cushrink/investigation/wrong_code/launch/program.h"

#include <gmock/gmock.h>

namespace cushrink {
namespace {

using testing::HasSubstr;

template <class Value> Bytes bytesOf(const std::vector<Value> &values) {
  Bytes bytes(std::vector<std::uint8_t>(values.size() * sizeof(Value)));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return bytes;
}

TEST(Difference, NoiseAndRoundingDoNotCount) {
  const Memory actual = {bytesOf<float>({1.0000001F, 5, 7})};
  const std::vector<Memory> expected = {{bytesOf<float>({1, 2, 3})}, {bytesOf<float>({1, 4, 3})}};
  const Differences rounded = compareMemory(actual, expected, /*rounds=*/true);
  EXPECT_TRUE(rounded.hasRounding);
  EXPECT_EQ(rounded.first.value_or(Difference()).offset, 8U);
  EXPECT_EQ(compareMemory(actual, expected, /*rounds=*/false).first.value_or(Difference{.offset = 1}).offset,
            0U);
}

TEST(Difference, SmallIntegersAreNoRounding) {
  EXPECT_EQ(compareMemory({bytesOf<int>({-3})}, {{bytesOf<int>({-40})}}, true).first,
            (Difference{0, 0, -40, -3}));
}

TEST(LaunchProgram, IsWrittenAndReadBack) {
  constexpr std::uint64_t address = 0x7f0000000000;
  const Launch launch{
      "_Z1kPii", 0,
      {2, 1, 1}, {4, 2, 1},
      0,         bytesOf<std::uint64_t>({address + 4, 7}),
      {0, 8},    {{"", address, bytesOf<int>({0, 5, 0})}, {"table", address + 256, bytesOf<int>({9})}}};
  const Source source{"__constant__ int table; __global__ void k(int *, int); int main() { return 1; }"};
  const std::string text = programFor(source, launch).value_or(Source()).text;
  EXPECT_THAT(text, HasSubstr("__managed__ int table;"));
  EXPECT_THAT(text, HasSubstr("cushrink_memory0[1] = 5;\n((int *)&table)[0] = 9;\nk<<<2, dim3(4, 2, "
                              "1)>>>((int*)((char *)cushrink_memory0 + 4), 7);"));
  const Replayable back = replayableOf(text).value_or(Replayable());
  EXPECT_EQ(back.launch.kernel, "k");
  EXPECT_EQ(back.launch.block, launch.block);
  EXPECT_THAT(narrowed({text}, launch, {{3, 1, 0}}).text, HasSubstr("k<<<1, 1>>>"));
  EXPECT_THAT(withCheck(text, "table", "u32", bytesOf<int>({-40}), 0), HasSubstr("return table != -40;"));
}

} // namespace
} // namespace cushrink
