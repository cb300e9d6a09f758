#!/usr/bin/env bash
# Runs the unit tests under AddressSanitizer and UndefinedBehaviorSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
CUSHRINK_BUILD=build-sanitized CUSHRINK_TARGET=unit_tests scripts/build.sh \
  -DCMAKE_BUILD_TYPE=Sanitized -DCUSHRINK_SANITIZERS=address,undefined
build-sanitized/tests/unit_tests --gtest_brief=1
