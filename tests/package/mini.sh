#!/usr/bin/env bash
# kinebench-mini, from the outside.
set -euo pipefail
mini=$1

fail() {
    echo "$*" >&2
    exit 1
}

refuses() {
    local pattern=$1 said status=0
    shift
    said=$("$mini" "$@" 2>&1) || status=$?
    [[ $status == 2 && $said == *"$pattern"* && $said != *$'\n'* ]] || fail "$*: $status, $said"
}

table=$("$mini" springs overlap.pairs --iterations 2 --threads 2)
[[ $(grep -c ' ok ' <<<"$table") == 3 ]] || fail "wanted three checked rows: $table"
grep -Eq '^springs.tether +400000 ' <<<"$table" || fail "wanted two iterations' items: $table"

checksum() {
    "$mini" overlap.pairs --size 77 "$@" | awk '$4 == "unrecorded" { print $3 }'
}
[[ -n $(checksum) && $(checksum) == "$(checksum --isa scalar)" ]] || fail "ISAs differ at size 77"

refuses "spring: not a workload" spring
refuses "--size: needs a whole number" --size 0
refuses "--size: needs a whole number" --size
refuses "--isa: needs scalar" --isa mmx
refuses "--threads: needs a whole number" --threads most

[[ $("$mini" --version) =~ ^kinebench-mini\ [0-9]+\.[0-9]+\.[0-9]+,\ commit\  ]] || fail "no version"
table=$("$mini" springs.tether --threads all)
[[ $table =~ threads\ ([0-9]+),.*\ ok\  ]] || fail "--threads all: $table"
((BASH_REMATCH[1] >= 1 && BASH_REMATCH[1] <= $(getconf _NPROCESSORS_ONLN))) || fail "--threads all: $table"

# A simulator hooks the markers by name, so each must be there, at an address of its own.
markers=$(nm "$mini" | awk '$3 ~ /^_?kb_profile_(begin|end|region)$/ { print $1 }' | sort -u)
[[ $(wc -l <<<"$markers") == 3 ]] || fail "wanted three markers: $markers"
refuses "--score: has fixed cases" --score springs
refuses "--score: has fixed cases" --score --size 10
refuses "--json: goes only with --score" --json result.json
refuses "no-such-folder" --score --json no-such-folder/result.json
