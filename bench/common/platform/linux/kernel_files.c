#include "common/platform/linux/kernel_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool kb_read_kernel_text(const char *folder, const char *name, const char *key, char *text,
                         size_t size) {
    char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (found) {
        const char *rest = line + strlen(key);
        snprintf(text, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return found;
}

size_t kb_read_kernel_number(const char *folder, const char *name, const char *key,
                             size_t otherwise) {
    char text[64] = "";
    kb_read_kernel_text(folder, name, key, text, sizeof text);
    char *end = NULL;
    size_t number = strtoull(text, &end, 10);
    return end == text ? otherwise : number;
}

static bool lists(char *names, const char *name) {
    while (names)
        if (!strcmp(strsep(&names, ","), name))
            return true;
    return false;
}

void kb_visit_cgroups(const char *root, const char *controller, kb_cgroup_fn *visit,
                      void *context) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return;
    while (fgets(line, sizeof line, file)) { // ID:CONTROLLERS:GROUP
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (!group)
            continue;
        bool unified = !*controllers;
        if (!unified && !lists(controllers, controller))
            continue;
        for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
            *end = '\0';
            char folder[PATH_MAX];
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                     unified ? "" : controller, group);
            visit(context, folder, unified ? 2 : 1);
        }
    }
    fclose(file);
}
