#!/usr/bin/env bash
# Bad usage gets exit 2 and one line, and an interrupted run leaves no file.
# shellcheck source=tests/commands/harness.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/harness.sh"

refused 'did you mean verify' kinebench verfy
refused 'unknown command; --help lists them$' kinebench juggle
refused 'unknown option; --help lists them$' kinebench --colour
refused 'unknown flag$' kinebench --benchmark_juggle=a
refused 'unknown workload; the list command names them$' kinebench profile juggling
refused 'did you mean --threads' kinebench --thread 2
refused 'not an option of info' kinebench info --size 5
refused 'matches no workload' kinebench --filter nothing
refused 'matches no workload' kinebench list --filter nothing
refused 'not a regular expression' kinebench --filter '('
refused 'limit of 16,777,216' kinebench --size 16777217
refused 'limit of 1,024' kinebench --threads 1025
refused 'this CPU cannot run' kinebench --isa neon,sse4
refused 'missing/r.json: cannot write' kinebench --json missing/r.json
refused 'missing/r.json: cannot write' kinebench --benchmark_out=missing/r.json
refused 'same place' kinebench --json - --csv -
refused 'same place' kinebench --json r --benchmark_out=./r
refused 'same place' kinebench --csv - --benchmark_format=json
refused 'did you mean --benchmark_filter' kinebench --benchmark_fliter=a
refused 'not a regular expression' kinebench '--benchmark_filter=['
refused 'leaves no case' kinebench --benchmark_filter=nothing
refused 'not a time' kinebench --benchmark_min_time=nan
refused 'KEY=VALUE' kinebench --benchmark_context=a
refused 'only with --scene' kinebench --steps 3
refused 'absent.json: cannot read' kinebench --scene absent.json
refused 'does not go with' kinebench --scene absent.json --size 5
refused 'does not go with' kinebench verify --record sums.csv --isa scalar

echo '{"version": 1, "bodeis": []}' >typo.json
refused 'typo.json.*bodeis' kinebench --scene typo.json
refused 'replace the input' kinebench --scene typo.json --json typo.json

refused 'trial.huge at size 16,777,216: needs about' trial --filter 'right|huge' --size 16777216
refused 'trial.greedy.*out of memory' trial --filter greedy --json r.json

to_full_disk() { "$@" >/dev/full; }
refused 'stdout: cannot write: No space left' to_full_disk kinebench list

echo old >r.json
exits 124 timeout --signal=INT 0.3 "$trial_program" --filter right --repeat 1000 --json r.json
[[ $(cat r.json) == old && -z $(find . -name '.kinebench*') ]] || fail "a file was left behind"
