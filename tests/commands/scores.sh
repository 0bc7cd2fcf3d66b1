#!/usr/bin/env bash
# The scores and the headline on tiny workloads, then variants, pages and traces on real ones.
here=$(realpath "$(dirname -- "${BASH_SOURCE[0]}")")
recipe=$here/../../datasets/reference.jq
# shellcheck source=tests/commands/harness.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/harness.sh"

scored() { trial --repeat 3 --benchmark_min_time=1x --json r.json "$@"; }

exits 0 scored --counters
lacks out '.{101}'
has out '^  on 1 thread: [0-9,]+ bodies '
has out '[Hh]ardware counters'
has out '^One thread +[0-9,]+ +[0-9,]+ to [0-9,]+ +[0-9,]+ +[0-9,]+ +[0-9,]+$'
tail -n 1 out >last
has last '^All threads '
# mean FIELD THREADS: the geometric mean of the scored cases' rates
mean() { echo "([.scored_cases[] | select(.name | endswith(\"threads:$2\")).$1] | .[0] * .[1] | sqrt)"; }
holds r.json "$(mean undisturbed_items_per_second 1) / 2e6 / .scores.one_thread.value - 1 | fabs < 1e-9"
holds r.json "$(mean items_per_second all) / 4e6 / .scores.all_threads.typical - 1 | fabs < 1e-9"
holds r.json '.context.suite_version == 2 and .scores.weights == {plain: 0.5, framed: 0.5}'
holds r.json '[.cases[].name] | length == (unique | length) and any(test("size:2000.*:all"))'
holds r.json '.scores.all_threads | .low <= .value and .value <= .high
    and (.families | keys) == ["framed", "plain"]'
holds r.json '.headline[0] | .threads == 1 and .p99 <= 0.0167
    and .bodies == ([.trials[] | select(.fits).bodies] | max)'
holds r.json '.cases[2].frames | .count == 150 and .p99 >= .median and (.samples | length) == 150'
holds r.json 'has("counters_absent") != (.benchmarks[0] | has("cycles_per_item"))'
holds r.json '.benchmarks[0] | has("cycles_per_item") != has("estimated_cycles_per_item")'

exits 5 jq -f "$recipe" r.json

exits 0 scored --score
lacks out '.{101}'
has out '^plain.a +2,000 +[0-9]+ +things/s .* 3 +ok$'
holds r.json '[.cases[].name] == [.scored_cases[].name] and (.headline | length) > 0'
exits 0 trial --score --benchmark_list_tests
[[ $(<out) == "$(jq -r '.cases[].name' r.json)" ]] || fail "the list of scored cases"
exits 0 trial report r.json --html r.html
for other in --quick '--size 10' '--filter a' '--isa scalar' --benchmark_filter=a; do
    # shellcheck disable=SC2086 # an option and its value
    refused 'does not go with --score' trial --score $other
done

# kinebench-mini's file has the same cases and facts, and no member that kinebench's lacks.
exits 0 trial mini
lacks out '.{101}'
has out '^All threads +[0-9]'
has out '^The result is in kinebench-[0-9-]+.json'
mv kinebench-*.json mini.json
for fact in '[.cases[] | [.name, .checksum, .items, .threads]]' '[.benchmarks[].run_name] | unique' \
    '.context | [.suite_version, .cpu, .usable_threads, .best_isa]' '.scores | keys'; do
    [[ $(jq -c "$fact" mini.json) == "$(jq -c "$fact" r.json)" ]] || fail "mini gives another $fact"
done
members='del(.warnings) | [paths | map(strings) | join(".")] | unique'
holds mini.json "($members) - $(jq -c "$members" r.json) == []"
exits 0 trial report mini.json r.json --html r.html
exits 0 trial compare mini.json mini.json
has out 'ne thread'
exits 0 trial mini -
holds out '.scores.one_thread.value > 0'

exits 0 scored --threads 1
holds r.json '(.scores | .one_thread.value > 0 and .all_threads == null
    and [.by_threads[].threads] == [1]) and [.headline[].threads] == [1]'
