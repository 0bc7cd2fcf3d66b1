# shellcheck shell=bash
# Cross-compiling with zig, for bench/release and CI. Source it; it brings in setup.sh.
# shellcheck source=bench/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

# shellcheck disable=SC2034 # the scripts that source this file use it
release_targets=(linux-x86_64 linux-aarch64 windows-x86_64 macos-aarch64 macos-x86_64)
release_folder=$root/build-release
export ZIG_GLOBAL_CACHE_DIR=$release_folder/cache ZIG_LOCAL_CACHE_DIR=$release_folder/cache

# Sets `zig`, `zig_library` and `zig_licence`.
install_zig() {
    install_packages cmake:cmake make:make libsimde-dev libxxhash-dev
    local prefix=$release_folder/zig package
    zig=${ZIG:-$prefix/bin/zig}
    if [[ -z ${ZIG:-} && ! -e $prefix/LICENSE ]]; then
        if ! $may_install || ! has_command micromamba; then
            say "Needs zig 0.15: let micromamba install it from conda-forge, or set ZIG to its path."
            exit 2
        fi
        say "Installing from conda-forge into build-release/zig: zig"
        rm -rf -- "$prefix"
        install_from_conda_forge "$prefix" zig=0.15
        # conda keeps a package's licence in its cache, and zig's own tarball beside the program.
        package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$prefix"/conda-meta/zig-0*.json)
        cp -- "$(find "$package/info/licenses" -name LICENSE -print -quit)" "$prefix/LICENSE"
    fi
    zig_library=$(cd / && realpath -- "$("$zig" env | sed -n 's/.*lib_dir = "\(.*\)".*/\1/p')")
    for zig_licence in "$zig_library"/{..,../..}/LICENSE; do
        [[ ! -f $zig_licence ]] || return 0
    done
    say "$zig: its LICENSE, which the programs must carry, is not beside $zig_library"
    exit 2
}

# write_tool FILE ARGUMENT...: CMake wants each tool to be one program.
write_tool() {
    printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "$zig" "${@:2}")" >"$1"
    chmod +x "$1"
}

# configure_with_zig FOLDER TARGET [CMAKE_OPTION...]
configure_with_zig() {
    local folder=$1 cpu=${2#*-} triple system notices=("Zig's runtime library=$zig_licence")
    case $2 in
    linux-*)
        triple=$cpu-linux-musl system=Linux
        notices+=("musl=$zig_library/libc/musl/COPYRIGHT")
        ;;
    windows-*)
        triple=$cpu-windows-gnu system=Windows
        notices+=("MinGW-w64=$zig_library/libc/mingw/COPYING")
        ;;
    macos-*) triple=$cpu-macos.11.0 system=Darwin ;;
    esac
    # SIMDe and xxHash are only headers, so the host's serve any target. They get a folder of their
    # own, to keep the host's libc out of sight.
    mkdir -p -- "$folder/tools/include"
    ln -sf /usr/include/simde /usr/include/xxhash.h "$folder/tools/include/"
    # Left alone, zig adds debug information, which holds paths, and spends a register on frames.
    write_tool "$folder/tools/cc" cc -target "$triple" -g0 -fomit-frame-pointer -fno-sanitize=undefined
    write_tool "$folder/tools/ar" ar
    write_tool "$folder/tools/ranlib" ranlib
    # zig turns -O3 into -O2, unless it goes straight to Clang.
    configure "$folder" -DKINEBENCH_BENCH=OFF -DKINEBENCH_INSTALL=OFF \
        "-DCMAKE_C_FLAGS_RELEASE=-O3 -Xclang -O3 -DNDEBUG" \
        "-DCMAKE_SYSTEM_NAME=$system" "-DCMAKE_SYSTEM_PROCESSOR=$cpu" \
        "-DCMAKE_C_COMPILER=$folder/tools/cc" "-DCMAKE_AR=$folder/tools/ar" \
        "-DCMAKE_RANLIB=$folder/tools/ranlib" "-DSIMDE_INCLUDE_DIR=$folder/tools/include" \
        "-DXXHASH_INCLUDE_DIR=$folder/tools/include" \
        "-DKINEBENCH_RUNTIME_NOTICES=$(IFS=';' && echo "${notices[*]}")" "${@:3}"
}
