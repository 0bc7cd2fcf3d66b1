#!/usr/bin/env bash
# Captures from the outside. `trial` is kinebench-peers, if that was built.
here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/commands/harness.sh
source "$here/../commands/harness.sh"
game=$here/../promises/frozen/game.kbcap
once=(--repeat 1 --benchmark_min_time=1x)

# A static body of each shape, bodies that come to touch, and a beam with one reflection.
cat >scene.json <<'END'
{"version": 1,
 "bodies": [
  {"shape": "box", "type": "static", "half_extents": [20, 1, 20], "position": [0, -1, 0]},
  {"shape": "sphere", "type": "static", "radius": 1, "position": [9, 5, 0]},
  {"shape": "capsule", "type": "static", "radius": 1, "half_height": 1, "position": [9, 5, 9]},
  {"shape": "compound", "type": "static", "position": [-9, 5, 0], "parts": [
    {"shape": "hull", "points": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]},
    {"shape": "box", "half_extents": [1, 1, 1], "position": [0, 3, 0]}]},
  {"shape": "sphere", "radius": 0.5, "position": [0, 0.6, 0]},
  {"shape": "sphere", "radius": 0.5, "position": [0.7, 1.5, 0], "velocity": [0, -5, 0]}],
 "beams": [{"origin": [4, 3, 4], "direction": [0, -1, 0], "reflections": 1}],
 "queries": [{"kind": "sphere", "position": [0, 1, 0], "radius": 2}]}
END
exits 0 kinebench simulate scene.json --steps 8 --threads 1 --capture scene.kbcap
has out '^Checksum'
exits 0 kinebench run --capture scene.kbcap "${once[@]}" --threads 1,2 --isa all --json file.json
has out 'The input is the capture scene'
has out 'No score: A capture'
holds file.json '[.cases[] | [.workload, .size, .items]] | unique ==
    [["beams.level", 292, 16], ["overlap.pairs", 6, 48], ["overlap.query", 6, 8]]'
holds file.json 'all(.cases[]; .capture == "scene" and (.name | endswith("/capture:scene")))
    and .context.capture == "scene" and .context.capture_frames == 8'

# The same bytes on any ISA and threads. A pipe differs only in that it has no size.
exits 0 kinebench simulate scene.json --steps 8 --threads 2 --isa scalar --capture again.kbcap
cmp scene.kbcap again.kbcap
kinebench simulate scene.json --steps 8 --capture - | tee piped.kbcap |
    kinebench profile overlap.query --capture /dev/stdin --iterations 2 >out 2>err
has out '^Items +16 queries'
lacks err .
cmp --ignore-initial 16 scene.kbcap piped.kbcap

# The variants on a scene get what its capture would have.
exits 0 kinebench run --scene scene.json --steps 8 --variant all --filter pairs --threads 1 \
    "${once[@]}" --json variants.json
checksum=$(jq '[.cases[] | select(.workload == "overlap.pairs")][0].checksum' file.json)
has out '^variant +all-pairs'
holds variants.json "(.cases | length) > 2 and all(.cases[]; .checksum == $checksum)"
exits 0 kinebench sweep variant --scene scene.json --steps 8 --filter pairs --quick --repeat 1 \
    --json ladder.json
holds ladder.json '.sweep.rows | length > 2 and all(.capture == "scene" and .size == 6)'
exits 0 kinebench sweep threads --scene scene.json --steps 2 --threads 2 --quick --repeat 1 \
    --json threads.json
holds threads.json '[.sweep.rows[] | [.workload, .threads]] == [["scene.frame", 1], ["scene.frame", 2]]'
exits 0 kinebench sweep threads --capture "$game" --filter pairs --threads 2 --quick --repeat 1 \
    --json threads.json
holds threads.json '.sweep.rows | length == 2 and all(.capture == "game" and .scaling == "strong")'

head -c -30 piped.kbcap >crashed.kbcap
exits 0 kinebench run --capture crashed.kbcap "${once[@]}" --threads 1 --json crashed.json
has err 'warning: crashed.kbcap: .*never closed.* 7 whole frames'
holds crashed.json '.context.capture_frames == 7 and (.context.capture_warnings | length) == 1'

head -c -30 scene.kbcap >cut.kbcap
head -c 16 piped.kbcap >vast.kbcap
truncate --size 3G vast.kbcap
refused 'cut.kbcap: truncated: the file has [0-9,]+ of its' kinebench run --capture cut.kbcap
refused 'vast.kbcap: .*limit of 1 GiB' kinebench sweep isa --capture vast.kbcap
refused 'scene.json: not a capture' kinebench profile overlap.pairs --capture scene.json
refused 'not a capture' kinebench run --capture /dev/zero
refused 'absent: cannot read' kinebench run --capture absent
refused 'does not go with --size' kinebench run --capture "$game" --size 5
refused 'goes only with --scene' kinebench run --capture "$game" --steps 5
refused 'a capture has one size' kinebench sweep size --capture "$game"
refused 'which has overlap.pairs, ' kinebench run --capture "$game" --filter springs
refused 'has work only for' kinebench profile beams.sight --capture scene.kbcap
refused 'is for other work' kinebench run --scene scene.json --variant simd
refused 'needs a WORKLOAD' kinebench profile --capture "$game"
refused 'would replace the input' kinebench run --capture scene.kbcap --json scene.kbcap
refused 'would replace the input' kinebench run --capture scene.kbcap --benchmark_out=scene.kbcap
refused 'would replace the input' kinebench simulate scene.json --steps 1 --capture scene.json
refused 'No space left' kinebench simulate scene.json --steps 1 --capture /dev/full

[[ $trial_program != none ]] || exit 0
# The frozen game loses a box, and has frames with no ray.
for capture in "$game" scene.kbcap; do
    exits 0 trial --capture "$capture" --quick --repeat 1 --json peers.json
    holds peers.json 'all(.cases[]; .capture != null and .items_per_second > 0)'
done
holds peers.json "all(.cases[] | select(.workload == \"overlap.pairs\");
    .checksum == $checksum and .items == 48)"
refused 'truncated' trial --capture cut.kbcap
