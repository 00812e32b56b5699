#!/usr/bin/env bash
# Every line of C++ and CMake in docs/embedding.md is a line of the example, which tests/install.sh builds and runs.
set -euo pipefail

trimmed() { sed 's/^ *//; /^$/d' "$@"; }
quoted=$(awk '/^```/ { inside = /^```(cpp|cmake)/; next } inside' docs/embedding.md | trimmed)
[[ -n $quoted ]]
! grep -vxFf <(trimmed examples/embed/{main.cpp,CMakeLists.txt}) <<<"$quoted"
