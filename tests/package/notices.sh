#!/usr/bin/env bash
# The licence notices, in the programs, the pages and the installed docs.
# Usage: notices.sh KINEBENCH MINI CMAKE BUILD
here=$(realpath "$(dirname "$0")")
# shellcheck source-path=SCRIPTDIR source=../commands/harness.sh
source "$here/../commands/harness.sh"
mini=$2
mit='Permission is hereby granted'

# has_notice FILE TITLE PATTERN...: that notice, up to the next, has each pattern.
has_notice() {
    awk -v title="==== $2 ====" '/^==== .* ====$/ || /^\*\/$/ { within = $0 == title } within' "$1" >notice
    for pattern in "${@:3}"; do
        has notice "$pattern"
    done
}

exits 0 "$mini" --licenses
mv out mini.txt
exits 0 kinebench --licenses
mv out kinebench.txt
exits 0 kinebench simulate "$here/../../datasets/scenes/swing.json" --steps 1 --replay replay.html
exits 0 kinebench report "$here/../promises/frozen/result.json" --html report.html
exits 0 "$3" --install "$4" --component notices --prefix installed
cat installed/share/doc/kinebench/notices/* >installed.txt

for file in mini.txt kinebench.txt installed.txt; do
    has_notice $file xxHash 'Yann Collet' 'Redistributions in binary form'
    [[ $(uname -m) != x86_64 ]] || has_notice $file SIMDe 'Evan Nemerson' "$mit"
done
for file in kinebench.txt installed.txt; do
    has_notice $file 'Google Benchmark' 'Apache License'
done
for file in replay.html kinebench.txt installed.txt; do
    has_notice $file three.js 'Copyright.*[Tt]hree.js [Aa]uthors' "$mit"
done
for file in report.html kinebench.txt installed.txt; do
    has_notice $file Chart.js 'Chart.js Contributors' 'Jukka Kurkela' "$mit"
done
