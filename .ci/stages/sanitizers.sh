#!/usr/bin/env bash
# The tests under Clang with AddressSanitizer and UBSan, and Clang's checksums against GCC's.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

configure_with_sanitizers build-address address,undefined
build build-address all
run_sanitized_tests build-address
