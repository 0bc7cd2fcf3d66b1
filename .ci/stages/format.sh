#!/usr/bin/env bash
# The layout of every C and C++ file.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

need clang-format:clang-format
end_installing
project_files '*.c' '*.h' '*.cc' '*.cpp' '*.hpp' | xargs -d '\n' clang-format --dry-run --Werror
