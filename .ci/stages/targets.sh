#!/usr/bin/env bash
# The same checksums from other compilers, optimisation levels, lane widths and CPUs.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

install_packages clang:clang qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
    gcc-riscv64-linux-gnu libc6-dev-riscv64-cross
configure_main_build
build build kinebench-mini

# SIMDe and xxHash are only headers, so the host's serve any target. They get a folder of their own,
# to keep the host's libc out of a cross compiler's sight.
folder=build-targets
mkdir -p $folder/include
ln -sf /usr/include/simde /usr/include/xxhash.h $folder/include/

size=67
checksums() {
    "$@" --size $size | awk 'NR == 1 { print $4 } NR > 2 { print $1, $2, $3 }'
}
checksums build/kinebench-mini --isa scalar | tail -n +2 >$folder/expected.txt

# agrees NAME ISA COMMAND...
agrees() {
    checksums "${@:3}" | diff --unified=0 --label "$1" --label expected - <(echo "$2," && cat $folder/expected.txt)
    echo "$1: the same $(wc -l <$folder/expected.txt) checksums on $2"
}

# build_mini NAME COMPILER FLAGS [CMAKE_OPTION...]
build_mini() {
    configure "$folder/$1" -DKINEBENCH_BENCH=OFF -DKINEBENCH_WERROR=ON "-DCMAKE_C_COMPILER=$2" \
        "-DCMAKE_C_FLAGS_RELEASE=$3" "-DSIMDE_INCLUDE_DIR=$root/$folder/include" \
        "-DXXHASH_INCLUDE_DIR=$root/$folder/include" "${@:4}"
    CMAKE_BUILD_PARALLEL_LEVEL=1 build "$folder/$1" kinebench-mini
}

# cross CPU FLAGS ISA
cross() {
    build_mini "$1" "$1-linux-gnu-gcc" "$2" -DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_SYSTEM_PROCESSOR=$1"
    agrees "$1" "$3" "qemu-$1" "$folder/$1/kinebench-mini"
}

isas=()
for isa in scalar sse4 avx2 avx512; do
    ! build/kinebench-mini springs.tether --size 1 --isa $isa &>/dev/null || isas+=("$isa")
done

# native NAME COMPILER FLAGS [CMAKE_OPTION...], on every ISA of this CPU
native() {
    build_mini "$@"
    for isa in "${isas[@]}"; do
        agrees "$1" "$isa" "$folder/$1/kinebench-mini" --isa "$isa"
    done
}

{
    cross aarch64 -O2 neon
    cross riscv64 -O2 scalar
    native gcc-O0 gcc -O0
} &
first=$!
{
    agrees Nehalem sse4 qemu-x86_64 -cpu Nehalem build/kinebench-mini
    native clang-O3 clang -O3
    native clang-O0 clang -O0 -DKINEBENCH_EMULATE_AVX512=ON
    agrees emulated avx512 $folder/clang-O0/kinebench-mini --isa avx512
} &
second=$!
status=0
wait "$first" || status=1
wait "$second" || status=1
exit "$status"
