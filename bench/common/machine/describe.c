#include "common/machine/machine.h"

#include "common/members.h"
#include "common/text.h"

#include <string.h>

static const char *plural(uint32_t count) {
    return count == 1 ? "" : "s";
}

static void print_kinds(const kb_machine *machine, FILE *stream) {
    for (uint32_t i = 0; i < machine->kind_count && machine->kind_count > 1; i++) {
        const kb_core_kind *kind = &machine->kinds[i];
        fprintf(stream, "Kind %u    %u %s%score%s, %u thread%s", i + 1, kind->cores, kind->name,
                *kind->name ? " " : "", plural(kind->cores), kind->cpus, plural(kind->cpus));
        if (kind->max_mhz)
            fprintf(stream, ", up to %s MHz", kb_count_text(kind->max_mhz).text);
        fputc('\n', stream);
    }
}

static void print_caches(const kb_machine *machine, FILE *stream) {
    fputs(machine->cache_count ? "Caches    " : "Caches    unknown", stream);
    for (uint32_t i = 0; i < machine->cache_count; i++) {
        const kb_cache *cache = &machine->caches[i];
        const char *suffix = cache->type[0] == 'D' ? "d" : cache->type[0] == 'I' ? "i" : "";
        const char *gap = i % 4 ? ", " : ",\n          ";
        fprintf(stream, "%sL%u%s %u x %s", i ? gap : "", cache->level, suffix, cache->count,
                kb_bytes_text(cache->bytes).text);
    }
    fputc('\n', stream);
}

// As the kernel's drivers map PERF_COUNT_HW_CACHE_MISSES. Only Arm's vendors are numbers.
const char *kb_missed_cache_name(const kb_machine *machine) {
    const char *vendor = machine->vendor;
    if (!strcmp(vendor, "AuthenticAMD") || !strcmp(vendor, "HygonGenuine"))
        return "L2";
    if (!strcmp(vendor, "GenuineIntel"))
        return "LLC";
    return strncmp(vendor, "0x", 2) == 0 ? "L1d" : "cache";
}

static void print_memory(const kb_machine *machine, FILE *stream) {
    fprintf(stream, "Memory    %s in %u NUMA node%s", kb_bytes_text(machine->memory_bytes).text,
            machine->numa_nodes, plural(machine->numa_nodes));
    if (machine->huge_pages)
        fprintf(stream, ", transparent huge pages: %s", machine->huge_pages);
    fputc('\n', stream);
}

void kb_print_machine(const kb_machine *machine, FILE *stream) {
    kb_print_wrapped("CPU", 10, machine->model, stream);
    fprintf(stream, "Cores     %u core%s in %u socket%s, %u thread%s, %u usable\n", machine->cores,
            plural(machine->cores), machine->sockets, plural(machine->sockets), machine->cpus,
            plural(machine->cpus), machine->usable_threads);
    print_kinds(machine, stream);
    print_caches(machine, stream);
    print_memory(machine, stream);
    fputs("ISAs     ", stream);
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++)
        if (kb_isa_usable(isa))
            fprintf(stream, " %s%s", kb_isa_name(isa), isa == kb_best_isa() ? " (best)" : "");
    fprintf(stream, "\nSystem    %s\n", machine->system);
    const kb_build *build = &kb_this_build;
    fprintf(stream, "Build     Kinebench %s, commit %s, %s, %s\n", build->version, build->commit,
            build->compiler, build->type);
}

static json_t *identity_json(const kb_machine *machine) {
    json_t *object = json_pack("{ss}", "cpu", machine->model);
    if (!*machine->vendor)
        return object;
    return kb_extend(object,
                     json_pack("{ss si si ss}", "cpu_vendor", machine->vendor, //
                               "cpu_family", machine->family, "cpu_model", machine->model_number,
                               "cache_misses_of", kb_missed_cache_name(machine)));
}

json_t *kb_machine_json(const kb_machine *machine) {
    json_t *isas = json_array();
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++)
        if (kb_isa_usable(isa))
            isas = kb_append(isas, json_string(kb_isa_name(isa)));
    json_t *caches = json_array();
    for (const kb_cache *c = machine->caches; c < machine->caches + machine->cache_count; c++)
        caches = kb_append(caches, json_pack("{ss si sI si si}", "type", c->type, "level", c->level,
                                             "size", (json_int_t)c->bytes, "num_sharing",
                                             c->sharing, "count", c->count));
    json_t *kinds = json_array();
    for (const kb_core_kind *k = machine->kinds; k < machine->kinds + machine->kind_count; k++)
        kinds = kb_append(kinds, json_pack("{ss* si si so*}", "name", *k->name ? k->name : NULL,
                                           "cores", k->cores, "cpus", k->cpus, "max_mhz",
                                           k->max_mhz ? json_integer(k->max_mhz) : NULL));
    const kb_build *build = &kb_this_build;
    json_t *facts = json_pack("{ss si si si si sI si ss* so so so ss ss ss ss ss ss}", //
                              "system", machine->system,                               //
                              "sockets", machine->sockets, "cores", machine->cores,    //
                              "num_cpus", machine->cpus,                               //
                              "usable_threads", machine->usable_threads,               //
                              "memory_bytes", (json_int_t)machine->memory_bytes,       //
                              "numa_nodes", machine->numa_nodes,                       //
                              "huge_pages", machine->huge_pages,                       //
                              "caches", caches, "core_kinds", kinds,                   //
                              "isas", isas, "best_isa", kb_isa_name(kb_best_isa()),    //
                              "version", build->version, "commit", build->commit,      //
                              "build_type", build->type, "compiler", build->compiler,  //
                              "flags", build->flags);
    return kb_extend(identity_json(machine), facts);
}
