#include "common/machine/machine.h"

#include "common/members.h"

#include <string.h>

// As the kernel's drivers map PERF_COUNT_HW_CACHE_MISSES. Only Arm's vendors are numbers.
const char *kb_missed_cache_name(const kb_machine *machine) {
    const char *vendor = machine->vendor;
    if (!strcmp(vendor, "AuthenticAMD") || !strcmp(vendor, "HygonGenuine"))
        return "L2";
    if (!strcmp(vendor, "GenuineIntel"))
        return "LLC";
    return strncmp(vendor, "0x", 2) == 0 ? "L1d" : "cache";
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
