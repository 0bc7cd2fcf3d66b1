#!/usr/bin/env bash
# The commands, on real workloads at small sizes.
# shellcheck source=tests/commands/harness.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/harness.sh"

for command in run list info verify simulate; do
    exits 0 kinebench $command --help
    has out "^Usage: kinebench $command"
    lacks out '.{101}'
done
exits 0 kinebench --help
has out '^  verify '

exits 0 kinebench info --json -
holds out '.isas[0] == "scalar" and .best_isa == .isas[-1] and .usable_threads >= 1'
exits 0 kinebench list --csv list.csv --json list.json
lacks out '.{101}'
has list.csv '^"springs.tether",'
holds list.json '.workloads[] | select(.name == "overlap.pairs") | .sizes == [1000, 10000, 100000]'

# Which cases there are.
cases() {
    kinebench --filter tether --benchmark_list_tests "$@" | cut -d/ -f2- | tr '\n' ' '
}
[[ $(cases | grep -o '[^ ]*scalar[^ ]*') == size:10000/isa:scalar/threads:1 ]] || fail "defaults"
[[ $(cases --quick --threads all) == 'size:10000/isa:best/threads:all ' ]] || fail "--threads"
[[ $(cases --size 5 --isa scalar) == 'size:5/isa:scalar/threads:1 size:5/isa:scalar/threads:all ' ]] ||
    fail "--isa"
[[ $(cases --size 5 --benchmark_filter=-best) == 'size:5/isa:scalar/threads:1 ' ]] || fail "filter"

exits 0 kinebench --filter 'tether|query' --size 100 --repeat 2 --benchmark_min_time=1x \
    --json r.json --csv r.csv --benchmark_context=machine=desk --benchmark_time_unit=us
[[ ! -s err ]] || fail "progress was shown, and stderr is not a terminal"
lacks out '.{101}'
has out '^springs.tether +100 +springs/s .*x +[0-9.]+x +ok$'
has out '^overlap.query .* [num]?s +ok$'
holds r.json '.context | .suite_version >= 1 and .machine == "desk" and .commit and .flags and .cpu
    != null'
