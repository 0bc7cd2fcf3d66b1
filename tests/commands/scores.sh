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
tail -n 2 out >last
has last '^One thread +[0-9,]+ +[0-9,]+ to [0-9,]+ +[0-9,]+ +[0-9,]+$'
has last '^All threads '
holds r.json '([.cases[] | select(.name | endswith("threads:1")).items_per_second]
    | .[0] * .[1] | sqrt / 2e6) / .scores.one_thread.value - 1 | fabs < 1e-9'
holds r.json '.scores.all_threads | .low <= .value and .value <= .high
    and (.families | keys) == ["framed", "plain"]'
holds r.json '.headline[0] | .threads == 1 and .p99 <= 0.0167
    and .bodies == ([.trials[] | select(.fits).bodies] | max)'
holds r.json '.cases[2].frames | .count == 150 and .p99 >= .median and (.samples | length) == 150'
holds r.json 'has("counters_absent") != (.benchmarks[0] | has("cycles_per_item"))'
holds r.json '.benchmarks[0] | has("cycles_per_item") != has("estimated_cycles_per_item")'

exits 0 jq -f "$recipe" r.json
holds out '.suite_version >= 1 and (.rates | length == 4 and all(. > 0))'

for partial in '--filter plain' '--threads 1' '--size 999' '--seed 2' --benchmark_dry_run --quick; do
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
