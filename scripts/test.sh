#!/usr/bin/env bash
# Builds cushrink, installs what its tests need, and runs them. Arguments go to ctest.
# A test that lacks a toolkit or a program is skipped and says so; with CI set, it fails.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

CUSHRINK_TARGET=all scripts/build.sh -DCUSHRINK_WERROR="${CI:-OFF}"
if ! debian_install python3 python3-pip python3-setuptools python3-wheel clang-22 make patch dpkg-dev file slurmctld slurmd slurm-client munge; then
  echo "Without root, Slurm cannot be installed; its test will be skipped." >&2
fi
conda_install sccache sccache=0.11 || echo "The test of sccache will be skipped." >&2
{ conda_install triton 'triton=3.6.0=cuda129*' python=3.13 && conda_install earlier-triton triton=3.4.0; } ||
  echo "The tests of Triton will be skipped." >&2
build/cushrink toolkits install all >/dev/null || echo "The tests that need a missing toolkit will be skipped." >&2
PATH=$PATH:$data_folder/build-tools/bin ctest --test-dir build --output-on-failure --parallel 2 "$@"
further=$(grep -c 'skipped.*CUSHRINK_ALL_TESTS' build/Testing/Temporary/LastTest.log || true)
[ "$further" = 0 ] || echo "$further further examples were skipped; CUSHRINK_ALL_TESTS=1 runs them."
