#!/usr/bin/env bash
# compare --exec. The verdicts come from scripted programs, so that none rests on a clock.
here=$(realpath "$(dirname -- "${BASH_SOURCE[0]}")")
# shellcheck source=tests/commands/harness.sh
source "$here/../commands/harness.sh"
heavier=$3

# scripted NAME SETTING...: makes a program of scripted.sh with those settings.
scripted() {
    printf '#!/usr/bin/env bash\n%s\nsource %q\n' "${*:2}" "$here/scripted.sh" >"$1"
    chmod +x "$1"
}
compare() { kinebench compare --exec --seconds 1 "$@"; }

# The requests of protocol 1, word for word: older programs send these, and must be understood.
exits 0 kinebench compare --exec - <<'END'
{"run": 1}
{"open": "springs.rope", "size": "1000", "isa": "best", "threads": "1", "pin": "none", "seed": "1"}
{"run": 2, "a later key": true}
{"open": "nothing", "size": "1000"}
not JSON
END
jq -s . out >replies
holds replies '.[0] | .kinebench_turns == 1 and .suite_version > 0 and (.workloads | length) > 5'
holds replies '(.[2] | .parts > 0 and .items > 0 and (.checksum | length) == 16) and .[3].seconds > 0'
holds replies 'map(has("error")) == [false, true, false, false, true, true]'

KINEBENCH_SLOWED=springs.tether exits 0 compare "$program" "$heavier" --filter springs.tether --size 1000 --threshold 99 --json -
holds out '.rows | length == 1 and (.[0] | .old.samples >= 6 and .old.checksum == .new.checksum)'

exits 1 compare "$trial_program" "$trial_program" --filter 'stale|once' --size 1000
has out 'trial.stale.*wrong in new: the checksum is'
has out 'trial.once.*wrong in (old|new)'
refused 'in trial.greedy/.*memory' compare "$trial_program" "$trial_program" --filter greedy --isa scalar

# One part of four takes 40% longer, which a median over single parts would not see.
scripted old
scripted 'new; a name with spaces' last_part=14
exits 3 compare old 'new; a name with spaces' --json -
holds out '.rows[0] | .verdict == "slower" and (.change * 1000 | round) == 100'
[[ $(grep -c '^old start' log) == 7 ]] || fail "not one start to list, and one for each of 6 runs"
[[ $(grep -v start log | uniq -c | awk '$1 > 2' | wc -l) == 0 ]] || fail "they did not take turns"

# A slowdown in a few parts of a long iteration counts by its share of the time.
scripted long parts=32
scripted longer parts=32 last_part=14
exits 3 compare long longer --json -
holds out '.rows[0] | (.change * 1000 | round) == 100 and (.old.seconds_per_item * 1e4 | round) == 32'

# Processes that are each steady, but differ among themselves, give a wide interval.
# shellcheck disable=SC2016 # the scripted program expands it
scripted moody 'last_part=$(($(grep -c "^moody start" log) % 2 ? 10 : 20))'
exits 0 compare old moody --threshold 12 --json -
holds out '.rows[0] | (.verdict | startswith("can")) and .high - .low > 0.02'

scripted other checksum=ff 'workloads=\"a.b\",\"a.c\"'
exits 0 compare old other
has out 'a.b/.*same, CHECKSUM CHANGED'
has out 'a.c/.*missing in old'

scripted later suite_version=2 last_part=14
exits 3 compare old later
has out 'Suite 1 against suite 2'
scripted changed suite_version=2 checksum=ff
refused 'changed: suite_version is 2.*a.b/.*its checksum changed' compare old changed
scripted dying 'before_run="kill -KILL $$"'
refused 'dying: in a.b/.*signal 9' compare old dying
scripted leaving "before_run='exit 7'"
refused 'leaving: in a.b/.*status 7' compare leaving old
scripted foreign 'echo Hello; echo Usage >&2; exit;'
refused 'foreign: does not start as a kinebench program' compare old foreign
refused 'absent: cannot run: No such file' compare old absent
refused 'replies: cannot run: Permission denied' compare replies old
