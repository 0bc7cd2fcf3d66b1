#!/usr/bin/env bash
# The tests under Clang with AddressSanitizer and UBSan, a little fuzzing, and Clang's checksums against GCC's.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

configure_with_sanitizers build-address address,undefined,fuzzer-no-link
build build-address all
run_sanitized_tests build-address

for reader in scene obj level result; do
    quietly tests/fuzz/run $reader -seed=1 -runs=1500
done

configure_main_build
build build kinebench
for folder in build build-address; do
    sanitized "$folder/kinebench" verify --size 667 --threads 2 --json "$folder/verify.json"
    jq --exit-status --raw-output '.cases[] | "\(.name) \(.checksum)"' "$folder/verify.json" \
        >"$folder/checksums.txt"
done
diff --unified=0 --label GCC --label Clang build/checksums.txt build-address/checksums.txt
echo "GCC and Clang agree on $(wc -l <build/checksums.txt) checksums."
