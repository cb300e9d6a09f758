#include "cushrink/investigation/children.h"
#include "cushrink/process/reaper.h"
#include "cushrink/system/log.h"

#include <gmock/gmock.h>

int main(int argc, char **argv) {
  if (const auto status = cushrink::serveAsChild(argc, argv))
    return *status;
  cushrink::scratchRoot();
  cushrink::log::setLevel(cushrink::log::Level::Quiet);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
