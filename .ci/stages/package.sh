#!/usr/bin/env bash
# What users get: the tarball, the Debian package and the library, each used away from the checkout.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

need dpkg-dev:dpkg-shlibdeps file:file man-db:man
end_installing
configure_main_build
build build all
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
quietly cpack --config build/CPackConfig.cmake -B "$work"
mkdir "$work/tar"
tar --extract --file "$work"/kinebench-*.tar.gz --directory "$work/tar" --strip-components 1
dpkg-deb --extract "$work"/kinebench_*.deb "$work/deb"
quietly cmake --install build --prefix "$work/installed"

fail() {
    say "$*"
    exit 1
}

cd "$work"
for prefix in "$work/tar" "$work/deb/usr" "$work/installed"; do
    scene=$prefix/share/kinebench/datasets/scenes/demolition.json
    quietly "$prefix/bin/kinebench" --filter springs.tether --size 1000 --repeat 2 --html report.html
    quietly "$prefix/bin/kinebench" simulate "$scene" --steps 5 --replay replay.html
    quietly "$prefix/bin/kinebench-mini" springs.tether
    for notice in xxhash three.js chart.js google-benchmark; do
        [[ -s $prefix/share/doc/kinebench/notices/$notice.txt ]] || fail "$prefix lacks the notice of $notice."
    done
done
! grep --recursive --files-with-matches --fixed-strings -- "$root" tar/lib*/{cmake,pkgconfig} ||
    fail "Those files name the checkout."
! readelf --dynamic tar/bin/kinebench-mini | grep NEEDED || fail "kinebench-mini is not static."

# The how-to, as the installed manual has it, in an empty folder.
mkdir how-to
(
    cd how-to
    export prefix=$work/installed PATH=$work/installed/bin:$PATH
    # shellcheck disable=SC2016
    sed -n '/^   ```sh$/,/^   ```$/{/```/!p}' "$prefix/share/doc/kinebench/docs/your-kernel.md" | bash -e >table
    for engine in kinebench bullet mine; do
        grep -Eq "^  $engine .* [0-9.]+x " table || fail "The how-to's table has no ratio for $engine."
    done
)

manual=$(MANWIDTH=200 man --local-file tar/share/man/man1/kinebench.1)
for command in $(tar/bin/kinebench --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    grep -Eq "^ +$command( |\$)" <<<"$manual" || fail "The man page lacks $command."
done

! { nm --defined-only --extern-only tar/lib*/libkinebench.a &&
    nm --defined-only --dynamic tar/lib*/libkinebench.so; } | awk 'NF == 3 && $3 !~ /^kb_/' | grep . ||
    fail "Those names lack the prefix."

for header in tar/include/kinebench/*.h; do
    cc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only -I tar/include -include "$header" -x c - <<<'int x;'
    c++ -std=c++17 -pedantic -Wall -Wextra -Werror -fsyntax-only -I tar/include -include "$header" -x c++ /dev/null
done

examples=$work/tar/share/doc/kinebench/docs/examples
read -ra flags < <(PKG_CONFIG_PATH=$(echo "$work"/tar/lib*/pkgconfig) pkg-config --cflags --libs kinebench)
cc "$examples/pairs.c" "${flags[@]}" -o pairs
LD_LIBRARY_PATH=$(echo "$work"/tar/lib*) quietly ./pairs

# try_examples FOLDER [CMAKE_OPTION...]
try_examples() {
    quietly cmake -S "$examples" -B "$1" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
    build "$1" all
    quietly ctest --test-dir "$1" --no-tests=error
    ! jq --raw-output '.[] | select(.command | test("example_")) | .command' "$1/compile_commands.json" |
        grep -E -- ' -(f|m|W|std|DKB)' || fail "Our flags reach the examples."
}
try_examples found "-DCMAKE_PREFIX_PATH=$work/tar"
# With the benchmark's dependencies out of reach. It fetches the last commit, not the working tree.
try_examples fetched "-DKINEBENCH_GIT=file://$root" \
    -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON -DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON
[[ -z $(find fetched/_deps/kinebench-build -type f -name 'kinebench*' -executable) ]] ||
    fail "Embedding builds a program."
echo "The tarball, the Debian package and the installed tree work, and the library links three ways."
