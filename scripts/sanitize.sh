#!/usr/bin/env bash
# Runs the unit tests under AddressSanitizer and UndefinedBehaviorSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/sanitized_build.sh
. scripts/sanitized_build.sh

build_sanitized build-sanitized unit_tests address,undefined
build-sanitized/tests/unit_tests --gtest_brief=1
