#include "common/platform/libraries.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *kb_open_library(const char *path, const char **cause) {
    char *whole = realpath(path, NULL); // dlopen would search for a name that has no slash
    if (!whole) {
        *cause = strerror(errno);
        return NULL;
    }
    void *library = dlopen(whole, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        *cause = dlerror();
        size_t length = strlen(whole);
        if (!strncmp(*cause, whole, length) && !strncmp(*cause + length, ": ", 2))
            *cause += length + 2;
    }
    free(whole);
    return library;
}

kb_library_fn *kb_find_function(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    kb_library_fn *function = NULL;
    memcpy((void *)&function, (const void *)&symbol, sizeof function);
    return function;
}
