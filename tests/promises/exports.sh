#!/usr/bin/env bash
# Each function that the shared library exports is pinned, and each pinned one is still there.
here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/commands/harness.sh
source "$here/../commands/harness.sh"

nm --dynamic --defined-only "$program" | awk '$3 ~ /^kb_/ { print $3 }' | sort >exported
sed -nE 's/^FUNCTION\((\w+),.*/\1/p' "$here/functions.c" | sort >pinned
sed -nE 's/^static inline .*(kb_\w+)\(.*/\1/p' "$here/../../core/include/kinebench/math.h" >inline
sort exported inline | diff pinned - >out 2>err ||
    fail "functions.c must gain each line with >, and the library each line with <"
