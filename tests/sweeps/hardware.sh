#!/usr/bin/env bash
# Latencies, SMT, the CPU's features and a sustained run, from the command line.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/commands/harness.sh
source "$here/../commands/harness.sh"

brief=(--quick --repeat 1 --json out.json)
fits() { lacks out '.{101}'; }
kinebench info --json info.json >out
usable=$(jq .usable_threads info.json)

HWLOC_SYNTHETIC='l2:1(size=8192) l1:1(size=4096) core:1 pu:1' \
    exits 0 kinebench sweep latency "${brief[@]}" --threads 2
fits
has out '^Left out: Core to core'
holds out.json '[.sweep.rows[] | [.kind, .fits_in]] == [["memory", "L1"], ["memory", "L2"],
    ["memory", "memory"], ["memory", "memory"], ["memory", "memory"], ["fork_join", null]]'
holds out.json 'all(.sweep.rows[]; .check == "ok" and .cycles > 0 and
    (.seconds_per_item * .items_per_second - 1 | fabs) < 1e-6)'
refused '^kinebench: --isa: does not go with sweep latency' kinebench sweep latency --isa best

HWLOC_SYNTHETIC='core:2 pu:1' refused 'one thread on each core' kinebench sweep smt
refused '--threads: does not go' kinebench sweep smt --threads 2

# CPUs 0 and 1 stand in for the two threads of a core.
if ((usable >= 2)) && kinebench profile jobs.dispatch --pin 0,1 --iterations 1 >out 2>err; then
    export HWLOC_SYNTHETIC='core:1 pu:2'
    exits 0 kinebench sweep smt "${brief[@]}" --filter springs.tether --size 2048
    fits
    holds out.json '.sweep.rows | map([.threads, .cores]) == [[1, 1], [2, 1]] and
        (.[1].speedup * .[0].items_per_second / .[1].items_per_second - 1 | fabs) < 1e-6'
    exits 0 kinebench sweep latency "${brief[@]}" --size 3 --threads 1
    has out '^ +0 +1 +the same core .* ok$'
    holds out.json '[.cases[].items] == [65536, 4096, 200]'
    unset HWLOC_SYNTHETIC
fi

refused 'needs avx2' kinebench sweep features --isa scalar
if [[ $(jq '.best_isa | IN("avx2", "avx512", "neon")' info.json) == true ]]; then
    exits 0 kinebench sweep features "${brief[@]}" --size 100 --isa best
    fits
    holds out.json '.sweep | (.rows | length) / 2 + (.absent | length) == 3'
    holds out.json 'all(.sweep.rows[]; .check == "ok" and .speedup > 0) and (has("scores") | not)'
fi

exits 0 kinebench run --sustain 1 --size 50 --threads 1 --json out.json
fits
has out '^ *[0-9.]+ s .* 100.0% .* GHz'
holds out.json '[.benchmarks[] | select(.run_type == "iteration")] |
    .[-1].elapsed_seconds >= 0.99 and all(.clock_hz > 0)'
holds out.json '(.context | has("energy_absent")) != (.benchmarks[0] | has("joules_per_frame"))'
refused '--quick: does not go with --sustain' kinebench run --sustain 1 --quick
refused 'one size' kinebench run --sustain 1 --threads 1,2
refused '--sustain: ' kinebench run --sustain 0
