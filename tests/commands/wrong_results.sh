#!/usr/bin/env bash
# A wrong result gets exit 1, and no figure in any output.
# shellcheck source=tests/commands/harness.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/harness.sh"

short=(--repeat 5 --benchmark_min_time=10x)

for name in stale once miscounted fault; do
    exits 1 trial --filter "right|$name" --threads 1 "${short[@]}" \
        --json r.json --csv r.csv --benchmark_out=b.json
    has err "trial.$name/size:1000/isa:best/threads:1: wrong result"
    has out "^trial.$name +1,000 +[a-z0-9]+ +1 +things/s +- +- +WRONG$"
    has out '^trial.right .*[0-9]%.* ok$'
    has r.csv "^\"trial.${name}[^\"]*\",,,,,,,,true,"
    for file in r.json b.json; do
        holds $file '.benchmarks | all(.name | startswith("trial.right"))'
        holds $file '.wrong_results | length == 1 and .[0].error_occurred
              and (.[0] | keys | any(test("time|second|iterations")) | not)'
        holds $file '[.benchmarks[] | select(.items_per_second > 0 and .run_type == "iteration")]
            | length == 5'
    done
done

# With no record for the size or the seed, the scalar result on one thread is the standard.
exits 0 trial --filter stale --size 7 --threads 1 "${short[@]}"
exits 0 trial --filter stale --seed 2 --threads 1 "${short[@]}"
exits 1 trial --filter threads --size 7 --threads 1,2 "${short[@]}" --benchmark_format=json
holds out '[.benchmarks, .wrong_results | map(.run_name[-9:]) | unique] == [["threads:1"], ["threads:2"]]'

# A failure to write does not hide it.
exits 1 trial --filter stale --threads 1 "${short[@]}" --json /dev/full
has err 'No space left'

exits 0 trial verify --filter right
exits 1 trial verify --filter stale --json v.json
has out 'DIFFERS .* WRONG'
holds v.json '.ok == false'

# Recording replaces a stale checksum and keeps the others, but only when every setting agrees.
exits 0 trial verify --filter stale --record sums.csv
has sums.csv '^"trial.stale",1000,1000,"00000000000003e9"$'
has sums.csv '^"trial.once",'
cp sums.csv before.csv
for name in threads fault; do
    exits 1 trial verify --filter "stale|$name" --record sums.csv
    cmp sums.csv before.csv
done
