# shellcheck shell=bash
# Builds with sanitizers. Sourced by sanitize.sh and fuzz.sh.

# shellcheck source=scripts/packages.sh
. scripts/packages.sh

# LLVM's allocator would poison memory that its archives, built without sanitizers, never unpoison.
export ASAN_OPTIONS=allow_user_poisoning=0
# Otherwise each of Clang's children sleeps for a second as it exits.
export TSAN_OPTIONS=atexit_sleep_ms=0

# build_sanitized FOLDER TARGET SANITIZERS [CMAKE-ARGUMENT...]
build_sanitized() {
  if ! debian_install clang-22 libclang-rt-22-dev; then
    echo "A build with sanitizers needs Debian's clang-22 and libclang-rt-22-dev." >&2
    return 2
  fi
  CUSHRINK_BUILD=$1 CUSHRINK_TARGET=$2 scripts/build.sh -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_BUILD_TYPE=Sanitized -DCUSHRINK_SANITIZERS="$3" "${@:4}"
}
