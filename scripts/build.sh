#!/usr/bin/env bash
# Installs what is missing and builds build/cushrink. Arguments go to CMake.
#   CUSHRINK_PACKAGES=conda   take the libraries from conda-forge even where Debian's can be had
#   CUSHRINK_BUILD=DIR        build there instead
#   CUSHRINK_TARGET=NAME      build this target instead of the program
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

debian=(g++ cmake ninja-build ccache libclang-22-dev llvm-22-dev lld-22 libcli11-dev libspdlog-dev nlohmann-json3-dev
  libgtest-dev libgmock-dev zlib1g-dev libzstd-dev liblz4-dev libpcre2-dev libuchardet-dev)
conda=(gxx_linux-64=14 gcc_linux-64=14 cmake ninja ccache clangdev=22 llvmdev=22 cli11 spdlog nlohmann_json gtest gmock
  zlib zstd-static lz4-c pcre2 uchardet)
build=${CUSHRINK_BUILD:-build}
options=()

if [ "${CUSHRINK_PACKAGES:-}" != conda ] && debian_install "${debian[@]}"; then
  :
elif conda_install build-tools "${conda[@]}"; then
  tools=$data_folder/build-tools
  export PATH=$tools/bin:$PATH
  options=(-DCMAKE_PREFIX_PATH="$tools" -DCUSHRINK_LLVM_INCLUDE="$tools/include"
    -DCMAKE_C_COMPILER="$tools/bin/$(uname -m)-conda-linux-gnu-gcc"
    -DCMAKE_CXX_COMPILER="$tools/bin/$(uname -m)-conda-linux-gnu-g++")
else
  cat >&2 <<END
cushrink's libraries could not be installed. Either, as root on Debian 12 or later:
    apt-get install ${debian[*]}
or, without root, put micromamba, mamba or conda in PATH. Then run this script again.
END
  exit 2
fi

cmake -S . -B "$build" -G Ninja --log-level=WARNING "${options[@]}" "$@" >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target "${CUSHRINK_TARGET:-cushrink}"
