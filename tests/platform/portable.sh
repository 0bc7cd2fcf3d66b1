#!/usr/bin/env bash
# The program on its POSIX fallback. Usage: portable.sh KINEBENCH PORTABLE SCENES
# shellcheck source-path=SCRIPTDIR source=../commands/harness.sh
source "$(dirname "$0")/../commands/harness.sh"
scene=$3/swing.json
portable() { trial "$@"; }

# It measures, and says what it cannot count.
exits 0 portable --quick --filter overlap.pairs --size 1000 --threads 1 --repeat 1 --json result.json
holds result.json '(.benchmarks | length) > 0 and .wrong_results == []'
has result.json 'this system has no perf_event_open'
lacks result.json '"(load|steal|governor|throttle)"'

# It reads the same scene, and writes the same state and the same page.
exits 0 kinebench simulate "$scene" --steps 5 --json linux.json --replay linux.html
exits 0 portable simulate "$scene" --steps 5 --json portable.json --replay portable.html
cmp linux.json portable.json || fail "the states differ"
cmp linux.html portable.html || fail "the pages differ"
