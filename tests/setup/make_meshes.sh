#!/usr/bin/env bash
# Runs bench/make-meshes on a tiny level, with fakes for the packages, so nothing is installed.
set -euo pipefail
script=$1/bench/make-meshes
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Each is written as 4 bytes, little-endian. The 4 bytes of a float are given in hexadecimal.
words() {
    local word
    for word in "$@"; do
        printf '%b' "$(printf '\\x%02x' $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) $((word >> 24 & 255)))"
    done
}

zeros() {
    head -c $((4 * $1)) /dev/zero
}

# Four vertices, three indices, a patch that must be left out, and a face from the second vertex on.
f32=0x42000000 f64=0x42800000 f96=0x42c00000
{
    words 0x50534249 46 && zeros 20
    words 144 176 320 12 0 0 332 208 && zeros 6
    for position in "$f32 $f64 $f96" "$f32 $f32 0" "0 $f32 0" "0 $f64 $f32"; do
        read -r x y z <<<"$position"
        words "$x" "$y" "$z" && zeros 8
    done
    words 0 1 2
    words 0 0 2 0 3 0 3 && zeros 19
    words 0 0 1 1 3 0 3 && zeros 19
} >tiny.bsp

mkdir bin
cat >bin/dpkg-query <<'FAKE'
#!/usr/bin/env bash
if [[ $1 == --listfiles ]]; then echo /maps/pak1-maps.pk3; else echo installed; fi
FAKE
cat >bin/unzip <<'FAKE'
#!/usr/bin/env bash
cat "${3#maps/}"
FAKE
chmod +x bin/*
PATH=$scratch/bin:$PATH

[[ $("$script" --no-install 'my meshes' tiny) == 'my meshes/tiny.obj' ]] || fail "the path"
printf '%s\n' 'v 1 3 -2' 'v 1 0 -1' 'v 0 0 -1' 'v 0 1 -2' 'f 4 3 2' | diff - 'my meshes/tiny.obj'

for name in absent ../tiny bunny; do
    status=0
    "$script" --no-install refused "$name" >out 2>err || status=$?
    [[ $status == 2 && ! -s out && $(wc -l <err) == 1 && -z $(ls refused) ]] || fail "$name"
done
