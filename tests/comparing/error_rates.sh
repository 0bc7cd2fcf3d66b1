#!/usr/bin/env bash
# Counts how often compare --exec is wrong on this machine. It takes real timings, so it is no test.
#
# Usage: tests/comparing/error_rates.sh BUILD_FOLDER [N [OPTIONS OF COMPARE]]
# Fails if more than 1 in 20 comparisons raise a false alarm, or fewer than 18 in 20 catch the
# slowdown. Any verdict of faster or slower between a program and itself is a false alarm.
set -euo pipefail

build=${1:?needs a build folder that was configured with -DKINEBENCH_TESTS=ON}
count=${2:-20}
options=("${@:3}")
program=$build/kinebench

# Prints the comparison of the program with $1.
compare_with() {
    "$program" compare --exec "$program" "$1" --json - "${options[@]}" || [[ $? == 3 ]]
}

alarms=0
caught=0
for ((i = 1; i <= count; i++)); do
    start=$SECONDS
    itself=$(compare_with "$program")
    heavier=$(compare_with "$build/tests/comparing/kinebench_heavier")
    alarm=$(jq 'any(.rows[].verdict; . == "slower" or . == "faster")' <<<"$itself")
    undecided=$(jq '[.rows[].verdict | select(startswith("can"))] | length' <<<"$itself")
    read -r change verdict < <(jq -r 'first(.rows[] | select(.name | startswith("springs.tether/")))
        | "\(.change * 1000 | round / 10) \(.verdict)"' <<<"$heavier")
    [[ $alarm == false ]] || alarms=$((alarms + 1))
    [[ $verdict != slower ]] || caught=$((caught + 1))
    echo "$i: false alarm: $alarm, with $undecided undecided;" \
        "heavier: $verdict at $change%; $((SECONDS - start)) s for both"
done

echo "False alarms: $alarms of $count. Slowdowns caught: $caught of $count."
((20 * alarms <= count && 20 * caught >= 18 * count))
