#!/usr/bin/env bash
# Each sweep from the command line. `trial` is the program with two kernels of a user's.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/commands/harness.sh
source "$here/../commands/harness.sh"

brief=(--quick --repeat 1 --filter springs.tether --json out.json)
fits() { lacks out '.{101}'; }

exits 0 kinebench sweep size "${brief[@]}" --size 128,512 --csv out.csv --html out.html
fits
has out '^ +128 +8 KiB .* ok$'
holds out.json '.sweep | .axis == "size" and [.rows[].working_set_bytes] == [8192, 32768]'
holds out.json '[.benchmarks[].run_name] == [.sweep.rows[].name]'
has out.csv 'working_set_bytes'
has out.html 'springs.tether'

exits 0 kinebench sweep threads "${brief[@]}" --size 100 --threads 3 --seed 7
fits
holds out.json '[.sweep.rows[] | [.scaling, .threads, .size]] ==
    [["strong", 1, 100], ["strong", 3, 100], ["weak", 1, 100], ["weak", 3, 300]]'
holds out.json '.context.seed == "7" and (.benchmarks | length) == 3'

# One job is no loop, so no count of cores adds a barrier to it.
exits 0 kinebench sweep threads "${brief[@]}" --size 100,3000 --threads 1 --model 64,16 --csv out.csv
fits
has out 'modelled scaling'
has out 'not a measurement'
has out.csv 'modelled_speedup'
holds out.json '[.sweep.rows[] | select(.scaling == "modelled") |
    [.size, .modelled_cores, .barriers, .jobs_per_loop]] ==
    [[100, 16, 0, null], [100, 64, 0, null], [3000, 16, 51, 12], [3000, 64, 51, 12]]'
holds out.json '[.sweep.rows[] | select(.scaling == "modelled")] | all(.modelled_speedup > 0 and
    .fork_join_seconds >= 1.5e-6 and .speedup == null and .items_per_second == null)'
holds out.json '(.benchmarks | length) == 2'

exits 0 kinebench sweep isa --quick --repeat 1 --filter springs.rope --size 64 --json -
holds out '.sweep.rows[0] | .isa == "scalar" and .lanes == 1 and .speedup == 1'

HWLOC_SYNTHETIC='l2:1(size=32768) l1:1(size=4096) core:1 pu:1' \
    exits 0 kinebench sweep ceiling "${brief[@]}" --isa best
fits
holds out.json '[.sweep.rows[] | select(.kind == "bandwidth").fits_in] == ["L1", "L2", "memory"]'
holds out.json '[.sweep.rows[] | select(.kind == "kernel") |
    .arithmetic_share > 0 and .root_divide_share > 0 and .bandwidth_share > 0] == [true, true, true]'

exits 1 trial sweep variant "${brief[@]}" --size 50
fits
has out '^mine .* ok$'
has out '^faulty +scalar +WRONG$'
has err 'variant:faulty.*body [0-9]+ ends at'
holds out.json '[.sweep.rows[] | select(.items_per_second).variant] ==
    ["structs", "columns", "simd", "blocks", "tuned", "mine"]'
holds out.json '[.benchmarks[].label | split(" ")[0]] | unique | length == 1'
holds out.json '[.wrong_results[].name | endswith("/variant:faulty")] == [true]'

refused 'not size, threads' kinebench sweep sizes
refused 'does not go with sweep size' kinebench sweep size --model 16
refused 'model' kinebench sweep threads --model 1025
refused 'AXIS' kinebench sweep
refused 'matches no workload' kinebench sweep size --filter nothing
refused 'has variants' kinebench sweep variant --filter rope
refused 'SIMD kernels' kinebench sweep isa --filter jobs
refused 'weak scaling' kinebench sweep threads --filter tether --size 10000000 --threads 2
for command in run verify; do
    refused 'too slow beyond 20,000' kinebench "$command" --filter overlap.pairs --variant all-pairs \
        --size 20001
done
