#!/usr/bin/env bash
# `kinebench simulate` from the outside. Usage: simulate.sh KINEBENCH SCENES
set -euo pipefail

kinebench=$1
scenes=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "failed: $*" >&2
    exit 1
}

# refuses TEXT ARGUMENTS...: exit 2, nothing on stdout, and one line that holds TEXT.
refuses() {
    local status=0
    "$kinebench" simulate "${@:2}" >out 2>err || status=$?
    [[ $status == 2 && ! -s out && $(wc -l <err) == 1 && $(<err) == *"$1"* ]] ||
        fail "${*:2}: exit $status: $(<err)"
}

for scene in "$scenes"/*.json; do
    "$kinebench" simulate "$scene" --steps 5 --isa scalar --threads 1 --json one.json 2>err
    [[ ! -s err ]] || fail "$scene: $(<err)"
    "$kinebench" simulate "$scene" --steps 5 --threads 3 --json - >many.json
    cmp one.json many.json || fail "$scene depends on the ISA or the threads"
    summary=$("$kinebench" simulate "$scene" --steps 5)
    [[ $summary == *"Checksum  $(jq -r .checksum one.json)" ]] || fail "$scene: $summary"
done

echo '{"version": 1, "bodies": [{"shape": "sphere", "radius": 1, "position": [0, -999999, 0]}]}' \
    >falling.json
[[ $("$kinebench" simulate falling.json --steps 50) == *"1 body died"* ]] || fail "no death shown"
"$kinebench" simulate falling.json --steps 50 --json - 2>err | jq -e '.escaped == 1' >out
[[ $(<err) == *"1 body died"* ]] || fail "no death shown beside --json"

# warns TEXT LISTS: a scene with these lists runs under both commands, with one line that holds TEXT.
warns() {
    echo "{\"version\": 1, $2}" >odd.json
    "$kinebench" simulate odd.json --steps 1 >out 2>err
    [[ $(wc -l <err) == 1 && $(<err) == *"warning: odd.json: $1"* ]] || fail "$2: $(<err)"
    "$kinebench" run --scene odd.json --steps 1 --threads 1 --repeat 2 --benchmark_min_time=1x \
        >out 2>run.err
    cmp err run.err || fail "$2: $(<run.err)"
}

ball='{"shape": "sphere", "radius": 1}'
warns 'bodies[1].radius: ' '"bodies": ['"$ball"', {"shape": "sphere", "radius": 1e-12}]'
warns 'bodies[0].half_extents: ' '"bodies": [{"shape": "box", "half_extents": [500, 9, 9]}]'
warns 'bodies[0].half_extents: ' '"bodies": [{"shape": "box", "half_extents": [1, 1e-4, 1]}]'
warns 'bodies[0].shape: ' '"bodies": [{"shape": "capsule", "radius": 1, "half_height": 200}]'
warns 'bodies[0].radius: applies only' \
    '"bodies": [{"shape": "box", "half_extents": [1, 1, 1], "radius": 1}]'
warns 'bodies[1].mass: 1e+20 kg is' '"bodies": ['"$ball"', {"shape": "sphere", "radius": 1, "mass": 1e20}]'
warns 'bodies[1].mass: 100000 kg against the 1 kg of bodies[0].mass' \
    '"bodies": ['"$ball"', {"shape": "sphere", "radius": 1, "mass": 1e5}]'
warns 'generators[0].body.mass: ' \
    '"generators": [{"kind": "field", "count": 1000, "body": {"mass": 1e-9}}]'
[[ $(<err) == *"(1,000 bodies in all)" ]] || fail "$(<err)"

"$kinebench" run --scene "$scenes/laser-duel.json" --threads 1 --repeat 1 \
    --benchmark_min_time=2x --json - >timed.json
jq -e '.cases[0] | .frames.count == 100 and .frames.p99 >= .frames.median and
    (["narrow", "substeps", "beams"] - (.phases | keys) == [])' timed.json >out ||
    fail "no breakdown: $(jq -c .cases timed.json)"

"$kinebench" simulate "$scenes/swing.json" --steps 30 --json plain.json
"$kinebench" simulate "$scenes/swing.json" --steps 30 --json recorded.json --replay - >swing.html
cmp plain.json recorded.json || fail "recording changed the state"
[[ $(tail -n 1 swing.html) == *"</html>" ]] || fail "stdout holds more than the page"

mkdir level
printf 'v 0 0 0\nv 1 0 0\nf 1 2 3\n' >level/bad.obj
echo '{"version": 1, "bodies": [{"shape": "mesh", "file": "bad.obj"}]}' >level/mesh.json
refuses "level/mesh.json: bodies[0].file: level/bad.obj: line 3" level/mesh.json --steps 1 --json new
[[ ! -e new ]] || fail "a refused scene left an output"
refuses "absent.json" absent.json --steps 1
refuses "--steps" falling.json
refuses "would replace the input" falling.json --steps 1 --json ./falling.json
refuses "absent/state.json" falling.json --steps 1 --json absent/state.json
