#!/usr/bin/env bash
# The suites that start threads, and every workload, under ThreadSanitizer.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

end_installing

# These are long, and use threads exactly as beams.fields, contacts.stepping and the workloads below do.
left_out='_rooms|beams.culling|contacts.strikes|demolition.levels|workloads.table'

# The libraries are static, so only a suite that can start a pool holds this function.
configure_main_build
build build all
threaded=()
targets=(kinebench-mini)
while IFS=$'\t' read -r name program; do
    if nm "$program" 2>/dev/null | grep --word-regexp kb_pool_start >/dev/null; then
        threaded+=("$name")
        targets+=("${program##*/}")
    fi
done < <(ctest --test-dir build --show-only=json-v1 -E "$left_out" |
    jq --raw-output '.tests[] | [.name, .command[0]] | @tsv')

configure_with_sanitizers build-thread thread
build build-thread "${targets[@]}"
run_sanitized_tests build-thread -R "^($(IFS='|' && echo "${threaded[*]}"))\$"

check_workloads() {
    sanitized build-thread/kinebench-mini --threads 3 --size "$@"
}

# Every workload, in two halves of about equal length. At a smaller size some stages are one job.
# The moving contact scenes have many pairs for each body, and long lead-ins.
check_workloads 10000 world &
frames=$!
check_workloads 10000 springs overlap beams contacts.pile jobs play
check_workloads 1500 contacts.tumble contacts.terrain contacts.pyramid contacts.ragdolls
wait "$frames"
