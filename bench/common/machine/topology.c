#include "common/machine/machine.h"

#include "common/host/survey.h"
#include "common/platform/platform.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

static uint32_t count_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
    int count = hwloc_get_nbobjs_by_type(topology, type);
    return count > 0 ? (uint32_t)count : 0;
}

static uint32_t number_of(hwloc_obj_t object, const char *name) {
    const char *text = hwloc_obj_get_info_by_name(object, name);
    return text ? (uint32_t)strtoul(text, NULL, 0) : 0;
}

static void read_model(hwloc_topology_t topology, kb_machine *machine) {
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    package = package ? package : hwloc_get_root_obj(topology);
    const char *name = hwloc_obj_get_info_by_name(package, "CPUModel");
    const char *implementer = hwloc_obj_get_info_by_name(package, "CPUImplementer");
    const char *vendor =
        implementer ? implementer : hwloc_obj_get_info_by_name(package, "CPUVendor");
    if (vendor) {
        snprintf(machine->vendor, sizeof machine->vendor, "%s", vendor);
        machine->family = number_of(package, implementer ? "CPUArchitecture" : "CPUFamilyNumber");
        machine->model_number = number_of(package, implementer ? "CPUPart" : "CPUModelNumber");
    }
    kb_name_cpu(machine, name ? name : machine->model);
}

static kb_cache_type type_of(hwloc_obj_t cache) {
    static const kb_cache_type types[] = {[HWLOC_OBJ_CACHE_UNIFIED] = KB_UNIFIED_CACHE,
                                          [HWLOC_OBJ_CACHE_DATA] = KB_DATA_CACHE,
                                          [HWLOC_OBJ_CACHE_INSTRUCTION] = KB_INSTRUCTION_CACHE};
    return types[cache->attr->cache.type];
}

static void read_caches(hwloc_topology_t topology, kb_machine *machine) {
    const hwloc_obj_type_t types[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L1ICACHE, HWLOC_OBJ_L2CACHE,
                                      HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        for (hwloc_obj_t cache = NULL;
             (cache = hwloc_get_next_obj_by_type(topology, types[i], cache));)
            kb_add_cache(machine, type_of(cache), cache->attr->cache.depth, cache->attr->cache.size,
                         (uint32_t)hwloc_bitmap_weight(cache->cpuset));
}

static kb_core_traits read_traits(hwloc_topology_t topology, hwloc_obj_t cpu) {
    kb_core_traits traits = {.rank = -1};
    for (hwloc_obj_t above = cpu->parent; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type))
            kb_note_cache(&traits, type_of(above), above->attr->cache.depth,
                          above->attr->cache.size);
    int kind = hwloc_cpukinds_get_by_cpuset(topology, cpu->cpuset, 0);
    unsigned count = 0;
    struct hwloc_info_s *facts = NULL;
    if (kind >= 0)
        hwloc_cpukinds_get_info(topology, (unsigned)kind, NULL, &traits.rank, &count, &facts, 0);
    for (unsigned i = 0; i < count; i++) {
        if (!strcmp(facts[i].name, "CoreType"))
            snprintf(traits.type, sizeof traits.type, "%s", facts[i].value);
        if (!strcmp(facts[i].name, "FrequencyMaxMHz"))
            traits.max_mhz = (uint32_t)strtoul(facts[i].value, NULL, 10);
        if (!strcmp(facts[i].name, "LinuxCapacity"))
            traits.capacity = (uint32_t)strtoul(facts[i].value, NULL, 10);
    }
    return traits;
}

static bool read_cpus(hwloc_topology_t topology, hwloc_const_cpuset_t mask, kb_machine *machine) {
    uint32_t count = count_of(topology, HWLOC_OBJ_PU);
    kb_surveyed_cpu *cpus = calloc((size_t)count + 1, sizeof *cpus);
    if (!cpus)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        hwloc_obj_t cpu = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, i);
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
        hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, cpu);
        cpus[i] = (kb_surveyed_cpu){.number = cpu->os_index,
                                    .socket = package ? package->logical_index : 0,
                                    .core = core ? core->logical_index : count + i,
                                    .allowed = hwloc_bitmap_isset(mask, cpu->os_index),
                                    .traits = read_traits(topology, cpu)};
    }
    kb_set_cpus(machine, cpus, count);
    free(cpus);
    return true;
}

static bool read_topology(hwloc_topology_t topology, hwloc_cpuset_t mask, kb_machine *machine) {
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (!mask || hwloc_topology_load(topology))
        return false;
    // A made-up machine allows all of its CPUs, and so does a system without affinity masks.
    if (hwloc_get_cpubind(topology, mask, HWLOC_CPUBIND_THREAD))
        hwloc_bitmap_fill(mask);
    machine->memory_bytes = hwloc_get_root_obj(topology)->total_memory;
    machine->numa_nodes = count_of(topology, HWLOC_OBJ_NUMANODE);
    machine->huge_pages = kb_huge_page_mode("");
    kb_name_system(machine);
    read_model(topology, machine);
    read_caches(topology, machine);
    return read_cpus(topology, mask, machine);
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
