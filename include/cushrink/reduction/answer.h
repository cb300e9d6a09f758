#pragma once

#include "cushrink/failure/failure.h"
#include "cushrink/search/oracle.h"

namespace cushrink {

/// The answer that a compile of `text` gives, with all that its messages say of the text.
Answer answerOf(const Observation &seen, StringRef text, bool same);

} // namespace cushrink
