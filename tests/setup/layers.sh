#!/usr/bin/env bash
# The checker of layers, on a made-up tree. Usage: layers.sh CHECKER
# shellcheck source=tests/commands/harness.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../commands/harness.sh" "$1" ""

cat >table <<'END'
# A comment.
layer src game
layer src top
layer src left right
layer src left/inner
layer src base
only src game base
name src engine top game
END
for folder in game top left left/inner left/plain right base; do
    mkdir -p "src/$folder"
    touch "src/$folder/a.h"
done

# passes FILE LINE, and breaks FILE LINE COMPLAINT: check the tree with LINE as line 2 of FILE.
check_with() {
    printf '\n%s\n' "$3" >"src/$2"
    exits "$1" bash "$program" table
    rm "src/$2"
}
passes() { check_with 0 "$1" "$2" && lacks out .; }
breaks() { check_with 1 "$1" "$2" && has out "^src/$1.*$3"; }

passes top/x.c '#include "base/a.h"'
passes top/x.c '#include "top/a.h"'
passes top/x.c '#include "a.h"'
passes left/x.c '#include "left/inner/a.h"'
passes left/plain/x.c '#include "left/a.h"'
passes base/x.c '#include <stdio.h>'
passes base/x.c '// #include "top/a.h"'
breaks base/x.c '#include "top/a.h"' ':2: src/base includes src/top, which is not below it'
breaks base/x.hpp '#  include <top/a.h>' 'not below'
breaks base/x.c '#include "../top/a.h"' 'not below'
breaks left/x.h '#include "right/a.h"' 'not below'
breaks left/inner/x.c '#include "left/plain/a.h"' 'not below'

passes game/x.c '#include "base/a.h"'
breaks game/x.c '#include "top/a.h"' 'not on its list'

passes top/x.c 'engine *e;'
passes base/x.c 'int engine_count; // of an engine'
breaks base/x.c 'void step(engine *e);' ':2: src/base names engine'

mkdir src/new
breaks new/x.c '' 'its folder is in no layer'
echo 'layers src new' >>table
exits 1 bash "$program" table
has out 'no rule is called layers'
