#include "cushrink/language/cuda/flatten.h"
#include "cushrink/process/reaper.h"
#include "cushrink/system/files.h"

#include <gmock/gmock.h>

namespace cushrink {
namespace {

/// Of a header that a source in `folder` includes by a plain `-I`.
Origins::Role roleOf(const fs::path &header, const fs::path &folder) {
  const Source source = flatten(
      formatted("# 1 \"a.cu\"\n# 1 \"{}\" 1\nint theirs;\n# 2 \"a.cu\" 2\nint mine;\n", header.string()),
      {.folder = folder});
  return source.origins.at(source.text.find("theirs")).file->role;
}

TEST(Flatten, AnInstalledPackagesHeaderIsNotTheUsers) {
  const ScratchFolder root;
  writeFile(root / "env/conda-meta/history", "");
  for (const char *header : {"venv/site-packages/lib/include/a.h", "usr/dist-packages/lib/a.h",
                             "project/build/_deps/lib-src/a.h", "env/include/lib/a.h"})
    EXPECT_EQ(roleOf(root / header, root / "project"), Origins::Role::Library) << header;
  EXPECT_EQ(roleOf(root / "project/include/a.h", root / "project"), Origins::Role::UsersHeader);
}

TEST(Flatten, APackagesHeaderIsTheUsersWhenThatPackageIsBuilt) {
  const ScratchFolder root;
  EXPECT_EQ(roleOf(root / "build/_deps/lib-src/a.h", root / "build/_deps/lib-build"),
            Origins::Role::UsersHeader);
}

} // namespace
} // namespace cushrink
