#!/usr/bin/env bash
# `kinebench profile` from the outside. Usage: command.sh KINEBENCH TRIAL SCENES
# shellcheck source-path=SCRIPTDIR source=../commands/harness.sh
source "$(dirname "$0")/../commands/harness.sh"
scenes=$3

exits 0 trial profile trial.right --size 1000 --iterations 7
has out '^Iterations +7$'
has out '^Items +7,000 things$'
has out 'threads:1$'
has out 'the recorded one'

# A wrong result ends the loop, however late it comes, and leaves no summary and no trace.
exits 1 trial profile trial.once --size 1000 --iterations 50 --trace wrong.json
has err 'the checksum is'
[[ ! -s out && ! -e wrong.json ]] || fail "a wrong result left something behind"
exits 1 trial profile trial.stale --size 1000 --seconds 3600

refused 'did you mean springs.rope' kinebench profile springs.rop
refused 'needs a WORKLOAD' kinebench profile
refused 'does not go with --seconds' kinebench profile springs.rope --iterations 1 --seconds 1
refused 'no variant "mine"; it has .*tuned' kinebench profile springs.rope --variant mine
refused 'does not go with a workload' kinebench profile springs.rope --scene "$scenes/corridor.json"

# A stand-in for perf, which notes each command before it answers.
mkfifo control answers
touch plain
refused 'control: nothing reads it' trial profile trial.right --control control,answers
refused 'plain: not a FIFO' trial profile trial.right --control plain
exec 3<>control 4<>answers
for _ in 1 2 3 4 5 6; do
    read -r -t 60 -u 3 command
    echo "$command" >>commands
    printf 'ack\n\0' >&4
done &
exits 0 trial profile trial.right --size 1000 --iterations 3 --control control,answers
wait
[[ $(xargs <commands) == "enable disable enable disable enable disable" ]] || fail "$(<commands)"

exits 0 kinebench profile world.frame --size 100 --threads 2 --iterations 1 --trace -
has err '^Iterations +1$'
holds out '[.traceEvents[] | select(.name == "thread_name").args.name] == ["worker 0", "worker 1"]'
holds out '["narrow", "substeps", "beams"] - [.traceEvents[] | select(.cat == "phase").name] == []'
holds out 'any(.traceEvents[]; .cat == "range" and .args.end > .args.begin)'
# shellcheck disable=SC2016 # jq's variable
holds out '.traceEvents | (.[] | select(.cat == "frame").dur) as $frame |
    all(.[] | select(.ph == "X"); .ts >= 0 and .ts + .dur <= $frame + 0.002)'

exits 0 kinebench profile --scene "$scenes/corridor.json" --steps 2 --iterations 2 --trace scene.json
has out '^Items +4 frames$'
holds scene.json 'any(.traceEvents[]; .cat == "phase" and .name == "beams")'

counted=(kinebench profile springs.tether --size 100 --iterations 3)
exits 0 "${counted[@]}" --counters --json counted.json
has out '^Clock: [0-9.]+ GHz'
has out '^workload .* cycles'
lacks out '.{101}'
holds counted.json '.benchmarks | length == 1 and .[0].iterations == 3'
holds counted.json '.benchmarks[0] | .clock_hz > 1e6 and .clock_hz < 1e10 and
    (.cycles_per_item or (.estimated_cycles_per_item * .items_per_second / .clock_hz - 1 | fabs) < 1e-6)'
exits 0 "${counted[@]}" --json -
holds out '.context.profile and .context.numa_nodes >= 1'
refused '^kinebench: --event: none/r1/: ' "${counted[@]}" --event none/r1/
refused 'limit of 8' "${counted[@]}" --event=r{1..9}
if "${counted[@]}" --event software/config=1,name=time/ --json counted.json >out 2>err; then
    has out 'event_time_per_item$'
    holds counted.json '.benchmarks[0].event_time_per_item > 0'
else
    has err 'cannot open its counters'
fi
