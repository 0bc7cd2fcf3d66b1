#!/usr/bin/env bash
# The program on its POSIX fallback. Usage: portable.sh KINEBENCH PORTABLE SCENES
here=$(realpath "$(dirname "$0")")
# shellcheck source-path=SCRIPTDIR source=../commands/harness.sh
source "$here/../commands/harness.sh"
scene=$3/swing.json
portable() { trial "$@"; }

# It measures, and says what it cannot count.
exits 0 portable --quick --filter overlap.pairs --size 1000 --threads 1 --repeat 1 --json result.json
holds result.json '(.benchmarks | length) > 0 and .wrong_results == []'
has result.json 'this system has no perf_event_open'
lacks result.json '"(load|steal|governor|throttle)"'

# It cannot pin a thread, and so does not try unless it is told to.
refused 'not supported here' portable --quick --filter overlap.pairs --pin cores
exits 0 portable compare --exec "$trial_program" "$trial_program" --filter jobs.dispatch \
    --size 1000 --seconds 1 --threshold 99 --json -
holds out '.rows[0].old.samples > 0'
HWLOC_XMLFILE=$here/../commands/hybrid.xml exits 0 portable --benchmark_list_tests
lacks out 'core:'

# It reads the same scene, and writes the same state and the same page.
exits 0 kinebench simulate "$scene" --steps 5 --json linux.json --replay linux.html
exits 0 portable simulate "$scene" --steps 5 --json portable.json --replay portable.html
cmp linux.json portable.json || fail "the states differ"
cmp linux.html portable.html || fail "the pages differ"
