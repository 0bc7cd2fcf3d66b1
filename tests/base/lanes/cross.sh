#!/usr/bin/env bash
# Runs the lane test on NEON, under qemu. Usage: cross.sh COMPILER [FLAG...]
set -euo pipefail
here=$(dirname -- "${BASH_SOURCE[0]}")
root=$here/../../..
program=$(mktemp)
trap 'rm -f -- "$program"' EXIT
"$@" -std=c11 -O2 -ffp-contract=off -Wall -Wextra -Wshadow -Werror -static -DKB_TARGET=neon \
    -I "$root/core" -I "$root/core/include" -I "$root/jobs/include" \
    "$here"/*.c "$root"/core/simd/*.c "$root"/core/base/{math,random}.c -lm -o "$program"
qemu-aarch64 "$program"
