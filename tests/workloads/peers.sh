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

"$program" --quick --size 301 --repeat 1 --json "$scratch/peers.json" \
    --csv "$scratch/peers.csv" >"$scratch/table"
holds 'all(.name | test("^[a-z.]+/size:301/engine:[a-z]+/threads:[12]$"))'
holds 'all(.items_per_second > 0)'
holds 'map(select(.name | contains("engine:kinebench"))) | length >= 8'
holds 'map(select(.name | startswith("uneven/"))) | length == 6 and all(.ratio > 0)'
holds 'map(select(.name | test("^beams.*kinebench"))) | all(.build_seconds > 0)'
holds 'map(select(.name | startswith("contacts.pile"))) |
       length >= 1 and all(.sinking_metres > 0 and .sinking_metres < 0.25 and .drift_metres < 0.25)'
holds 'map(select(.name | test("^(contacts|world.open)"))) | length >= 6 and
       all(.mean_penetration_metres > 0 and .penetration_metres > .mean_penetration_metres)'
holds 'map(select(.name | startswith("contacts.ragdolls"))) |
       length >= 1 and all(.joint_gap_metres > 0 and .overshoot_degrees > 0)'
grep -q 'joint gap [0-9.]* mm, overshoot [0-9.]* deg' "$scratch/table" || fail "the joints' quality"
holds 'map(select(.name | startswith("springs.tether"))) |
       (.[0].items_per_second / .[1].items_per_second / .[0].ratio - 1 | fabs) < 1e-6'
grep -q 'jobs.dispatch/size:301/engine:kinebench/threads:2' "$scratch/peers.csv" || fail "the CSV"
for peer in plain jolt bullet cgal embree packets openmp onetbb; do
    grep -q " $peer " "$scratch/table" || fail "$peer is neither timed nor named as missing"
done
! grep -q '.\{101\}' "$scratch/table" || fail "the table is wider than 100 columns"

"$program" --quick --filter overlap.pairs --size 1,700 --threads 3 --isa scalar --repeat 1 \
    --json - >"$scratch/peers.json"
holds 'length >= 2 and all(.name | test("^overlap.pairs/.*/threads:3$"))'

# Every engine has its mode and its build on record. We use no wider ISA than a peer's SIMD code.
"$program" --quick --filter 'overlap.query|beams.single' --size 50 --json - >"$scratch/peers.json"
holds 'group_by(.name) | all(length >= 5)'
jq --exit-status '.cases | all(.built_with and (.mode or .engine == "kinebench")) and
                  (group_by(.workload) | all(map(.isa // empty) | unique | length == 1))' \
    "$scratch/peers.json" >/dev/null || fail "the ISAs, modes and builds"

printf 'v 0 0 0\nv 4 0 0\nv 0 4 0\nv 0 0 4\nf 1 2 3\nf 1 4 2\nf 1 3 4\n' >"$scratch/corner.obj"
{ cat "$scratch/corner.obj" && echo 'f 2 4 3'; } >"$scratch/closed.obj"
meshes=(--mesh "$scratch/corner.obj" --mesh "$scratch/closed.obj")
"$program" --quick "${meshes[@]}" --filter 'mesh|level|sight' --repeat 1 \
    --json "$scratch/peers.json" >"$scratch/table"
holds 'length >= 6 and all(.name | test("^beams.*/(size:3/.*/mesh:corner|size:4/.*/mesh:closed)$"))'
! grep -q '.\{101\}' "$scratch/table" || fail "the table of meshes is wider than 100 columns"
if ! grep -q 'embree.*not installed' "$scratch/table"; then
    mean=$(awk '/^geometric mean/ { print $3 + 0 }' "$scratch/table")
    holds "map(select(.name | test(\"^beams.level.*engine:embree\")).ratio) |
           (.[0] * .[1] | sqrt) - $mean | fabs < 0.006"
    # A peer is said to win exactly where our ratio to it is below 1.
    holds "map(select((.name | contains(\"engine:embree\")) and .ratio < 1)) |
           length == $(grep -c 'PEER WINS' "$scratch/table" || true)"
fi

printf 'v 0 0 0\nv 0 0 90\nv 90 0 90\nv 90 0 0\nf 1 2 3 4\n' >"$scratch/floor.obj"
"$program" --quick --mesh "$scratch/floor.obj" --filter open --repeat 1 --json - >"$scratch/peers.json"
holds 'length >= 1 and all(.name | test("^world.open/size:2/.*/mesh:floor$"))'

refuses "${meshes[@]}" --size 10
refuses "${meshes[@]}" --filter overlap.pairs
refuses "${meshes[@]}" --mesh "$scratch/closed.obj"
refuses "${meshes[@]}" --mesh "$scratch/absent.obj"
refuses --filter springs.rope
refuses --size 0
refuses --isa scalar,best
refuses --json "$scratch/no/such/folder.json"
