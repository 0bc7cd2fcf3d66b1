#include "variants/library.h"

#include "base/base.h"
#include "common/platform/libraries.h"
#include "variants/guests/guests.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define HOSTED(guest)                                                                              \
    &(const kb_workload) {                                                                         \
        guest, .has_kernels = true, .create = kb_host_search                                       \
    }

static const struct {
    const char *words;
    const kb_workload *beside, *host;
} kinds[KB_TASK_KINDS] = {
    [KB_TASK_PAIRS] = {"pairs", &kb_overlap_pairs, HOSTED(KB_PAIR_GUEST)},
    [KB_TASK_QUERIES] = {"queries", &kb_overlap_query, HOSTED(KB_QUERY_GUEST)},
    [KB_TASK_CLOSEST_HITS] = {"closest hits", &kb_beams_level, HOSTED(KB_CLOSEST_HIT_GUEST)},
    [KB_TASK_ANY_HITS] = {"any hits", &kb_beams_sight, HOSTED(KB_ANY_HIT_GUEST)},
    [KB_TASK_TETHERS] = {"tethers", &kb_springs_tether, &kb_tether_guest},
};

static bool open_library(const char *path, void **handle, kb_error *error) {
    struct stat file;
    if (stat(path, &file) != 0)
        return kb_fail(error, "%s", strerror(errno));
    if (!S_ISREG(file.st_mode))
        return kb_fail(error, "is not a file");
    const char *cause = NULL;
    *handle = kb_open_library(path, &cause);
    // A library that was linked with -ffast-math may turn denormals off as it is loaded.
    kb_enter_ieee_mode();
    return *handle || kb_fail(error, "cannot be loaded: %s", cause);
}

static bool find_function(void *handle, const char *name, kb_library_fn **function,
                          kb_error *error) {
    *function = kb_find_function(handle, name);
    return *function ||
           kb_fail(error, "has no symbol %s; KB_DEFINE_KERNEL of <kinebench/kernel.h> defines it",
                   name);
}

// The version comes first, because another version's kb_kernel may be larger than ours.
static bool read_kernel(void *handle, kb_kernel *kernel, kb_error *error) {
    kb_library_fn *function = NULL;
    if (!find_function(handle, "kb_kernel_version", &function, error))
        return false;
    uint32_t version = ((uint32_t(*)(void))function)();
    if (version != KB_KERNEL_VERSION)
        return kb_fail(error,
                       "was built for version %u of <kinebench/kernel.h>, and this program has "
                       "version %d; compile it again",
                       version, KB_KERNEL_VERSION);
    if (!find_function(handle, "kb_define_kernel", &function, error))
        return false;
    ((void (*)(kb_kernel *))function)(kernel);
    return true;
}

static bool check_name(const char *name, kb_error *error) {
    if (!name || !*name || strlen(name) > KB_MAX_KERNEL_NAME || name[strspn(name, NAME_CHARACTERS)])
        return kb_fail(error, "its name must be 1 to %d letters, digits, '-', '_' or '.'",
                       KB_MAX_KERNEL_NAME);
    bool is_taken = !strcmp(name, "all");
    for (const kb_variant *const *entry = kb_variants; *entry; entry++)
        is_taken |= !strcmp(name, (*entry)->name);
    return !is_taken ||
           kb_fail(error, "its name \"%s\" is taken by --variant; choose another", name);
}

static bool check_functions(const kb_kernel *k, kb_error *error) {
    if (!k->set_level != !(k->closest_hits || k->any_hits))
        return kb_fail(error, "rays need set_level, and closest_hits or any_hits");
    if (!k->set_bodies != !k->query)
        return kb_fail(error, "queries need both set_bodies and query");
    if (!k->set_tethers != !k->step_tethers || !k->get_tethers != !k->step_tethers)
        return kb_fail(error, "tethers need all of set_tethers, step_tethers and get_tethers");
    return k->find_pairs || k->set_level || k->query || k->step_tethers ||
           kb_fail(error, "offers none of pairs, rays, queries and tethers");
}

static void make_variants(kb_kernel_library *library) {
    const kb_kernel *k = &library->kernel;
    const bool offers[KB_TASK_KINDS] = {
        [KB_TASK_PAIRS] = k->find_pairs,          [KB_TASK_QUERIES] = k->query,
        [KB_TASK_CLOSEST_HITS] = k->closest_hits, [KB_TASK_ANY_HITS] = k->any_hits,
        [KB_TASK_TETHERS] = k->step_tethers,
    };
    for (int kind = 0; kind < KB_TASK_KINDS; kind++)
        if (offers[kind])
            library->variants[kind] = (kb_variant){.name = k->name,
                                                   .why = library->about,
                                                   .beside = kinds[kind].beside,
                                                   .workload = kinds[kind].host,
                                                   .kernel = k};
}

// The sentence goes into tables and JSON, so only printable ASCII is kept.
static void copy_about(kb_kernel_library *library) {
    const char *about = library->kernel.about;
    snprintf(library->about, sizeof library->about, "%s", about && *about ? about : "Your kernel.");
    for (char *letter = library->about; *letter; letter++)
        if (*letter < ' ' || *letter > '~')
            *letter = '?';
}

bool kb_load_kernel_library(kb_kernel_library *library, const char *path, kb_error *error) {
    if (!path)
        return true;
    void *handle = NULL;
    kb_kernel *kernel = &library->kernel;
    if (!open_library(path, &handle, error) || !read_kernel(handle, kernel, error) ||
        !check_name(kernel->name, error) || !check_functions(kernel, error))
        return kb_fail(error, "--kernel: %s: %s", path, error->text);
    copy_about(library);
    make_variants(library);
    return true;
}

const kb_variant *kb_library_variant(const kb_kernel_library *library,
                                     const kb_workload *workload) {
    const kb_variant *variant = library ? &library->variants[workload->task_kind] : NULL;
    return variant && variant->name ? variant : NULL;
}

bool kb_refuse_unused_library(const kb_kernel_library *library, kb_error *error) {
    kb_error offers = {""};
    for (int kind = 0; kind < KB_TASK_KINDS; kind++)
        if (library->variants[kind].name)
            kb_describe_error(&offers, "%s%s%s (as %s)", offers.text, *offers.text ? ", " : "",
                              kinds[kind].words, kinds[kind].beside->name);
    return kb_fail(error, "--kernel: none of the chosen work is of a kind that %s offers: %s",
                   library->kernel.name, offers.text);
}
