#!/usr/bin/env bash
# Shell and JavaScript: ShellCheck, ESLint, and the types in JSDoc comments.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

need shellcheck:shellcheck nodejs:node npm:npm
in_turn install_node_modules
end_installing

project_files '*.sh' '*/run' bench/count-instructions bench/make-meshes bench/release | xargs -d '\n' shellcheck --external-sources
npm run --silent lint
