#!/usr/bin/env bash
# tests/run, with warnings as errors.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

configure_main_build
tests/run
