#!/usr/bin/env bash
# Shell and JavaScript: ShellCheck, ESLint, and the types in JSDoc comments.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

install_packages shellcheck:shellcheck
project_files '*.sh' '*/run' | xargs -d '\n' shellcheck --external-sources

if [[ -z $(project_files 'bench/*.js' 'tests/*.mjs') ]]; then
    echo "No JavaScript to check."
    exit 0
fi
install_packages nodejs:node npm:npm
quietly npm ci --ignore-scripts --no-audit --no-fund
npm run --silent lint
