#!/usr/bin/env bash
# kinebench-peers from the outside: every peer that was built agrees with us in every mode, the
# files are as documented, and bad input is refused. No figure is judged.
set -euo pipefail
program=$1
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

holds() {
    jq --exit-status "[.benchmarks[] | select(.run_type == \"iteration\")] | $1" \
        "$scratch/peers.json" >/dev/null || fail "$1"
}

refuses() {
    local status=0
    "$program" "$@" >"$scratch/out" 2>"$scratch/error" || status=$?
    ((status == 2)) || fail "$* gave status $status"
    [[ ! -s $scratch/out && $(wc -l <"$scratch/error") == 1 ]] || fail "$* needs one line"
}

"$program" --size 301 --repeat 1 --json "$scratch/peers.json" --csv "$scratch/peers.csv" \
    >"$scratch/table"
holds 'all(.name | test("^[a-z.]+/size:301/engine:[a-z]+/threads:[12]$"))'
holds 'all(.items_per_second > 0)'
holds 'map(select(.name | contains("engine:kinebench"))) | length >= 8'
holds 'map(select(.name | startswith("uneven/"))) | length == 6 and all(.ratio > 0)'
holds 'map(select(.name | test("^beams.*kinebench"))) | all(.build_seconds > 0)'
holds 'map(select(.name | startswith("contacts.pile"))) |
       length >= 1 and all(.sinking_metres > 0 and .sinking_metres < 0.25 and .drift_metres < 0.25)'
holds 'map(select(.name | startswith("springs.tether"))) |
       (.[0].items_per_second / .[1].items_per_second / .[0].ratio - 1 | fabs) < 1e-6'
grep -q 'jobs.dispatch/size:301/engine:kinebench/threads:2' "$scratch/peers.csv" || fail "the CSV"
for peer in plain jolt bullet embree openmp onetbb; do
    grep -q " $peer " "$scratch/table" || fail "$peer is neither timed nor named as missing"
done
! grep -q '.\{101\}' "$scratch/table" || fail "the table is wider than 100 columns"

"$program" --filter overlap.pairs --size 1,700 --threads 3 --isa scalar --repeat 1 --json - \
    >"$scratch/peers.json"
holds 'length >= 2 and all(.name | test("^overlap.pairs/.*/threads:3$"))'

refuses --filter springs.rope
refuses --size 0
refuses --isa scalar,best
refuses --json "$scratch/no/such/folder.json"
