#pragma once

#include "cushrink/reduction/target.h"
#include "cushrink/reduction/telling.h"

namespace cushrink {

/// The text with a plain name, number or string in place of each that is not known to be safe, and without
/// comments, as far as the oracle allows. It needs only tokens, so it works on a text of any size. One that
/// `hurries` gives up after a few tests.
Source disguise(Source source, const Setup &setup, const Secrets &secrets, bool hurries,
                const Runner &runner);

} // namespace cushrink
