#include "common/machine/machine.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static uint32_t count_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
    int count = hwloc_get_nbobjs_by_type(topology, type);
    return count > 0 ? (uint32_t)count : 0;
}

static void read_names(hwloc_topology_t topology, kb_machine *machine) {
    struct utsname names = {0};
    uname(&names);
    snprintf(machine->system, sizeof machine->system, "%s %s %s", names.sysname, names.release,
             names.machine);
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model =
        hwloc_obj_get_info_by_name(package ? package : hwloc_get_root_obj(topology), "CPUModel");
    snprintf(machine->model, sizeof machine->model, "%s", model ? model : names.machine);
}

static void add_cache(kb_machine *machine, hwloc_obj_t object) {
    static const char *const types[] = {[HWLOC_OBJ_CACHE_UNIFIED] = "Unified",
                                        [HWLOC_OBJ_CACHE_DATA] = "Data",
                                        [HWLOC_OBJ_CACHE_INSTRUCTION] = "Instruction"};
    kb_cache cache = {.type = types[object->attr->cache.type],
                      .level = object->attr->cache.depth,
                      .count = 1,
                      .sharing = (uint32_t)hwloc_bitmap_weight(object->cpuset),
                      .bytes = object->attr->cache.size};
    for (kb_cache *seen = machine->caches; seen < machine->caches + machine->cache_count; seen++) {
        if (seen->type == cache.type && seen->level == cache.level && seen->bytes == cache.bytes) {
            seen->count++;
            return;
        }
    }
    if (cache.bytes && machine->cache_count < KB_MAX_CACHES)
        machine->caches[machine->cache_count++] = cache;
}

static void read_caches(hwloc_topology_t topology, kb_machine *machine) {
    const hwloc_obj_type_t types[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L1ICACHE, HWLOC_OBJ_L2CACHE,
                                      HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        for (hwloc_obj_t cache = NULL;
             (cache = hwloc_get_next_obj_by_type(topology, types[i], cache));)
            add_cache(machine, cache);
}

// hwloc lists the kinds slowest first, and none at all when it cannot tell them apart.
static void read_kinds(hwloc_topology_t topology, kb_machine *machine) {
    int count = hwloc_cpukinds_get_nr(topology, 0);
    machine->kind_count = count < 1 ? 1 : count > KB_MAX_CORE_KINDS ? KB_MAX_CORE_KINDS : count;
    for (int i = 0; i < count && i < KB_MAX_CORE_KINDS; i++) {
        kb_core_kind *kind = &machine->kinds[i];
        unsigned fact_count = 0;
        struct hwloc_info_s *facts = NULL;
        hwloc_cpukinds_get_info(topology, count - 1 - i, NULL, NULL, &fact_count, &facts, 0);
        for (unsigned j = 0; j < fact_count; j++) {
            if (!strcmp(facts[j].name, "CoreType"))
                snprintf(kind->name, sizeof kind->name, "%s", facts[j].value);
            if (!strcmp(facts[j].name, "FrequencyMaxMHz"))
                kind->max_mhz = (uint32_t)strtoul(facts[j].value, NULL, 10);
        }
    }
}

static uint32_t kind_of(hwloc_topology_t topology, const kb_machine *machine, hwloc_obj_t cpu) {
    int index = hwloc_cpukinds_get_by_cpuset(topology, cpu->cpuset, 0);
    uint32_t kind = (uint32_t)(hwloc_cpukinds_get_nr(topology, 0) - 1 - index);
    return index >= 0 && kind < machine->kind_count ? kind : machine->kind_count - 1;
}

static void allow(kb_machine *machine, uint32_t number, uint32_t core, uint32_t kind) {
    kb_cpu *cpu = &machine->allowed[machine->allowed_count];
    bool shares_core = machine->allowed_count > 0 && cpu[-1].core == core;
    *cpu = (kb_cpu){number, core, shares_core ? cpu[-1].sibling + 1 : 0, kind};
    machine->allowed_count++;
}

static void read_cpus(hwloc_topology_t topology, hwloc_const_cpuset_t mask, kb_machine *machine) {
    hwloc_obj_t last_core = NULL;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
        uint32_t kind = kind_of(topology, machine, cpu);
        bool new_core = !core || core != last_core;
        last_core = core;
        machine->cpus++;
        machine->cores += new_core;
        machine->kinds[kind].cpus++;
        machine->kinds[kind].cores += new_core;
        if (hwloc_bitmap_isset(mask, cpu->os_index) && machine->allowed_count < KB_MAX_THREADS)
            allow(machine, cpu->os_index, machine->cores - 1, kind);
    }
}

static bool read_topology(hwloc_topology_t topology, hwloc_cpuset_t mask, kb_machine *machine) {
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (!mask || hwloc_topology_load(topology))
        return false;
    // A made-up machine allows all of its CPUs, and so does a system without affinity masks.
    if (hwloc_get_cpubind(topology, mask, HWLOC_CPUBIND_THREAD))
        hwloc_bitmap_fill(mask);
    uint32_t sockets = count_of(topology, HWLOC_OBJ_PACKAGE);
    machine->sockets = sockets ? sockets : 1;
    machine->memory_bytes = hwloc_get_root_obj(topology)->total_memory;
    read_names(topology, machine);
    read_caches(topology, machine);
    read_kinds(topology, machine);
    read_cpus(topology, mask, machine);
    return true;
}

bool kb_inspect_machine(kb_machine *machine, kb_error *error) {
    uint32_t usable = kb_usable_cpu_count();
    *machine = (kb_machine){.usable_threads = usable < KB_MAX_THREADS ? usable : KB_MAX_THREADS};
    // The plugins find GPUs and other devices, and load large libraries to do it.
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    hwloc_topology_t topology = NULL;
    hwloc_cpuset_t mask = hwloc_bitmap_alloc();
    bool fine = !hwloc_topology_init(&topology) && read_topology(topology, mask, machine);
    if (!fine)
        kb_describe_error(error, "cannot read the machine's topology: %s", strerror(errno));
    if (topology)
        hwloc_topology_destroy(topology);
    hwloc_bitmap_free(mask);
    return fine;
}
