#!/usr/bin/env bash
# Runs the search's tests under ThreadSanitizer, and all unit tests under AddressSanitizer and UndefinedBehaviorSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/sanitized_build.sh
. scripts/sanitized_build.sh

CUSHRINK_TARGET=thread_tests scripts/build.sh
build/tests/thread_tests --gtest_brief=1

build_sanitized build-sanitized unit_tests address,undefined
build-sanitized/tests/unit_tests --gtest_brief=1
