// The units that count events (PMUs), and the names of their events and fields, as sysfs has them.
#include "common/platform/linux/kernel_files.h"
#include "common/platform/platform.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNITS_FOLDER "sys/bus/event_source/devices"
#define TEXT_SIZE 256

// Where all cores are alike, x86 calls their unit "cpu". Any other core unit lists its online CPUs
// in "cpus"; a unit outside the cores has "cpumask" instead.
static bool counts_for_online_cores(const char *folder, const char *name) {
    char cpus[16] = "";
    return kb_read_kernel_text(folder, "cpus", "", cpus, sizeof cpus) ? *cpus != '\0'
                                                                      : !strcmp(name, "cpu");
}

uint32_t kb_find_counting_units(const char *root, kb_counting_unit units[KB_MAX_COUNTING_UNITS]) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/" UNITS_FOLDER, root);
    struct dirent **entries = NULL;
    int entry_count = scandir(folder, &entries, NULL, alphasort);
    uint32_t count = 0;
    for (int i = 0; i < entry_count; i++) {
        const char *name = entries[i]->d_name;
        snprintf(folder, sizeof folder, "%s/" UNITS_FOLDER "/%s", root, name);
        if (count < KB_MAX_COUNTING_UNITS && counts_for_online_cores(folder, name)) {
            snprintf(units[count].name, sizeof units->name, "%.63s", name);
            units[count++].type = (uint32_t)kb_read_kernel_number(folder, "type", "", 0);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return count;
}

static bool read_entry(const char *folder, const char *list, const char *name,
                       char text[TEXT_SIZE]) {
    char path[2 * TEXT_SIZE];
    snprintf(path, sizeof path, "%s/%s", list, name);
    return !strchr(name, '/') && kb_read_kernel_text(folder, path, "", text, TEXT_SIZE);
}

static uint64_t *find_word(kb_event_code *code, const char *name) {
    static const char *const names[] = {"config", "config1", "config2"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(name, names[i]))
            return &code->config[i];
    return NULL;
}

// A field's format, such as "config:0-7,32-35", says where the value's bits go, lowest first.
static bool set_field(const char *folder, const char *name, uint64_t value, kb_event_code *code) {
    char format[TEXT_SIZE];
    if (!read_entry(folder, "format", name, format))
        snprintf(format, sizeof format, "%.16s:0-63", name);
    char *ranges = format;
    uint64_t *word = find_word(code, strsep(&ranges, ":"));
    while (word && ranges) {
        char *end = NULL;
        unsigned long bit = strtoul(strsep(&ranges, ","), &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : bit;
        for (; bit <= last && bit < 64; bit++, value >>= 1)
            *word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
    }
    return word && value == 0;
}

// "umask=0x1e", or "edge" for "edge=1".
static bool set_term(const char *folder, char *term, kb_event_code *code) {
    const char *name = strsep(&term, "=");
    char *end = NULL;
    uint64_t value = term ? strtoull(term, &end, 0) : 1;
    return (!term || (end > term && !*end)) && set_field(folder, name, value, code);
}

bool kb_encode_event(const char *root, const char *unit, const char *terms, kb_event_code *code) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/" UNITS_FOLDER "/%s", root, unit);
    *code = (kb_event_code){.type = (uint32_t)kb_read_kernel_number(folder, "type", "", 0)};
    char given[TEXT_SIZE];
    bool fine = snprintf(given, sizeof given, "%s", terms) < TEXT_SIZE && code->type != 0;
    for (char *rest = given; fine && rest;) {
        char *term = strsep(&rest, ",");
        char named[TEXT_SIZE];
        for (char *parts = read_entry(folder, "events", term, named) ? named : term; fine && parts;)
            fine = set_term(folder, strsep(&parts, ","), code);
    }
    return fine;
}
