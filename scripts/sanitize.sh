#!/usr/bin/env bash
# Runs all unit tests under ThreadSanitizer, and under AddressSanitizer and UndefinedBehaviorSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/sanitized_build.sh
. scripts/sanitized_build.sh

build_sanitized build-threads unit_tests thread
build-threads/tests/unit_tests --gtest_brief=1

build_sanitized build-sanitized unit_tests address,undefined
build-sanitized/tests/unit_tests --gtest_brief=1
