#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer: scripts/fuzz.sh [SECONDS-EACH]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

debian_install clang-22 libclang-rt-22-dev
CUSHRINK_BUILD=build-fuzz CUSHRINK_TARGET=fuzz_parsers scripts/build.sh -DCMAKE_C_COMPILER=clang-22 \
  -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Sanitized -DCUSHRINK_FUZZERS=ON \
  -DCUSHRINK_SANITIZERS=address,undefined,fuzzer-no-link
# LLVM's allocator would poison memory that its archives, built without sanitizers, never unpoison.
export ASAN_OPTIONS=allow_user_poisoning=0
for parser in command steps log ptx source; do
  mkdir -p "build-fuzz/corpus/$parser"
  CUSHRINK_PARSER=$parser build-fuzz/tests/fuzz_parsers -max_total_time="${1:-60}" -max_len=4096 -timeout=10 \
    -artifact_prefix=build-fuzz/ -verbosity=0 -print_funcs=0 -print_final_stats=1 \
    "build-fuzz/corpus/$parser" cases/logs cases/small
done
