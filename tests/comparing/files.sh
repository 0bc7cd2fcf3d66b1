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

# Google Benchmark writes these words for a counter that is not finite. In a string they stay.
jq '.context.note = "\\\" NaN" | .benchmarks[] += {a: "@NaN", b: "@-Infinity", c: ["@Infinity", "@-nan", "@inf"]}' new.json |
    sed -E 's/"@([^"]*)"/\1/' >plain.json
exits 0 kinebench compare plain.json new.json
has out '2 same'
exits 0 kinebench report plain.json --html plain.html
has plain.html '"b": ?null'
has plain.html '" NaN"'
sed -E 's/("items_per_second":) [0-9]+/\1 Infinity/' plain.json >new.json
refused 'new.json: benchmarks\[0\]: items_per_second must be a number from' kinebench compare plain.json new.json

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

# Within a suite the scores and the mean come first.
scores='def score(threads; value): {threads: threads, value: value, low: (value - 10), high: (value + 10)};
    def scores(one; two; all): .scores = {reference: "a machine", one_thread: score(1; one),
        all_threads: score(8; all), by_threads: [score(1; one), score(2; two), score(8; all)]};'
jq "$scores scores(1000; 2000; 5000)" old.json >scored.json
scored() { kinebench compare scored.json new.json "$@"; }
edit "$scores scores(1015; 1500; 6000) | rope.items_per_second /= 1.21"
exits 3 scored --json out.json --markdown out.md
sed -n 3,6p out >top
diff - top <<'END' || fail "the comparison does not lead with the scores"
Score on one thread: 1000 -> 1015, 1.5% higher (the intervals overlap)
Score on 2 threads: 2000 -> 1500, 25.0% lower
Score on all threads: 5000 -> 6000, 20.0% higher
Time for one item: +10.0%, as the geometric mean of 2 cases
END
has out.md '^- Score on all threads: 5000 -> 6000'
holds out.json '[.scores[].gain, .mean.change | . * 1000 | round] == [15, -250, 200, 100]'
edit "$scores"' scores(1; 2; 3) | .scores.reference = "another"'
exits 0 scored
has out 'No scores are compared: they are relative to different machines'
edit .
exits 0 scored
has out 'No scores are compared: the new file has none'

# Two suites are compared where the work is the same, and never on scores.
later="$scores scores(1; 2; 3) | .context.suite_version += 1 | rope.items_per_second /= 2"
edit "$later"
exits 3 scored
lacks out 'Score on'
while IFS=@ read -r change reason; do
    edit "$later | $change"
    exits 0 scored --json out.json
    has out "rope[^ ]* +not compared: $reason"
    has out '1 same, .*1 not compared\.'
    holds out.json '.scores == [] and .mean == {change: 0, cases: 1} and .rows[1].change == null'
    refused "new.json: suite_version is .*springs.rope.*$reason" scored --filter rope
done <<'END'
rope.label = "checksum:00000000000000ab"@its checksum changed
.cases[1].items *= 2@its count of items changed
del(rope.label, .cases)@no checksum
END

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
