#!/usr/bin/env bash
# compare on result files: a real one, whose rates are replaced so that no verdict rests on a clock.
# shellcheck source=tests/commands/harness.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../commands/harness.sh"

exits 0 kinebench run --filter springs --size 1000 --isa best --threads 1 --repeat 5 \
    --benchmark_min_time=1x --json real.json
jq '.benchmarks[] |= (.items_per_second = 1e6 + 1e3 * (.repetition_index // 0))' real.json >old.json

# edit FILTER: makes new.json, where `rope` stands for the entries of springs.rope.
edit() { jq "def rope: .benchmarks[] | select(.name | test(\"rope\")); $1" old.json >new.json; }
compare() { kinebench compare old.json new.json "$@"; }

edit .
exits 0 compare
has out '0 slower, 0 faster, 2 same'

edit 'rope.items_per_second /= 1.2'
exits 3 compare --json out.json --markdown out.md
has out 'springs.rope/.* \+20.0% +\+19\.[0-9]% to \+20\.[0-9]% +slower$'
has out.md 'springs.rope/.*\*\*slower\*\*'
holds out.json '[.rows[].verdict] == ["same", "slower"] and (.rows[1].change * 100 | round) == 20'
exits 0 compare --threshold 25
exits 0 compare --threshold 20
has out "rope.*can't tell"
exits 0 compare --filter 'tether$'
lacks out rope
exits 0 kinebench compare new.json old.json --json -
holds out '.rows[1].verdict == "faster"'

edit 'rope.items_per_second /= 2 | .benchmarks |= map(select(.repetition_index == 0))'
exits 0 compare
has out "too few repeats +can't tell"

edit 'rope.label = "checksum:00000000000000ab" | .context.cpu = "Another"'
exits 0 compare
has out 'rope.*same, CHECKSUM CHANGED'
has out 'The machines differ in cpu: .* -> Another'

for loss in 'del(rope.label)' 'rope.label = null' 'rope.label = ""' 'rope.label = "checksum:a note"'; do
    edit "$loss"' | .cases[].checksum = "00000000000000ab"'
    exits 0 compare
    has out 'rope.*same, CHECKSUM CHANGED'
done
edit 'del(rope.label)'
exits 0 compare --json -
holds out '[.rows[].checksum_changed] == [false, false]'
edit 'del(rope.label, .cases)'
exits 0 compare --json out.json --markdown out.md
has out 'rope.*same, checksum not compared'
has out.md '1 with checksums not compared'
holds out.json '[.rows[].checksum_changed] == [false, null]'
edit '{context: {}, benchmarks} | del(.benchmarks[].label)'
exits 0 kinebench compare new.json new.json
has out '2 same, .*2 with checksums not compared'
refused 'new.json: not a Kinebench result file' kinebench report new.json --html page.html

edit 'rope.run_name = "springs.new"'
exits 0 compare
has out 'springs.rope.*missing in new'
has out 'springs.new.*missing in old'

edit '.wrong_results = [first(rope) | .error_message = "a knot"] | del(rope)'
exits 1 compare
has out 'rope.*wrong in new: a knot'
exits 0 kinebench compare new.json old.json
has out 'wrong in old'

# shellcheck disable=SC2016 # the backticks are the text under test
{
    edit '.context.cpu = "`<b>|\n@you\u001b"'
    exits 0 compare --markdown -
    has out '-> `.<b>¦\?@you\?`$'
}

edit '.context.suite_version += 1'
refused 'new.json: suite_version is' compare
edit '.benchmarks[2].items_per_second = 0'
refused 'new.json: benchmarks\[2\]: items_per_second' compare
edit '.benchmarks |= map(select(.run_type == "aggregate"))'
refused 'new.json: .*no repetitions' compare
edit '.benchmarks[].run_name = "other"'
refused 'no case in common' compare
edit 'del(.context.suite_version)'
refused 'new.json: not a Kinebench result file' compare
edit '[1]'
refused 'new.json: not a result file' compare
head -c 900 old.json >new.json
refused 'new.json: line [0-9]+' compare
truncate -s 257M new.json
refused 'new.json: .*256 MiB' compare
refused 'new.json: .*256 MiB' kinebench report old.json new.json --html page.html
[[ ! -e page.html ]] || fail "a page was left behind"
refused 'matches no workload' kinebench compare old.json old.json --filter nothing
refused 'only with --exec' kinebench compare old.json old.json --size 1000
refused 'needs OLD NEW' kinebench compare old.json

# Google Benchmark's own tool, with the Python that Debian installs it for.
jq '(.benchmarks[] | select(.name | test("rope")).real_time) *= 2' real.json >new.json
exits 0 /usr/bin/python3 /usr/share/benchmark/compare.py --no-color benchmarks real.json new.json
has out 'springs.rope/size:1000/isa:best/threads:1 +\+1\.0000'
has out 'springs.tether/size:1000/isa:best/threads:1 +\+0\.0000'
has out 'U Test'
