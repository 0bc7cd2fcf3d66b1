# shellcheck shell=bash
# Sourced by the end-to-end tests, which CTest calls with the paths of the two programs. Leaves the
# test in an empty folder of its own.
set -euo pipefail

program=$1
trial_program=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

kinebench() { "$program" "$@"; }
trial() { "$trial_program" "$@"; }

fail() {
    echo "FAILED: $*" >&2
    tail -n 40 out err >&2
    exit 1
}

# exits STATUS COMMAND...: runs it, with its output in the files out and err.
exits() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    [[ $status == "$1" ]] || fail "${*:2}: exit $status, not $1"
}

has() { grep -qE -- "$2" "$1" || fail "$1 lacks /$2/"; }
lacks() { ! grep -qE -- "$2" "$1" || fail "$1 has /$2/"; }
holds() { [[ $(jq "$2" "$1") == true ]] || fail "$1: not true: $2"; }

# refused PATTERN COMMAND...: exit 2, one line on stderr that matches, and nothing on stdout.
refused() {
    exits 2 "${@:2}"
    has err "$1"
    [[ $(wc -l <err) == 1 && ! -s out ]] || fail "${*:2}: more than one line"
}
