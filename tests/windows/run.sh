#!/usr/bin/env bash
# Builds the job system's suites, the machine's readers and a user of the DLL for Windows, and runs
# them. Usage: run.sh FOLDER RUNNER...   FOLDER is where `bench/release windows-x86_64` has built.
set -euo pipefail
root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
folder=$(cd -- "$1" && pwd)
runner=("${@:2}")
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cmake --build "$folder" --target kinebench_shared >/dev/null
cd -- "$scratch"

# try NAME ARGUMENT...
try() {
    "$folder/tools/cc" -std=c11 -Wall -Wextra -Wshadow -Werror -o "$1.exe" \
        -I"$root"/{tests/windows,tests,jobs,jobs/include,core/include,bench} "${@:2}"
    printf '%s: ' "$1"
    timeout 120 "${runner[@]}" "$1.exe"
}

jobs=$folder/jobs/libkinebench_jobs.a
for suite in pool loop graph stress; do
    try "$suite" "$root"/tests/jobs/{"test_$suite",pools}.c "$jobs"
done
try hosts "$root/tests/commands/test_hosts.c" "$folder/bench/common/libkinebench_common.a" "$jobs"

cp -- "$folder/core/package/libkinebench.dll" .
try own_runtime "$root/docs/examples/own_runtime.c" "$folder/core/package/libkinebench.dll.a"

# The DLL exports each public function that is not inline, and nothing else.
{
    llvm-readobj --coff-exports libkinebench.dll | awk '$1 == "Name:" { print $2 }'
    sed -nE 's/^static inline .*(kb_\w+)\(.*/\1/p' "$root/core/include/kinebench/math.h"
} | sort | diff - <(sed -nE 's/^FUNCTION\((\w+),.*/\1/p' "$root/tests/promises/functions.c" | sort)
