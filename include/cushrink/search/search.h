#pragma once

#include "cushrink/search/repairer.h"

namespace cushrink {

/// An offer, and what has been found in it.
struct Prospect {
  Offer offer;
  Finding finding;
};

/// Goes through offers for one text until one has candidates that can be applied, and finds all of those.
/// `next` gives each offer when there is a core for it, and null at the end; any after the first with a
/// finding are to be ignored. The tests run in parallel, with the result of running them one after another.
/// Calls `tested` after each test. No two calls of `next` and `tested` overlap.
void search(const std::function<Prospect *()> &next, Repairer &repairer, const Runner &runner,
            const std::function<void()> &tested);

/// Likewise for one offer.
Finding search(Offer offer, Repairer &repairer, const Runner &runner);

} // namespace cushrink
