#!/usr/bin/env bash
# Files of each released format still open, and the writers still write all their keys.
here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/commands/harness.sh
source "$here/../commands/harness.sh"
frozen=$here/frozen

# keeps_keys OLD NEW [FILTER]: each path in OLD, with its value's type, is in NEW. A list's entries
# count as one. FILTER drops what only some machines write.
keeps_keys() {
    jq --null-input --raw-output --slurpfile old "$1" --slurpfile new "$2" '
        def shape: [paths as $path | (getpath($path) | type) as $type | select($type != "null")
            | ($path | map(strings // "[]") | join(".")) + ": " + $type] | unique;
        ($old[0] | '"${3:-.}"' | shape) - ($new[0] | shape) | .[]' >out
    [[ ! -s out ]] || fail "the writer of $1 has lost keys"
}

# The scene names the OBJ file and the level.
exits 0 kinebench simulate "$frozen/scene.json" --steps 4 --threads 1 --json state.json
keeps_keys "$frozen/state.json" state.json
for fact in '[.bodies[].name]' '[.ropes[].name]' '.queries[0]' '.beams[0].paths[0].hits' \
    '.game.level'; do
    [[ $(jq -c "$fact" state.json) == "$(jq -c "$fact" "$frozen/state.json")" ]] ||
        fail "the scene now gives another $fact"
done
holds state.json '.beams[0].paths[0] | [.hits, .normals, .triangles] | map(length) | unique | length == 1'
exits 0 kinebench simulate "$frozen/scene-hype.json" --steps 2 --threads 1 --json hype.json
holds hype.json '.hype == 3'
exits 0 kinebench simulate "$frozen/scene-settings.json" --steps 1 --threads 1 --json settings.json
holds settings.json '.game.tempo == 90 and .game.multiplier == 1.25 and .bodies[2].hp == 250'
holds settings.json '.laser_hits[0] | .damage_tag == 7 and .shooter == "a" and .body == "b"
    and .damage == 10 and .shielded == false and (.position | length) == 3'
exits 0 kinebench simulate "$frozen/scene-rotation.json" --steps 1 --threads 1 --json rotation.json
holds rotation.json '.bodies[0].angular_velocity[2] == 3'
exits 0 kinebench simulate "$frozen/scene-body-anchor.json" --steps 1 --threads 1 --json anchor.json
holds anchor.json '.ropes[0].distance == 4'
exits 0 kinebench simulate "$frozen/scene-ignored-keys.json" --steps 1 --threads 1
exits 0 kinebench simulate "$frozen/scene-shapes.json" --steps 1 --threads 1 --json shapes.json
keeps_keys "$frozen/state-shapes.json" shapes.json
for fact in '.sensors' '[.joints[] | .name, .kind]' '[.queries[] | .hit, .bodies]'; do
    [[ $(jq -c "$fact" shapes.json) == "$(jq -c "$fact" "$frozen/state-shapes.json")" ]] ||
        fail "the scene of shapes now gives another $fact"
done

exits 0 kinebench run --capture "$frozen/game.kbcap" --threads 1 --repeat 1 --benchmark_min_time=1x \
    --json game.json
holds game.json '.context.capture == "game" and .context.capture_frames == 2
    and [.cases[] | [.workload, .size, .items, .capture]] == [["overlap.pairs", 2, 3, "game"],
        ["overlap.query", 2, 2, "game"], ["beams.level", 3, 1, "game"], ["beams.sight", 3, 1, "game"]]'

exits 0 kinebench compare "$frozen/result-scored.json" "$frozen/result-scored.json" --threshold 99 --json comparison.json
keeps_keys "$frozen/comparison.json" comparison.json

exits 0 kinebench report "$frozen/result.json" --html report.html
exits 0 kinebench run --filter '^world\.frame$' --size 100 --isa scalar --threads 1 --repeat 5 \
    --benchmark_min_time=1x --json result.json
keeps_keys "$frozen/result.json" result.json \
    'del(.warnings[]?, .context.warnings[]?, (.context[] | iterables | .[]))'

exits 0 kinebench run --scene "$frozen/scene.json" --steps 2 --threads 1 --repeat 2 \
    --benchmark_min_time=1x --json scene-result.json
keeps_keys "$frozen/result-scene.json" scene-result.json

# Only a whole run has scores. `trial` is the program on tiny workloads.
exits 0 trial --repeat 3 --benchmark_min_time=1x --json scored.json
keeps_keys "$frozen/scores.json" scored.json