holds r.json '[.benchmarks[] | select(.run_name == "overlap.query/size:100/isa:best/threads:all")]
    | map(.aggregate_name // .repetition_index) == [0, 1, "mean", "median", "stddev", "cv"]
      and (.[0] | .build_seconds > 0 and .time_unit == "us"
                  and (.items_per_second * .real_time / 1e6 | round) == 16384
                  and (.label | test("^checksum:[0-9a-f]{16} isa:[a-z0-9]+ threads:[0-9]+")))'
[[ $(wc -l <r.csv) == $(jq '.benchmarks | length + 1' r.json) ]] || fail "the CSV's rows"

# The seed changes the work, and the settings do not.
checksums() {
    kinebench --filter tether --size 100 --isa all --threads 1,3 --benchmark_dry_run --json - "$@" |
        jq -r '[.benchmarks[].label | split(" ")[0]] | unique | join(" ")'
}
[[ $(checksums) =~ ^checksum:[0-9a-f]{16}$ ]] || fail "the settings' checksums differ"
[[ $(checksums --pin cores) == "$(checksums --seed 1)" ]] || fail "--pin changed the checksum"
[[ $(checksums) != "$(checksums --seed 0)" ]] || fail "--seed changed nothing"

# The library's own variables in the environment do not reach round the checks.
BENCHMARK_OUT=stray.json BENCHMARK_FILTER=nothing BENCHMARK_REPETITIONS=3 \
    exits 0 trial --filter right --quick
[[ ! -e stray.json ]] || fail "the library wrote a file"
V=2 BENCHMARK_FORMAT=yaml BENCHMARK_OUT_FORMAT=yaml BENCHMARK_COLOR='' BENCHMARK_TIME_UNIT=years \
    exits 0 trial --filter right --quick --json -
holds out '.cases | length > 0'
[[ ! -s err ]] || fail "the library printed"
V=loud BENCHMARK_REPETITIONS=many BENCHMARK_MIN_TIME=long BENCHMARK_CONTEXT=x exits 0 kinebench list
[[ ! -s err ]] || fail "the library printed before main"

exits 0 kinebench verify --filter 'tether|dispatch' --size 1000 --threads 3 --json v.json
has out '^springs.tether +1,000 +[0-9a-f]{16} +same '
holds v.json '.ok and (.cases | length >= 4 and all(.ok))'

cat >scene.json <<'END'
{"version": 1,
 "bodies": [{"shape": "sphere", "radius": 1}, {"shape": "sphere", "radius": 1, "position": [1, 0, 0]}],
 "beams": [{"origin": [-5, 0, 0], "direction": [1, 0, 0]}],
 "queries": [{"kind": "pairs"}]}
END
exits 0 kinebench --scene <(cat scene.json) --steps 4 --quick --json s.json
has out '^scene.frame +2 +frames/s .* ok$'
has out '^median +[0-9.]+ [num]?s '
has out '^  pairs +[0-9.]+ [num]?s '
lacks out '^  queries|percentile'
holds s.json '.benchmarks[0] | .name == "scene.frame/size:2/isa:scalar/threads:1"
    and ((.seconds_in_substeps + .seconds_in_beams + .seconds_in_pairs) * 4e9 / .real_time
         | . > 0 and . <= 1)'

# A scene's loading and building are timed in each repetition, and reported apart from its frames.
awk 'BEGIN { for (i = 0; i < 300; i++) printf "v %d 0 0\nv %d 0 1\nv %d.9 0 0\nf -1 -2 -3\n", i, i, i }' \
    >floor.obj
cat >level.json <<'END'
{"version": 1,
 "bodies": [{"shape": "mesh", "file": "floor.obj", "type": "static"},
            {"shape": "sphere", "radius": 0.2, "position": [5.2, 1, 0.2]}]}
END
exits 0 kinebench --scene level.json --repeat 2 --benchmark_min_time=1x --json l.json --csv l.csv
lacks out '.{101}|[Ii]ndex build'
has out '^ISA +threads +load +build$'
has out '^scalar +1 +[0-9.]+ [num]?s +[0-9.]+ [num]?s$'
has l.csv '^name,.*,load_seconds,build_seconds,'
holds l.json '.cases | length == 3 and all(.load_seconds > 0 and .build_seconds > 0)'
holds l.json '[.benchmarks[] | select(.run_type == "iteration")]
    | length == 6 and all(.load_seconds > 0 and .build_seconds > 0)'
holds l.json '[.cases[-1] | .isa, .threads] == [.context | .best_isa, .usable_threads]'

# A large scene takes the checksum of its bodies only after the last frame, and that still counts.
scene_checksum() {
    jq -n --argjson speed "$1" '{version: 1, bodies: ([{shape: "sphere", radius: 1,
        velocity: [0, $speed, 0]}] + [range(4200) | {shape: "sphere", radius: 1, type: "static",
        position: [3 * ., -9, 0]}])}' >large.json
    kinebench --scene large.json --steps 3 --threads 1 --benchmark_dry_run --json - |
        jq -r '.cases[0].checksum'
}
[[ $(scene_checksum 1) =~ ^[0-9a-f]{16}$ ]] || fail "the large scene has no checksum"
[[ $(scene_checksum 1) != "$(scene_checksum 2)" ]] || fail "the checksum leaves the bodies out"

# Its first step is part of its build, so a blast at step 3 is within 3 timed steps.
blast_checksum() {
    jq --argjson step "$1" '.events = [{step: $step, action: "blast", position: [0, -1, 0],
        radius: 5, impulse: 9}]' large.json >blast.json
    kinebench --scene blast.json --steps 3 --threads 1 --benchmark_dry_run --json - |
        jq -r '.cases[0].checksum'
}
[[ $(blast_checksum 4) =~ ^[0-9a-f]{16}$ ]] || fail "the scene with a blast has no checksum"
[[ $(blast_checksum 3) != "$(blast_checksum 4)" ]] || fail "the timed steps are not 1 to 3"
