# shellcheck shell=bash
# Installing and building, for the scripts in bench/, tests/run and CI. Source it. It never changes
# folder and talks only on stderr, so the caller's relative paths and output stay its own.

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." >/dev/null && pwd -P)
may_install=true
arguments=()

# Debian's names. PACKAGE:COMMAND is also satisfied by that command from any other source.
# shellcheck disable=SC2034 # the scripts that source this file use them
{
    bench_packages=(gcc:cc g++:c++ libc6-dev make:make cmake:cmake pkg-config:pkg-config
        libsimde-dev libxxhash-dev libjansson-dev libbenchmark-dev libhwloc-dev libtinygltf-dev)
    script_packages=(libjs-chart.js libjs-three)
    test_packages=("${script_packages[@]}" libbenchmark-tools python3-scipy libcmocka-dev
        assimp-testmodels jq:jq nodejs:node)
    page_packages=(npm:npm "chromium:${KINEBENCH_CHROMIUM:-chromium}"
        "firefox-esr:${KINEBENCH_FIREFOX:-firefox-esr}" libegl1 libgl1 libgles2 libgl1-mesa-dri)
    peer_packages=(libembree-dev libbullet-dev libcgal-dev libtbb-dev libgomp1)
    level_packages=(openarena-081-maps unzip:unzip)
    bunny_packages=(glmark2-data)
    house_packages=(assimp-testmodels assimp-utils:assimp)
}

say() {
    printf '%s\n' "$*" >&2
}

# Takes out --no-install, and leaves the rest in `arguments`.
read_arguments() {
    local argument
    for argument in "$@"; do
        if [[ $argument == --no-install ]]; then
            may_install=false
        else
            arguments+=("$argument")
        fi
    done
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1 </dev/null) || status=$?
    ((status == 0)) || say "$output"
    return "$status"
}

has_command() {
    command -v "$1" >/dev/null
}

has_package() {
    if [[ $1 == *:* ]] && has_command "${1#*:}"; then
        return 0
    fi
    dpkg-query --show --showformat '${db:Status-Status}\n' "${1%:*}" 2>/dev/null |
        grep -x installed >/dev/null
}

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=120 "$@"
}

# Where it may not or cannot install, it names the packages and lets the build try its luck: the
# same libraries may be there from another source.
install_packages() {
    local package missing=()
    for package in "$@"; do
        has_package "$package" || missing+=("${package%:*}")
    done
    ((${#missing[@]})) || return 0
    if ! has_command apt-get; then
        say "Needs these packages, by their Debian names: ${missing[*]}"
    elif ! $may_install; then
        say "Missing packages: ${missing[*]}"
    elif ((EUID != 0)) && ! has_command sudo; then
        say "Missing packages, for root to install: ${missing[*]}"
    else
        say "Installing: ${missing[*]}"
        # One unreachable source fails the update, yet the others may have all that is needed.
        apt_get update || true
        apt_get install --yes --no-install-recommends "${missing[@]}"
    fi
}

# install_from_conda_forge PREFIX PACKAGE...
install_from_conda_forge() {
    quietly micromamba create --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

# The packages of package-lock.json, unless node_modules already has them.
install_node_modules() {
    [[ $root/package-lock.json -nt $root/node_modules/.package-lock.json ||
        ! -d $root/node_modules/eslint ]] || return 0
    if $may_install && has_command npm; then
        say "Installing: the packages in package-lock.json"
        quietly npm ci --prefix "$root" --ignore-scripts --no-audit --no-fund
    else
        say "Missing packages, for the tests of pages: run npm ci"
    fi
}

# Only the libraries that the pages are drawn with. Fails if it may not or cannot install them.
install_page_libraries_from_npm() {
    $may_install && has_command npm || return
    say "Installing from npm: three.js and Chart.js"
    quietly npm ci --prefix "$root" --omit=dev --ignore-scripts --no-audit --no-fund --fetch-retries=0
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    local folder=$1
    shift
    # Without its progress lines, a failed build shows only the error.
    quietly cmake -S "$root" -B "$folder" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "$@"
}

processors() {
    nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
}

# build FOLDER TARGET...
build() {
    quietly cmake --build "$1" --target "${@:2}" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(processors)}"
}

# Only a first build takes long enough to need a word.
announce_first_build() {
    [[ -e $root/build/$1 ]] || say "Building $1..."
}
