// Shared libraries, loaded at run time. Every POSIX system does this alike.
#pragma once

typedef void kb_library_fn(void); // to be cast to the function's own type

// `path` names a file, and is never searched for. All of the library's symbols are resolved now.
// After a failure, this returns NULL and `*cause` is valid until the next call.
void *kb_open_library(const char *path, const char **cause);

// NULL when the library has none of that name.
kb_library_fn *kb_find_function(void *library, const char *name);
