# For a runner with nvcc, CMake and cushrink installed.
nightly:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  # Last night's output is the baseline, and its bugs are not reduced again.
  cache:
    key: cushrink
    paths: [bugs]
    when: always
  script:
    - cmake -B build
    - cushrink launch -o failures -- cmake --build build --parallel "$(nproc)" -- -k || built=$?
    - cushrink batch -o bugs --time-budget 1800 --fail-on new failures
    - exit "${built:-0}"
  artifacts:
    when: always
    paths: [bugs]
    reports:
      junit: bugs/junit.xml
