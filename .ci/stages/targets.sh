#!/usr/bin/env bash
# The same checksums from other compilers, optimisation levels, lane widths, CPUs and systems. The
# files of bench/release are among them, but for linux-x86_64: zig takes a minute to build its musl,
# and the Windows file has the same kernels from the same compiler.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
# shellcheck source=bench/zig.sh
source bench/zig.sh

need clang:clang llvm qemu-user gcc-riscv64-linux-gnu libc6-dev-riscv64-cross wine wine64
in_turn install_zig
end_installing
configure_main_build
build build kinebench-mini

# SIMDe and xxHash are only headers, so the host's serve any target. They get a folder of their own,
# to keep the host's libc out of a cross compiler's sight.
folder=build-targets
mkdir -p $folder/include
ln -sf /usr/include/simde /usr/include/xxhash.h $folder/include/

size=67
checksums() {
    "$@" --size $size | tr -d '\r' | awk 'NR == 1 { print $4 } NR > 2 { print $1, $2, $3 }'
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

isas=()
for isa in scalar sse4 avx2 avx512; do
    ! build/kinebench-mini springs.tether --size 1 --isa $isa &>/dev/null || isas+=("$isa")
done

# agrees_on_each_isa NAME COMMAND...
agrees_on_each_isa() {
    for isa in "${isas[@]}"; do
        agrees "$1" "$isa" "${@:2}" --isa "$isa"
    done
}

fail() {
    say "$*"
    exit 1
}

# release TARGET: builds its file, which must stand alone.
release() {
    CMAKE_BUILD_PARALLEL_LEVEL=1 quietly bench/release "$1"
    inspect dist/kinebench-mini-"$1"*
}

# inspect FILE
inspect() {
    local needs symbols
    ! grep --quiet --fixed-strings -e "$root" -e /usr/include -- "$1" || fail "$1 holds a path of this machine."
    grep --quiet '==== xxHash ====' "$1" || fail "$1 lacks its notices."
    needs=$(llvm-readobj --needed-libs "$1" | sed -n 's/^  //p')
    ! grep -Ev '^(KERNEL32.dll|api-ms-win-crt-.*|/usr/lib/libSystem.B.dylib|)$' <<<"$needs" ||
        fail "$1 needs those libraries."
    symbols=$(llvm-readobj --symbols --coff-exports "$1")
    for marker in begin end region; do
        grep --quiet -E "Name: _?kb_profile_$marker\b" <<<"$symbols" || fail "$1 lacks kb_profile_$marker."
    done
}

# is_as_recorded NAME COMMAND...
is_as_recorded() {
    local table
    for threads in 1 3; do
        table=$("${@:2}" --threads $threads) || fail "$1: $table"
        [[ $table == *" ok "* && $table != *unrecorded* ]] || fail "$1: $table"
    done
    echo "$1: the recorded checksums on 1 and 3 threads"
}

check_aarch64() {
    release linux-aarch64
    # The others take minutes to emulate at a recorded size. The next line has them all, smaller.
    is_as_recorded linux-aarch64 qemu-aarch64 dist/kinebench-mini-linux-aarch64 springs \
        overlap.{pairs,clustered,query} beams.{level,sight} contacts.pile world.frame jobs play.{grapple,jump}
    agrees linux-aarch64 neon qemu-aarch64 dist/kinebench-mini-linux-aarch64
    # From any other folder, zig would build musl again.
    (cd "$release_folder/linux-aarch64" && bash "$root/tests/base/lanes/cross.sh" "$PWD/tools/cc")
}

check_windows() {
    # The overrides keep wine from fetching Mono and Gecko, and from adding to the desktop's menus.
    export WINEPREFIX=$root/$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=
    release windows-x86_64
    quietly wineboot --init
    trap 'wineserver --kill || true' EXIT
    is_as_recorded windows-x86_64 wine dist/kinebench-mini-windows-x86_64.exe
    agrees_on_each_isa windows-x86_64 wine dist/kinebench-mini-windows-x86_64.exe
    bash tests/windows/run.sh "$release_folder/windows-x86_64" wine
}

# check_macos CPU. Nothing here can run the file, so it is not worth optimising.
check_macos() {
    local file=$folder/macos-$1/kinebench-mini
    configure_with_zig "$root/$folder/macos-$1" "macos-$1" -DKINEBENCH_WERROR=ON -DCMAKE_C_FLAGS_RELEASE=-O0
    CMAKE_BUILD_PARALLEL_LEVEL=1 build "$folder/macos-$1" kinebench-mini
    inspect "$file"
    # An Arm Mac starts no program that lacks a signature.
    [[ $1 != aarch64 || $(llvm-objdump --macho --private-headers "$file") == *LC_CODE_SIGNATURE* ]] ||
        fail "$file is not signed."
    echo "macos-$1: links"
}

{
    check_windows
    build_mini riscv64 riscv64-linux-gnu-gcc -O2 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=riscv64
    agrees riscv64 scalar qemu-riscv64 $folder/riscv64/kinebench-mini
    check_macos x86_64
} &
first=$!
{
    agrees Nehalem sse4 qemu-x86_64 -cpu Nehalem build/kinebench-mini
    check_aarch64
    build_mini clang-O0 clang -O0 -DKINEBENCH_EMULATE_AVX512=ON
    agrees_on_each_isa clang-O0 $folder/clang-O0/kinebench-mini
    [[ ${isas[-1]} == avx512 ]] || agrees clang-O0 avx512 $folder/clang-O0/kinebench-mini --isa avx512
    check_macos aarch64
} &
second=$!
status=0
wait "$first" || status=1
wait "$second" || status=1
exit "$status"
