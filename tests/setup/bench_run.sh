#!/usr/bin/env bash
# Runs a copy of bench/run with a PATH of fakes, so nothing is really installed or built.
set -euo pipefail
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
project="$scratch/a checkout"
mkdir -p "$project/bench" "$project/build" "$scratch/bin" "$scratch/home"
cp "$1/bench/run" "$1/bench/setup.sh" "$project/bench"
for tool in bash dirname env grep mkdir nproc readlink rm touch; do
    ln -s "$(command -v "$tool")" "$scratch/bin"
done

# fake PATH BODY: a program that records its call, and then runs BODY.
fake() {
    printf '#!/usr/bin/env bash\necho "%s $*" >>"%s"\n%s\n' "${1##*/}" "$scratch/calls" "$2" >"$1"
    chmod +x "$1"
}

# run EXPECTED_STATUS [ARGS]
run() {
    local status=0
    : >"$scratch/calls"
    (cd "$scratch/home" && PATH=$scratch/bin "$project/bench/run" "${@:2}") \
        >"$scratch/out" 2>"$scratch/err" || status=$?
    ((status == $1)) || fail "exit $status, not $1"
}

fail() {
    echo "line ${BASH_LINENO[1]}: $1" >&2
    tail "$scratch"/{calls,out,err} >&2
    exit 1
}

has() {
    grep --quiet -- "$2" "$scratch/$1" || fail "$1 lacks '$2'"
}

lacks() {
    ! grep --quiet -- "$2" "$scratch/$1" || fail "$1 has '$2'"
}

fake "$scratch/bin/dpkg-query" 'echo installed'
fake "$scratch/bin/apt-get" 'echo chatter'
fake "$scratch/bin/sudo" '"$@"'
fake "$scratch/bin/cmake" 'echo chatter'
fake "$project/build/kinebench" 'pwd; printf "[%s]" "$@"; exit 3'
fake "$project/build/kinebench-peers" 'printf "[%s]" "$@"'

# It is quiet, and keeps the user's folder, arguments and exit status.
run 3 --scene 'my scene.json' ''
has out "^$scratch/home\$"
has out '^\[--scene\]\[my scene.json\]\[\]$'
lacks out chatter
lacks err .
lacks calls apt-get

# It installs only what is missing, and says so.
fake "$scratch/bin/dpkg-query" '[[ $* != *libsimde-dev ]] && echo installed'
run 3
has err '^Installing: libsimde-dev$'
has calls '^apt-get .*install .*recommends libsimde-dev$'

run 3 list --no-install
has err libsimde-dev
has out '^\[list\]$'
lacks calls apt-get

rm "$scratch/bin/apt-get"
run 3
has err 'Debian names: libsimde-dev$'

# It builds all that `cmake --install` needs.
has calls '--target kinebench kinebench_installed'

# Without the pages' libraries it still runs, and it asks npm for them if it may.
echo KINEBENCH_HAS_PAGES:INTERNAL=OFF >"$project/build/CMakeCache.txt"
run 3
has err 'without the HTML pages'
fake "$scratch/bin/npm" 'exit 1'
run 3
has err 'without the HTML pages'
fake "$scratch/bin/npm" "rm '$project/build/CMakeCache.txt'"
run 3 --no-install
lacks calls npm
run 3
has calls '^npm ci .*--omit=dev'
lacks err 'without the HTML pages'

# The peers run without micromamba, and after it fails. It is not asked again once it succeeds.
run 0 peers --quick
has out '^\[--quick\]$'
has calls 'KINEBENCH_PEERS=ON'
fake "$scratch/bin/micromamba" 'exit 1'
run 0 peers
has err 'micromamba failed'
fake "$scratch/bin/micromamba" "mkdir '$project/build/peers-env'"
run 0 peers
has calls '--override-channels --channel conda-forge'
run 0 peers
lacks calls micromamba

# A failed build shows its output, and no older program runs.
fake "$scratch/bin/cmake" 'echo broken; exit 1'
run 1
has err broken
lacks out .
