#!/usr/bin/env bash
# The commands, options, workloads, variants, sweep axes and exit statuses as released.
here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/commands/harness.sh
source "$here/../commands/harness.sh"

while read -r command options; do
    exits 0 kinebench "$command" --help
    for option in $options; do
        has out "^ +$option( |\$)"
    done
done <"$here/frozen/options.txt"
exits 0 kinebench --help
exits 0 kinebench --version
exits 0 kinebench --licenses

exits 0 kinebench list --json list.json
while read -r name; do
    holds list.json "any(.. | strings; . == \"$name\")"
done <"$here/frozen/names.txt"
while read -r workload variants; do
    for variant in $variants; do
        holds list.json "any(.workloads[]; .name == \"$workload\"
            and any(.variants[]; .name == \"$variant\"))"
    done
done <"$here/frozen/variants.txt"

# A sweep takes long, so each is stopped by its filter, which is looked at only on a known axis.
exits 2 kinebench sweep no-such-axis --filter no-such-workload
lacks err no-such-workload
while read -r axis; do
    exits 2 kinebench sweep "$axis" --filter no-such-workload
    has err no-such-workload
done <"$here/frozen/axes.txt"

# With no command it runs; each of Google Benchmark's flags is still taken.
exits 0 kinebench --quick --isa scalar,best,all --threads 1,all --pin none \
    --benchmark_{list_tests=true,filter=.,min_time=1x,min_warmup_time=0,repetitions=1} \
    --benchmark_{dry_run=false,enable_random_interleaving=true,format=console,time_unit=ms} \
    --benchmark_{out=listed.json,out_format=json,context=a=b,color=false,counters_tabular=true} \
    --benchmark_{report,display}_aggregates_only=false

result=$here/frozen/result.json
jq '.benchmarks[].items_per_second /= 100' "$result" >slower.json
jq '.wrong_results = [{name: .cases[0].name, error_occurred: true, error_message: "differs"}]
    | .benchmarks = []' "$result" >wrong.json
exits 0 kinebench compare "$result" "$result"
exits 1 kinebench compare "$result" wrong.json
exits 2 kinebench compare "$result" absent.json
exits 2 kinebench run --no-such-option
exits 3 kinebench compare "$result" slower.json
