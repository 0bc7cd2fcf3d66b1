#!/usr/bin/env bash
# --kernel, with the libraries in libraries/. The second program is kinebench-peers, or "none".
here=$(realpath "$(dirname -- "${BASH_SOURCE[0]}")")
scenes=$here/../../datasets/scenes
built=$3
# shellcheck source=tests/commands/harness.sh
source "$here/../commands/harness.sh"
cp "$built"/*.so .
once=(--size 60 --threads 2 --benchmark_dry_run --json out.json)
kinds='tether|pairs|query|level|sight'

# ran NAME WORKLOAD...: that variant has a figure for exactly those workloads.
ran() {
    holds out.json "[.cases[] | select(.variant == \"$1\").workload] | unique | join(\" \") == \"${*:2}\""
}

exits 0 kinebench run --kernel own.so "${once[@]}"
ran own beams.camera beams.level beams.sight overlap.clustered overlap.pairs overlap.query springs.tether
holds out.json '.cases | length == 14 and .[0].variant == null'
exits 0 kinebench run --kernel plain.so --filter "$kinds" "${once[@]}"
ran brute beams.level beams.sight overlap.query springs.tether
exits 0 kinebench run --kernel ./example.so --variant all --filter clustered "${once[@]}"
has out '^Variant mine of overlap.clustered: Sweep-and-prune'
holds out.json '.cases | length == 6'

# A wrong kernel gets its first mismatch and no figure, and ours keeps its own.
FLAW=answers exits 1 kinebench run --kernel own.so --filter "$kinds" "${once[@]}"
ran own
holds out.json '(.wrong_results | length) == 5 and (.cases | length) == 5'
has err 'overlap.pairs.*variant:own.*frame 0: the pair [0-9]+, [0-9]+ is missing, .*\)$'
has err 'overlap.query.*needs a count of 16384'
has err 'beams.level.*ray 16383 has no distance.* range [0-9.]+$'
has err 'beams.sight.*ray 16383 has no answer'
has err 'springs.tether.*body [0-9]+ ends at'
FLAW=late exits 1 kinebench profile overlap.pairs --kernel own.so --size 60 --iterations 2
has err 'frame 6: the pair'
FLAW=status refused 'overlap.pairs.*variant:own: ' kinebench profile overlap.pairs --kernel own.so --size 60

exits 0 kinebench profile overlap.pairs --kernel example.so --size 60 --iterations 1
has out 'variant:mine$'
exits 0 kinebench sweep variant --kernel example.so --size 60 --quick --repeat 1 --json out.json
holds out.json '.sweep.rows | (map(.workload) | unique) == ["overlap.clustered", "overlap.pairs"]
    and .[-1].variant == "mine" and .[-1].share_of_tuned > 0'
exits 0 kinebench sweep size --kernel example.so --filter pairs --size 50,60 --quick --repeat 1 --json out.json
has out '^overlap.pairs, mine, '
holds out.json '[.sweep.rows[].variant] == [null, null, "mine", "mine"]'

# Every input.
ramp=$here/../promises/frozen/ramp.obj
exits 0 kinebench run --kernel plain.so --mesh "$ramp" --filter level "${once[@]:2}"
ran brute beams.level
exits 0 kinebench run --variant all --mesh "$ramp" --filter 'sight|mesh' "${once[@]:2}"
ran tree beams.mesh beams.sight
ran every-body beams.mesh
exits 0 kinebench simulate "$scenes/laser-duel.json" --steps 4 --capture game.kbc
exits 0 kinebench run --kernel own.so --variant all --capture game.kbc "${once[@]:2}"
holds out.json 'any(.cases[]; .variant == "own") and any(.cases[]; .variant == "all-pairs")'
exits 0 kinebench run --kernel example.so --scene "$scenes/demolition.json" --steps 3 "${once[@]:2}"
ran mine overlap.pairs

refused '--kernel: absent.so: No such file' kinebench run --kernel absent.so
refused 'is not a file' kinebench run --kernel .
refused 'game.kbc: cannot be loaded: ' kinebench run --kernel game.kbc
refused 'foreign.so: has no symbol kb_kernel_version' kinebench sweep variant --kernel foreign.so
refused 'built for version 2 .* has version 1; compile it again' kinebench profile overlap.pairs --kernel newer.so
FLAW=half refused 'rays need set_level' kinebench run --kernel own.so
FLAW=empty refused 'offers none of' kinebench run --kernel own.so
KERNEL_NAME=a/b refused 'its name must be' kinebench run --kernel own.so
KERNEL_NAME=tuned refused 'is taken' kinebench run --kernel own.so
refused 'mine offers: pairs' kinebench run --kernel example.so --filter springs
refused 'mine offers: pairs' kinebench sweep size --kernel example.so --filter springs
refused 'mine offers: pairs' kinebench profile beams.level --kernel example.so
refused 'does not go with sweep ceiling' kinebench sweep ceiling --kernel example.so
refused 'would replace the input' kinebench run --kernel example.so --json example.so

[[ $trial_program != none ]] || exit 0
exits 0 trial --kernel example.so --filter pairs --size 60 --quick --repeat 1 --json out.json
has out '^  mine .* [0-9.]+x '
FLAW=answers exits 1 trial --kernel own.so --filter tether --size 60 --quick --repeat 1
has out '^  own .*WRONG'
has err 'engine:own.*body [0-9]+ ends at'
KERNEL_NAME=plain exits 2 trial --kernel own.so --filter tether --size 60
has err 'is taken'
refused 'mine offers: pairs' trial --kernel example.so --filter beams
exits 0 trial --kernel own.so --capture game.kbc --quick --repeat 1
has out '^  own .* [0-9.]+x '
