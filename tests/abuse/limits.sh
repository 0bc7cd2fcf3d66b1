#!/usr/bin/env bash
# Each stated limit is refused by name under a 2 GiB memory cap, and a failed write loses nothing.
# shellcheck source=tests/commands/harness.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../commands/harness.sh"

ulimit -v $((2 * 1024 * 1024))

# scene_refused PATTERN MEMBERS
scene_refused() {
    echo "{\"version\": 1, $2}" >scene.json
    refused "scene.json.*$1" kinebench simulate scene.json --steps 1 --threads 1 --json -
}

ball='{"name": "a", "shape": "sphere", "radius": 1}'
beam() { echo "\"beams\": [{\"origin\": [0, 0, 0], \"direction\": [0, 0, 1], $1}]"; }
rope() { echo "\"bodies\": [$ball], \"ropes\": [{\"body\": \"a\", \"anchor\": [0, 1, 0], \"length\": 1, $1}]"; }

scene_refused '16,777,216' '"generators": [{"kind": "field", "count": 16777217}]'
scene_refused '16,777,216' '"generators": [{"kind": "spray", "count": 16777217}]'
scene_refused '16,777,280 beam paths.*16,777,216' \
    '"generators": [{"kind": "spray", "count": 262145, "beam": {"pattern": "fan", "count": 64, "spread": 10}}]'
scene_refused '16,777,216' "$(rope '"stiffness": 0.001, "segments": 16777217')"
scene_refused '64' "$(beam '"reflections": 65')"
scene_refused '64' "$(beam '"radius": 1, "rays": 65')"
scene_refused '64' "$(beam '"pattern": "fan", "spread": 10, "count": 65')"
scene_refused '256' "$(beam '"rewind": 257')"
scene_refused '1,024' '"substeps": 1025'
scene_refused '1,024' "$(rope '"stiffness": 1e12')"
scene_refused '1,000,000' '"bodies": [{"shape": "sphere", "radius": 1, "position": [0, 1000001, 0]}]'
scene_refused 'memory' '"generators": [{"kind": "field", "count": 16000000}]'

# 40,000 bodies that all overlap have 800 million pairs.
crowd='"generators": [{"kind": "wall", "columns": 200, "rows": 200, "half_extents": [1e-9, 1e-9, 1e-9], "position": [500, 500, 0]}]'
scene_refused 'memory' "$crowd"
scene_refused 'memory' "\"contacts\": false, $crowd, \"queries\": [{\"kind\": \"pairs\"}]"

# The most threads start, whatever the usual stack, and a small scene stays small on them.
echo "{\"version\": 1, \"bodies\": [$ball, {\"shape\": \"sphere\", \"radius\": 1, \"position\": [1, 0, 0]}],
    $(beam '"range": 9'), \"queries\": [{\"kind\": \"pairs\"}]}" >pair.json
exits 0 kinebench simulate pair.json --steps 2 --threads 1 --json one.json
(ulimit -v $((1024 * 1024)) && exits 0 kinebench simulate pair.json --steps 2 --threads 1024 --json many.json)
cmp one.json many.json || fail "1,024 threads gave another state"
exits 0 kinebench verify --filter 'overlap\.(pairs|query)|beams.fan' --size 3000 --isa best --threads 1024

truncate --size 257M large.json
refused 'large.json.*256 MiB' kinebench simulate large.json --steps 1
refused 'large.json.*256 MiB' kinebench compare large.json large.json
refused '1,024' kinebench --threads 1025
refused '16,777,216' kinebench --size 16777217
refused 'memory' kinebench --filter overlap.pairs --size 16000000

echo '{"version": 1, "contacts": false, "generators": [{"kind": "field", "count": 3000}]}' >field.json
with_full_disk() (ulimit -f 8 && trap '' XFSZ && "$@")
for option in --json --replay; do
    echo old >kept
    refused 'kept: cannot write' with_full_disk kinebench simulate field.json --steps 1 --threads 1 $option kept
    [[ $(cat kept) == old && -z $(find . -name '.kinebench*') ]] || fail "$option lost a file, or left one"
done

into_closed_pipe() { "$@" | true; }
echo old >kept
refused 'stdout: cannot write' into_closed_pipe kinebench simulate field.json --steps 1 --threads 1 --json - --replay kept
[[ -z $(find . -name '.kinebench*') && ($(cat kept) == old || $(tail -c 20 kept) == *'</html>'*) ]] ||
    fail "a closed pipe left half a file"
