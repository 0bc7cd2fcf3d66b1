#!/usr/bin/env bash
# The suites that start threads, under ThreadSanitizer.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

configure_with_sanitizers build-thread thread
build build-thread all
run_sanitized_tests build-thread
