#pragma once

#include "cushrink/language/cuda/analysis.h"
#include "cushrink/syntax/dependencies.h"
#include "cushrink/syntax/origins.h"

/// Passes that let go of the declarations which keep code alive, leaving it to the slicer to say what dies.
namespace cushrink::passes {

/// Everything that the declaration on the failing line does not lead to.
Candidates sliceFromSuspect(const Slicer &slicer, const Source &source, const Clues &clues);
/// Everything that the user's own source file does not lead to; then, all that neither it nor their headers
/// do.
Candidates sliceFromSource(const Slicer &slicer, const Source &source, const Clues &clues);
/// Every declaration that is not compiled unless used, and is not used, in one candidate.
Candidates sliceUnused(const Slicer &slicer, const Source &source, const Clues &clues);
Candidates sliceShallowly(const Slicer &slicer, const Source &source, const Clues &clues);
/// Each root by itself.
Candidates releaseRoots(const Slicer &slicer, const Source &source, const Clues &clues);

} // namespace cushrink::passes
