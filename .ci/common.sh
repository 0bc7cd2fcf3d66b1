# shellcheck shell=bash
# What the stages share. Sourcing it moves to the project's root.
set -euo pipefail
# shellcheck source=bench/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../bench/setup.sh"
cd -- "$root"

# in_turn COMMAND...: runs an installer, when no other is running.
in_turn() {
    mkdir -p build-locks
    {
        flock 9
        "$@" 9>&-
    } 9>build-locks/install
}

# A stage calls this after its installers. `.ci/run` starts each stage early for those alone.
end_installing() {
    [[ -z ${KINEBENCH_CI_INSTALL_ONLY:-} ]] || exit 0
}

# need PACKAGE...: installs those that are missing.
need() {
    local package
    for package in "$@"; do
        if ! has_package "$package"; then
            in_turn install_packages "$@"
            return
        fi
    done
}

main_packages=("${bench_packages[@]}" "${test_packages[@]}" "${peer_packages[@]}")
sanitizer_packages=("${bench_packages[@]}" "${test_packages[@]}" clang:clang libclang-rt-dev lld llvm)
need git:git ninja-build:ninja
# Make spends a fifth of a build on its own bookkeeping. A folder that is already configured keeps its tool.
! has_command ninja || export CMAKE_GENERATOR=Ninja

# The project's files that match git's patterns, one to a line, new ones included.
project_files() {
    local file
    git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
        [[ ! -f $file ]] || echo "$file"
    done
}

# configure_with_sanitizers FOLDER SANITIZERS. -O1 builds in a fraction of -O3's time, and line
# tables are all the debug information that a report needs.
configure_with_sanitizers() {
    local flags="-O1 -gline-tables-only"
    need "${sanitizer_packages[@]}"
    configure "$1" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
        "-DCMAKE_C_FLAGS_RELEASE=$flags" "-DCMAKE_CXX_FLAGS_RELEASE=$flags" \
        -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld "-DKINEBENCH_SANITIZE=$2" \
        -DKINEBENCH_TESTS=ON -DKINEBENCH_WERROR=ON
}

# Clang 14's sanitizers crash at random under the wider address randomisation of recent kernels.
sanitized() {
    if setarch --addr-no-randomize true 2>/dev/null; then
        setarch --addr-no-randomize "$@"
    else
        "$@"
    fi
}

# run_sanitized_tests FOLDER [CTEST_ARGS]
run_sanitized_tests() {
    sanitized ctest --test-dir "$1" --output-on-failure --no-tests=error \
        --parallel "$(processors)" --label-exclude pages "${@:2}"
}

# The GCC build that users get, but with warnings as errors and the peers from Debian.
configure_main_build() {
    need "${main_packages[@]}"
    configure build -DKINEBENCH_TESTS=ON -DKINEBENCH_WERROR=ON -DKINEBENCH_PEERS=ON
}
