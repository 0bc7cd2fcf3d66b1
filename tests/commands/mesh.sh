#!/usr/bin/env bash
# --mesh on run, sweep and profile: a file's triangles replace the generated level.
# shellcheck source=tests/commands/harness.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/harness.sh"

# A floor, a wall and a ramp: open, so most rays escape.
cat >'my room.obj' <<'OBJ'
v 0 0 0
v 9 0 0
v 9 0 7
v 0 0 7
v 0 3 0
v 9 3 0
v 4 2 5
f 1 4 3 2
f 1 2 6 5
f 2 3 7
OBJ
short=(--repeat 1 --benchmark_min_time=1x)

exits 0 kinebench run --mesh 'my room.obj' "${short[@]}" --threads 1 --json room.json --html room.html
has out 'mesh my_room, of 5 triangles'
has out 'Scores are of the generated levels'
holds room.json '[.cases[].workload] == ["overlap.sweep", "beams.mesh", "beams.level", "beams.sight", "beams.camera", "beams.single",
    "contacts.terrain", "contacts.ragdolls", "world.open"]'
holds room.json '.cases | all(.mesh == "my_room" and .size == 5 and (.name | endswith("/mesh:my_room")))'
holds room.json '.context.mesh == "my_room" and .context.mesh_triangles == 5'
holds room.json '.benchmarks | all(.label | endswith("checked:scalar"))'
holds room.json '.cases[2].checksum == .cases[5].checksum'

# The generated level of the same size is other work.
exits 0 kinebench run --filter beams.level --size 5 "${short[@]}" --threads 1 --json generated.json
refused 'no case in common' kinebench compare generated.json room.json
exits 0 kinebench compare room.json room.json

# A mesh whose size has a recorded checksum is still checked against the scalar code.
awk 'BEGIN { for (i = 0; i < 1000; i++) print "v", i, 0, 0 "\nv", i, 1, 0 "\nv", i, 0, 1 "\nf -3 -2 -1" }' >fins.obj
exits 0 kinebench profile beams.sight --mesh fins.obj --iterations 1
has out 'beams.sight/size:1000/.*/mesh:fins'
has out 'the same as the scalar one'

exits 0 kinebench sweep threads --mesh 'my room.obj' --filter level --threads 2 --quick --repeat 1 --json sweep.json
has out 'beams.level, my_room'
holds sweep.json '.sweep.rows | length == 2 and all(.mesh == "my_room" and .size == 5)'

printf 'v 0 0 0\nv 1 0 0\nf 1 2 3\n' >broken.obj
refused 'broken.obj: line 3' kinebench run --mesh broken.obj
refused 'absent.obj: cannot read' kinebench sweep isa --mesh absent.obj
refused 'given twice' kinebench run --mesh fins.obj --mesh fins.obj
refused 'does not go with --size' kinebench run --mesh fins.obj --size 10
refused 'does not go with --scene' kinebench profile --mesh fins.obj --scene scene.json
refused 'no chosen workload has a level' kinebench run --mesh fins.obj --filter springs
refused 'overlap.pairs has no level' kinebench profile overlap.pairs --mesh fins.obj
refused 'a mesh has one size' kinebench sweep size --mesh fins.obj
refused 'would replace the input' kinebench run --mesh fins.obj --json fins.obj
