#!/usr/bin/env bash
# Counts how often compare --exec is wrong on this machine. It takes real timings, so it is no test.
#
# Usage: tests/comparing/error_rates.sh BUILD_FOLDER [N [FILTER [OPTIONS OF COMPARE]]]
# Each of the N comparisons is of a program with itself, at a threshold of 2%, except that one
# workload takes 3% longer on the new side. The workloads take turns at that. A verdict of faster or
# slower on any other is a false alarm.
# Fails if more than 1 in 20 comparisons raise a false alarm, if fewer than 18 in 20 catch the
# slowdown, or if another case is left undecided.
set -euo pipefail

build=$(realpath "${1:?needs a build folder that was configured with -DKINEBENCH_TESTS=ON}")
count=${2:-20}
filter=${3:-.}
program=$build/tests/comparing/kinebench_heavier
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mapfile -t workloads < <("$program" list --json - | jq -r '.workloads[].name' | grep -E -- "$filter")
((${#workloads[@]} > 0)) || { echo "$filter matches no workload" >&2 && exit 2; }

# side NAME SLOWED_WORKLOAD
side() {
    printf '#!/usr/bin/env bash\nKINEBENCH_SLOWED=%q exec %q "$@"\n' "$2" "$program" >"$scratch/$1"
    chmod +x "$scratch/$1"
}

side old none
alarms=0 caught=0 all_undecided=0
for ((i = 0; i < count; i++)); do
    start=$SECONDS
    slowed=${workloads[i % ${#workloads[@]}]}
    side new "$slowed"
    "$program" compare --exec "$scratch/old" "$scratch/new" --threshold 2% --filter "$filter" \
        --json "$scratch/result.json" "${@:4}" >/dev/null || [[ $? == 3 ]]
    read -r wrong undecided change verdict < <(jq -r --arg slowed "$slowed/" '
        def others(pattern): [.rows[] | select((.name | startswith($slowed) | not)
            and (.verdict | test(pattern)))] | length;
        "\(others("slower|faster")) \(others("tell")) " + first(.rows[]
            | select(.name | startswith($slowed)) | "\(.change * 1000 | round / 10) \(.verdict)")' \
        "$scratch/result.json")
    ((wrong == 0)) || alarms=$((alarms + 1))
    [[ $verdict != slower ]] || caught=$((caught + 1))
    all_undecided=$((all_undecided + undecided))
    echo "$((i + 1)): $slowed: $verdict at $change%;" \
        "others: $wrong false alarms, $undecided undecided; $((SECONDS - start)) s"
done

echo "False alarms: $alarms of $count. Slowdowns caught: $caught of $count. Undecided: $all_undecided."
((20 * alarms <= count && 20 * caught >= 18 * count && all_undecided == 0))
