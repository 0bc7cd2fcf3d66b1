#!/usr/bin/env bash
# The suites that start threads, and every workload, under ThreadSanitizer.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

# These are long, and use threads exactly as beams.fields and the workloads below do.
left_out='_rooms|beams.culling|demolition.levels|workloads.table'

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
    sanitized build-thread/kinebench-mini --size 10000 --threads 3 "$@"
}

# Every workload, in two halves of about equal length. At a smaller size some stages are one job.
check_workloads world &
frames=$!
check_workloads springs overlap beams contacts jobs play
wait "$frames"