exits 0 scored --filter framed
holds r.json '.scores == null and .scored_cases == null and .headline[0].bodies > 0'

# A reference is recorded on one CPU.
exits 0 scored --score --pin "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)"
exits 0 jq -f "$recipe" r.json
holds out '.suite_version == 2 and (.rates | length == 4 and all(. > 0))'

for partial in '--filter plain' '--isa scalar' '--size 999' '--seed 2' --benchmark_dry_run --quick; do
    # shellcheck disable=SC2086 # an option and its value
    exits 0 scored $partial
    has out '^No score: '
    holds r.json '.scores == null and .scores_absent != null'
done
holds r.json '.headline == null and (.cases[2].frames | .median > 0 and .p99 == null)'
exits 5 jq -f "$recipe" r.json

# On a hybrid CPU, only a whole run has cases for each kind of core.
HWLOC_XMLFILE=$here/hybrid.xml exits 0 trial info --json -
holds out '[.core_kinds[].name] == ["Big", "Small"]'
HWLOC_XMLFILE=$here/hybrid.xml exits 0 trial --benchmark_list_tests
[[ $(grep -c 'threads:1/core:[12]$' out) == 4 ]] || fail "the cases of each kind of core"
HWLOC_XMLFILE=$here/hybrid.xml exits 0 trial --benchmark_list_tests --filter plain
lacks out core:

exits 0 kinebench list --filter tether --json l.json
has out '^  variants '
variant=$(jq -r '.workloads[0].variants[0].name' l.json)
exits 0 kinebench --filter 'tether|dispatch' --variant "$variant" --size 50 --threads 1 \
    --benchmark_dry_run --json v.json
lacks out '.{101}'
has out "^Variant $variant of springs.tether: "
holds v.json ".cases | length == 1 and .[0].variant_note != null
    and .[0].name == \"springs.tether/size:50/isa:best/threads:1/variant:$variant\""
exits 0 kinebench --filter tether --variant all --size 50 --benchmark_dry_run --json v.json
holds v.json '.cases | length >= 6 and (map(.checksum) | unique | length) == 1 and .[-1].variant == null'
refused '--variant' kinebench --variant nonesuch
refused 'no chosen workload' kinebench --filter dispatch --variant "$variant"
exits 0 kinebench verify --filter tether --size 50 --threads 2 --json v.json
holds v.json ".ok and any(.cases[]; .variant == \"$variant\")"

exits 0 kinebench --filter world.frame --size 40 --threads 2 --benchmark_dry_run --json f.json \
    --trace t.json --html -
has out '</html>'
lacks out '^Rates: '
holds t.json '.traceEvents | length > 0'
holds f.json '.cases[0] | .phases.substeps > 0 and .phases.beams > 0 and .working_set_bytes > 0'

# The all-thread sizes are listed, recorded, verified against their records, and modelled.
exits 0 trial list --json l.json
holds l.json 'all(.workloads[]; .sizes == [1000] and .score_size == 1000 and .parallel_size == 2000)'
exits 0 trial verify --json v.json
holds v.json '[.cases[] | select(.size == 2000) | [.workload, .checked_against]] ==
    [["plain.a", "recorded"]]'
exits 0 trial verify --record sums.csv
has sums.csv '^"framed.b",2000,50000,'
exits 0 trial sweep threads --model 16,64 --threads 1 --repeat 1 --json m.json
has out '^Geometric means'
# shellcheck disable=SC2016
holds m.json '[.sweep.rows[] | select(.modelled_cores == 64 and .size == 2000) | .modelled_speedup]
    as [$a, $b] | .sweep.modelled_means | map(.modelled_cores) == [16, 64] and (.[1] | .cases == 2
    and (.modelled_speedup / ($a * $b | sqrt) - 1 | fabs) < 1e-6 and .least_speedup == ([$a, $b] | min))'
exits 0 trial sweep threads --model 16 --threads 1 --repeat 1 --size 1000 --json m.json
holds m.json '.sweep.modelled_means == null'
