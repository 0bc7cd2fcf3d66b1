// Which extensions an x86-64 CPU runs. __builtin_cpu_supports tells the same, but it needs a part
// of the compiler's runtime library that zig's lacks.
#pragma once

#include <stdbool.h>

// `extension` is spelt as in the compiler's flag, without its -m: "avx2".
bool kb_x86_has(const char *extension);
