#!/usr/bin/env bash
# Builds cushrink and reduces a real crash: a Thrust program that CUDA 13.0 cannot compile. Options go to cushrink.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/build.sh
build/cushrink toolkits | grep '^13\.0\.' >/dev/null || build/cushrink toolkits install 13.0
build/cushrink reduce -o out --toolkit 13.0 "$@" -- \
  nvcc -std=c++17 -O3 -arch=sm_80 -c cases/programs/thrust-particle-states/input.cu
