#!/usr/bin/env bash
# The layout of every C and C++ file.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

install_packages clang-format:clang-format
project_files '*.c' '*.h' '*.cc' '*.cpp' '*.hpp' | xargs -d '\n' clang-format --dry-run --Werror
