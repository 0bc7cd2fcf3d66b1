#!/usr/bin/env bash
# Checks that folders depend one way. Prints a line for each breach of the table, and fails if there
# is one. Run it in the folder that holds the table's roots.
# Usage: check_layers.sh TABLE
set -euo pipefail

table=$1
mapfile -t roots < <(awk '$1 == "layer" && !seen[$2]++ { print $2 }' "$table")
((${#roots[@]})) || { echo "$table has no layers" >&2 && exit 2; }
sources=$(find "${roots[@]}" -type f \( -name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.inc' \) | sort)

awk '
function complain(place, text) {
    print place ": " text
    failed = 1
}

function parent(path) {
    return sub(/\/[^\/]*$/, "", path) ? path : ""
}

# The longest folder of the table that contains the file, or "".
function folder_of(path) {
    while (path != "" && !(path in depth))
        path = parent(path)
    return path
}

# The source that an include names, or "" for a header from elsewhere.
function resolve(file, root, name,    path) {
    path = parent(file) "/" name
    while (sub(/\/\.\//, "/", path) || sub(/[^\/.]+\/\.\.\//, "", path))
        continue
    if (path in is_source)
        return path
    return (root "/" name) in is_source ? root "/" name : ""
}

function check_include(place, from, to) {
    if (to == "" || to == from)
        return
    if (root_of[to] != root_of[from] || depth[to] <= depth[from])
        complain(place, from " includes " to ", which is not below it")
    else if (from in is_limited && !((from, to) in may_include))
        complain(place, from " includes " to ", which is not on its list")
}

function check_file(file,    folder, root, line, number, name, word) {
    folder = folder_of(file)
    if (folder == "")
        return complain(file, "its folder is in no layer")
    root = root_of[folder]
    while ((getline line < file) > 0) {
        number++
        sub(/\/\/.*/, "", line)
        if (line ~ /^[ \t]*#[ \t]*include[ \t]*["<]/) {
            split(line, name, /["<>]/)
            check_include(file ":" number, folder, folder_of(resolve(file, root, name[2])))
        }
        for (word in words)
            if ((root, word) in is_reserved && !((folder, word) in may_name) &&
                (" " line " ") ~ ("[^A-Za-z0-9_]" word "[^A-Za-z0-9_]"))
                complain(file ":" number, folder " names " word)
    }
    close(file)
}

NR != FNR { is_source[$0]; files[++count] = $0; next }
$1 == "layer" { for (i = 3; i <= NF; i++) { depth[$2 "/" $i] = NR; root_of[$2 "/" $i] = $2 }; next }
$1 == "only" { is_limited[$2 "/" $3]; for (i = 4; i <= NF; i++) may_include[$2 "/" $3, $2 "/" $i]; next }
$1 == "name" { words[$3]; is_reserved[$2, $3]; for (i = 4; i <= NF; i++) may_name[$2 "/" $i, $3]; next }
NF && $1 !~ /^#/ { complain(FILENAME ":" FNR, "no rule is called " $1) }

END {
    for (i = 1; i <= count; i++)
        check_file(files[i])
    exit failed
}' "$table" - <<<"$sources"
