#!/usr/bin/env bash
# Checks the order of the folders, and runs clang-format, clang-tidy, shellcheck, ruff and mypy. Needs a configured build folder.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

if ! debian_install clang-22 clang-format-22 clang-tidy-22 shellcheck || ! conda_install lint-tools ruff mypy; then
  echo "Linting needs Debian's clang-22, clang-format-22, clang-tidy-22 and shellcheck, and micromamba, mamba or conda." >&2
  exit 2
fi
files() { git ls-files --cached --others --exclude-standard "$@"; }
python_tools=$data_folder/lint-tools/bin

python3 scripts/layers.py
files '*.cpp' '*.h' ':!cases' | xargs clang-format-22 --dry-run --Werror
files '*.sh' ':!cases' .ci/run packaging/cushrink.bash | xargs shellcheck
"$python_tools/ruff" check -q .
"$python_tools/ruff" format -q --check .
"$python_tools/mypy" --strict --no-error-summary scripts
"$python_tools/mypy" --strict --no-error-summary --ignore-missing-imports src/{language,compiler}/triton/cushrink_*
files '*.cpp' ':!cases' | xargs python3 scripts/tidy.py
echo "The linters found nothing."
