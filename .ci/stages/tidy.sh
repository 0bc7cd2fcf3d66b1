#!/usr/bin/env bash
# clang-tidy on every C and C++ file, or on those named: bash .ci/stages/tidy.sh jobs/loop.c
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

need clang-tidy:clang-tidy libomp-dev
end_installing
configure_main_build

# clang-tidy checks a file once for each way that it is compiled. Keep one. For the job system's
# fallback, that is the one that leaves it any code. For a SIMD file it is SSE4, whose headers are
# the shortest, but one file each brings in the lanes of the other ISAs.
mkdir -p build/tidy
jq 'def only(pattern): map(select(.command | test(pattern)))[0];
    group_by(.file) | map(only("KB_PORTABLE.*system_portable") //
        only("KB_TARGET_AVX2.*/build_simd.c|KB_TARGET_AVX512.*/traversal_simd.c") //
        only("KB_TARGET_SSE4") // .[0])' \
    build/compile_commands.json >build/tidy/compile_commands.json
compiled=$(jq --raw-output '.[].file' build/tidy/compile_commands.json)

files=()
while read -r file; do
    if grep --quiet --line-regexp --fixed-strings -- "$root/$file" <<<"$compiled"; then
        files+=("$file")
    elif [[ $file == bench/programs/peers/* ]]; then
        echo "$file: skipped, as its peer is not installed"
    else
        say "$file: no target compiles it"
        exit 1
    fi
done < <(if (($#)); then project_files "$@"; else project_files '*.c' '*.cc' '*.cpp'; fi)

# The analyser spends most of its default 225,000 nodes a function on unrolling the same loops.
budget=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=15000})
printf '%s\n' "${files[@]}" |
    xargs -d '\n' -n 1 -P "$(processors)" clang-tidy --quiet -p build/tidy "${budget[@]}" 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
