#!/usr/bin/env bash
# tests/run, with warnings as errors.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

# A stage that only installs gets the browsers, while this one builds.
if [[ -z ${KINEBENCH_CI_INSTALL_ONLY:-} ]]; then
    configure_main_build
    build build all
fi
need "${main_packages[@]}"
need "${page_packages[@]}"
in_turn install_node_modules
end_installing
tests/run
