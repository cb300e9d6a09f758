#pragma once

#include "cushrink/compiler/command/command.h"
#include "cushrink/compiler/run/step.h"
#include "cushrink/process/runner.h"

namespace cushrink {

/// Reads what `nvcc --dryrun` or `nvcc -v` prints. Lines before the first step go to `preamble`.
std::vector<Step> parseSteps(StringRef output, std::string *preamble = nullptr);

/// The step before `consumer` that writes the file `consumer` reads with this suffix; null if there is none.
const Step *producerOf(const std::vector<Step> &steps, const Step &consumer, StringRef suffix);

/// Runs the command in its own folder with every file that it writes sent to `kept`.
Invocation invocationOf(const Command &command, const fs::path &kept, const Limits &limits);

/// The step of this stage, and of this architecture if there is one such; null if there is none.
const Step *stepFor(const std::vector<Step> &steps, Stage stage, StringRef architecture);

/// The step that reads preprocessed text on the way to `stage`: cicc for itself and for ptxas, else cudafe++.
const Step *frontEndFor(const std::vector<Step> &steps, Stage stage, StringRef architecture);

/// The step, able to run although cudafe++ has not.
Step standingAlone(Step step);

/// The steps that the command would run, were its files kept in `kept`. None if it refuses to say.
std::vector<Step> planSteps(const Command &command, const fs::path &kept, const Runner &runner);

/// What the command's preprocessor makes of `code` for the step of this stage; empty if it fails.
std::string preprocess(const Command &command, Stage stage, StringRef code, const Runner &runner);

} // namespace cushrink
