#!/usr/bin/env bash
# The tests under Clang with AddressSanitizer and UBSan, a little fuzzing, and Clang's checksums against GCC's.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

need "${sanitizer_packages[@]}"
end_installing
configure_with_sanitizers build-address address,undefined,fuzzer-no-link
build build-address all
# The soak, the hunts for leaking beams, the bot's whole games and the long checks of energy take too
# long here. The tests stage runs them.
run_sanitized_tests build-address -E 'abuse.soak|_rooms|demolition.levels|springs.rotation|contacts.energy'

list_checksums() {
    sanitized "$1/kinebench" verify --size 333 --threads 2 --json "$1/verify.json"
    jq --exit-status --raw-output '.cases[] | "\(.name) \(.checksum)"' "$1/verify.json" \
        >"$1/checksums.txt"
}

list_checksums build-address &
clang=$!
for reader in scene obj level result capture; do
    quietly tests/fuzz/run $reader -seed=1 -runs=1500
done
wait "$clang"

configure_main_build
build build kinebench
list_checksums build
diff --unified=0 --label GCC --label Clang build/checksums.txt build-address/checksums.txt
echo "GCC and Clang agree on $(wc -l <build/checksums.txt) checksums."
