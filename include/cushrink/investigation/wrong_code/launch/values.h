#pragma once

#include "cushrink/investigation/wrong_code/launch/device_builds.h"

namespace cushrink {

/// The language of a launch's program, in which an expression that becomes an input keeps the value that it
/// has when the program runs.
SharedLanguage withRunTimeValues(SharedLanguage language, std::shared_ptr<const DeviceBuilds> builds);

} // namespace cushrink
