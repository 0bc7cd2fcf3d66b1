#!/usr/bin/env bash
# Every link in the installed docs leads to an installed file.
set -euo pipefail
cmake=$1
build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

DESTDIR=$scratch "$cmake" --install "$build" --component docs >/dev/null
cd "$scratch"
links=$(grep --recursive --include '*.md' --only-matching -E '\]\([^)#:]+[)#]' .)
status=0
while IFS=: read -r page link; do
    target=${link:2:-1}
    if [[ ! -e ${page%/*}/$target ]]; then
        echo "$page: $target is not installed" >&2
        status=1
    fi
done <<<"$links"
exit "$status"
