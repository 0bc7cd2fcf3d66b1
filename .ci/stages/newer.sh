#!/usr/bin/env bash
# The whole program as another distribution builds it: with conda-forge's newest Clang and libraries,
# and npm's page libraries, under a folder with an awkward name. It is installed, and run briefly.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

if ! has_command micromamba; then
    echo "Skipped, as it needs micromamba."
    exit 0
fi
need cmake:cmake npm:npm
in_turn install_node_modules
prefix=$root/build-newer/packages
install_compiler() {
    [[ -x $prefix/bin/clang++ ]] ||
        install_from_conda_forge "$prefix" clang clangxx pkg-config benchmark simde xxhash jansson \
            libhwloc libxml2-devel # hwloc.pc names the last
}
in_turn install_compiler
end_installing
folder="$root/build-newer/c++ (1)"
mkdir -p "$folder"
ln -sfn "$root" "$folder/source"
trap 'rm -f -- "$folder/source"' EXIT

# Nothing may come from Debian's folders. -O0 takes a fraction of the time to compile.
PATH=$prefix/bin:$PATH PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig root=$folder/source \
    configure "$folder/build" -DKINEBENCH_WERROR=ON -DCMAKE_{C,CXX}_FLAGS_RELEASE=-O0 \
    "-DCMAKE_C_COMPILER=$prefix/bin/clang" "-DCMAKE_CXX_COMPILER=$prefix/bin/clang++" \
    "-DCMAKE_PREFIX_PATH=$prefix" -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF
build "$folder/build" kinebench_installed
quietly cmake --install "$folder/build" --prefix "$folder/installed"

cd "$folder"
quietly installed/bin/kinebench-mini springs overlap.pairs beams.mesh contacts.pile
quietly installed/bin/kinebench --filter springs.tether --size 1000 --repeat 2 --html report.html
quietly installed/bin/kinebench simulate source/datasets/scenes/swing.json --steps 5 --replay replay.html
if ! grep --quiet --fixed-strings -- "$(sed -n 2p source/node_modules/three/build/three.min.js)" replay.html; then
    say "The replay does not have npm's three.js."
    exit 1
fi
echo "Kinebench builds, installs and runs with $("$prefix/bin/clang" --version | head -n 1 | cut -d' ' -f1-3) and conda-forge's libraries."
