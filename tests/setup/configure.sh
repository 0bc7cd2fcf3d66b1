#!/usr/bin/env bash
# Configures the project in a folder whose name means something to regular expressions, globs and
# shells, and with dependencies that are too old or missing. It compiles next to nothing.
# Usage: configure.sh CMAKE SOURCE [CMAKE_OPTION...]
set -euo pipefail
cmake=$1 original=$2 options=("${@:3}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
odd="$scratch/c++ (1) [2]"
source=$odd/kinebench build=$odd/build
mkdir -p "$source"
cp -R "$original"/{CMakeLists.txt,README.md,bench,core,datasets,docs,jobs} "$source"

fail() {
    cat "$scratch/log" >&2
    echo "line ${BASH_LINENO[1]}: $1" >&2
    exit 1
}

passes() {
    "$cmake" "$@" >"$scratch/log" 2>&1 || fail "cmake failed"
}

# CMake wraps its messages.
says() {
    tr -s ' \n' ' ' <"$scratch/log" | grep -F -- "$1" >/dev/null || fail "it does not say '$1'"
}

# refuses MESSAGE CMAKE_OPTION...
refuses() {
    ! "$cmake" "$build" "${@:2}" >"$scratch/log" 2>&1 || fail "cmake passed"
    says "$1"
}

# compiles BUILD FOLDER...: whether every C file there has a rule.
compiles() {
    local file
    while read -r file; do
        grep -qF "\"file\": \"$file\"" "$1/compile_commands.json" || fail "no rule for $file"
    done < <(cd "$source" && find "${@:2}" -name '*.c' | while read -r f; do echo "$source/$f"; done)
}

# put FILE TEXT
put() {
    mkdir -p "${1%/*}"
    printf '%s\n' "$2" >"$1"
}

# Another project embeds it.
put "$odd/CMakeLists.txt" 'cmake_minimum_required(VERSION 3.20)
project(game C)
add_subdirectory(kinebench)'
passes -S "$odd" -B "$odd/game" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${options[@]}"
compiles "$odd/game" core/world core/play core/bvh jobs/pool.c

# The system's page libraries are too old, so it builds without the pages, and says why.
old=$scratch/old
put "$old/share/javascript/three/three.min.js" 'THREE.REVISION="90";'
put "$old/share/javascript/chart.js/chart.min.js" '/*! Chart.js v2.9.4 */'
passes -S "$source" -B "$build" "${options[@]}" "-DCMAKE_INCLUDE_PATH=$old"
says "Building without the replay"
says "three.min.js is version 90."
says "Building without the report. The report needs Chart.js 3.9"
says "chart.min.js is version 2.9.4."
compiles "$build" core/world bench/commands bench/workloads bench/scene/lists bench/output/replay
passes --build "$build" --target kinebench_commit

# Then npm's are taken.
put "$source/node_modules/three/build/three.min.js" '{revision:"111"}'
put "$source/node_modules/three/examples/js/controls/OrbitControls.js" ''
put "$source/node_modules/chart.js/dist/chart.min.js" '/*! Chart.js v3.9.1 */'
passes "$build"
grep -qx KINEBENCH_HAS_PAGES:INTERNAL=ON "$build/CMakeCache.txt" || fail "it has no pages"

# What the user names must be right.
refuses "is version 2.9.4" "-DKINEBENCH_CHART_JS=$old/share/javascript/chart.js/chart.min.js"

put "$old/benchmark/benchmarkConfig.cmake" ''
put "$old/benchmark/benchmarkConfigVersion.cmake" 'set(PACKAGE_VERSION 1.5.0)'
refuses '"benchmark" that is compatible with requested version "1.7"' "-Dbenchmark_DIR=$old/benchmark" \
    -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY "-DCMAKE_FIND_ROOT_PATH=$old" -UKINEBENCH_CHART_JS
says "version: 1.5.0"

if grep -q '^SIMDE_INCLUDE_DIR:PATH' "$build/CMakeCache.txt"; then # only x86 needs it
    put "$old/simde/simde-common.h" "$(printf '#define SIMDE_VERSION_%s\n' 'MAJOR 0' 'MINOR 7' 'MICRO 2')"
    refuses "needs SIMDe 0.7.4 or later" "-DSIMDE_INCLUDE_DIR=$old"
    says "has SIMDe 0.7.2"
fi
