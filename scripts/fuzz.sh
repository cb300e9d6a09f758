#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer: scripts/fuzz.sh [SECONDS-EACH]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/sanitized_build.sh
. scripts/sanitized_build.sh

build_sanitized build-fuzz fuzz_parsers address,undefined,fuzzer-no-link -DCUSHRINK_FUZZERS=ON
for parser in command steps log ptx ir msvc source; do
  mkdir -p "build-fuzz/corpus/$parser"
  CUSHRINK_PARSER=$parser build-fuzz/tests/fuzz_parsers -max_total_time="${1:-60}" -max_len=4096 -timeout=10 \
    -artifact_prefix=build-fuzz/ -verbosity=0 -print_funcs=0 -print_final_stats=1 \
    "build-fuzz/corpus/$parser" cases/logs cases/small cases/other
done
