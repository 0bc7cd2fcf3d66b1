#!/usr/bin/env bash
# The code that calls Google Benchmark and SIMDe, against conda-forge's newer versions of them.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

if ! has_command micromamba; then
    echo "Skipped, as it needs micromamba."
    exit 0
fi
install_packages "${bench_packages[@]}" jq:jq
folder=$root/build-newer
prefix=$folder/packages
[[ -d $prefix/include/simde ]] || install_from_conda_forge "$prefix" benchmark=1.9 simde=0.8
configure "$folder" -DKINEBENCH_WERROR=ON "-DCMAKE_PREFIX_PATH=$prefix"

# Every other use of SIMDe is in core/simd's headers, which this kernel includes for each ISA.
commands=$(jq --exit-status --raw-output \
    '.[] | select(.file | test("/(timing/shim.cpp|bvh/build_simd.c)$")) |
     "cd \(.directory | @sh) && \(.command)"' \
    "$folder/compile_commands.json")
while read -r command; do
    if [[ $command != *"$prefix/include"* ]]; then
        say "This does not use the newer headers: $command"
        exit 1
    fi
    bash -c "$command"
done <<<"$commands"
echo "The timing shim and the lanes compile with Google Benchmark 1.9 and SIMDe 0.8."
