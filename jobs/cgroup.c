// /proc/self/cgroup names the process's group in each hierarchy. /proc/self/mountinfo says which
// part of a hierarchy is mounted where: a container often sees only its own. A quota on any group
// from the process's up to the mounted one applies to it.
#define _POSIX_C_SOURCE 200809L
#include "cgroup.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATH_SIZE 4096
#define NO_QUOTA UINT32_MAX

typedef struct mount {
    const char *group;  // the group that is mounted
    const char *folder; // and where
    bool v2;
} mount;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_SIZE];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < PATH_SIZE ? fopen(path, "r") : NULL;
}

// Cuts the text at the next separator, and returns the part before it: "" once the text runs out.
static char *next_field(char **text, const char *separators) {
    char *field = *text;
    *text += strcspn(field, separators);
    if (**text)
        *(*text)++ = '\0';
    return field;
}

static bool lists_cpu(char *names) {
    while (*names)
        if (strcmp(next_field(&names, ","), "cpu") == 0)
            return true;
    return false;
}

// mountinfo writes a space in a path as \040.
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++) {
        if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return path;
}

// The number at that index in a one-line file, or 0 when it is missing or a word such as "max".
static long long read_number(const char *folder, const char *name, int place) {
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char line[64];
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    if (!rest)
        return 0;
    while (place-- > 0)
        next_field(&rest, " ");
    return strtoll(rest, NULL, 10);
}

static uint32_t quota_in(const char *folder, bool v2) {
    long long time = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (time <= 0)
        return NO_QUOTA;
    long long period =
        v2 ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    if (period <= 0)
        return NO_QUOTA;
    long long cpus = (time - 1) / period + 1;
    return cpus < NO_QUOTA ? (uint32_t)cpus : NO_QUOTA;
}

// Lines read "4:cpu,cpuacct:/group" in v1 and "0::/group" in v2.
static bool find_own_group(const char *root, bool v2, char group[PATH_SIZE]) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return false;
    bool found = false;
    for (char line[PATH_SIZE]; !found && fgets(line, sizeof line, file);) {
        char *rest = line;
        next_field(&rest, ":");
        char *controllers = next_field(&rest, ":");
        found = v2 ? !*controllers : lists_cpu(controllers);
        snprintf(group, PATH_SIZE, "%s", next_field(&rest, "\n"));
    }
    fclose(file);
    return found;
}

static uint32_t quota_under(const char *root, const mount *m) {
    char group[PATH_SIZE];
    if (!find_own_group(root, m->v2, group))
        return NO_QUOTA;
    size_t above = strcmp(m->group, "/") == 0 ? 0 : strlen(m->group);
    if (strncmp(group, m->group, above) != 0 || (group[above] && group[above] != '/'))
        return NO_QUOTA;
    char folder[PATH_SIZE];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, m->folder, group + above) >= PATH_SIZE)
        return NO_QUOTA;
    char *below_mount = folder + strlen(root) + strlen(m->folder);
    uint32_t tightest = NO_QUOTA;
    for (;;) {
        uint32_t quota = quota_in(folder, m->v2);
        tightest = quota < tightest ? quota : tightest;
        char *slash = strrchr(below_mount, '/');
        if (!slash)
            return tightest;
        *slash = '\0';
    }
}

// Lines read "id parent device group folder options... - type source controllers".
static bool parse_cpu_mount(char *line, mount *m) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (int skipped = 0; skipped < 3; skipped++)
        next_field(&line, " ");
    m->group = unescape(next_field(&line, " "));
    m->folder = unescape(next_field(&line, " "));
    const char *type = next_field(&tail, " ");
    next_field(&tail, " ");
    m->v2 = strcmp(type, "cgroup2") == 0;
    return m->v2 || (strcmp(type, "cgroup") == 0 && lists_cpu(next_field(&tail, "\n")));
}

uint32_t kb_cgroup_cpu_quota(const char *root) {
    FILE *file = open_in(root, "proc/self/mountinfo");
    if (!file)
        return NO_QUOTA;
    uint32_t tightest = NO_QUOTA;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        mount m;
        uint32_t quota = parse_cpu_mount(line, &m) ? quota_under(root, &m) : NO_QUOTA;
        tightest = quota < tightest ? quota : tightest;
    }
    free(line);
    fclose(file);
    return tightest;
}
