#!/usr/bin/env bash
# Shell and JavaScript: ShellCheck, ESLint, and the types in JSDoc comments.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

install_packages shellcheck:shellcheck
project_files '*.sh' '*/run' bench/count-instructions bench/make-meshes bench/release | xargs -d '\n' shellcheck --external-sources

install_packages nodejs:node npm:npm
install_node_modules
npm run --silent lint
