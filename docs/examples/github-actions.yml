name: nightly
on:
  schedule:
    - cron: "0 2 * * *"

jobs:
  build:
    runs-on: self-hosted # with nvcc, CMake and cushrink installed
    steps:
      - uses: actions/checkout@v4
      # Last night's output is the baseline, and its bugs are not reduced again.
      - uses: actions/cache/restore@v4
        with:
          path: bugs
          key: cushrink-${{ github.run_id }}
          restore-keys: cushrink-
      - name: Build
        run: |
          cmake -B build
          cushrink launch -o failures -- cmake --build build --parallel "$(nproc)" -- -k
      - name: Reduce
        if: ${{ !cancelled() }}
        run: |
          status=0
          cushrink batch -o bugs --time-budget 1800 --fail-on new failures || status=$?
          cat bugs/summary.md >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: bugs
          key: cushrink-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: compiler-bugs
          path: bugs
