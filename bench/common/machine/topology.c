#include "common/machine/machine.h"

#include "common/machine/core_kinds.h"
#include "common/platform/platform.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static uint32_t count_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
    int count = hwloc_get_nbobjs_by_type(topology, type);
    return count > 0 ? (uint32_t)count : 0;
}

static uint32_t number_of(hwloc_obj_t object, const char *name) {
    const char *text = hwloc_obj_get_info_by_name(object, name);
    return text ? (uint32_t)strtoul(text, NULL, 0) : 0;
}

// A virtual machine gives many generations of CPU one name, so the numbers are part of it.
static void read_model(hwloc_obj_t package, const char *otherwise, kb_machine *machine) {
    const char *name = hwloc_obj_get_info_by_name(package, "CPUModel");
    const char *vendor = hwloc_obj_get_info_by_name(package, "CPUVendor");
    const char *implementer = hwloc_obj_get_info_by_name(package, "CPUImplementer");
    char numbers[64] = "";
    if (implementer) {
        snprintf(machine->vendor, sizeof machine->vendor, "%s", implementer);
        machine->family = number_of(package, "CPUArchitecture");
        machine->model_number = number_of(package, "CPUPart");
        snprintf(numbers, sizeof numbers, " (implementer %s part 0x%03x)", machine->vendor,
                 machine->model_number);
    } else if (vendor) {
        snprintf(machine->vendor, sizeof machine->vendor, "%s", vendor);
        machine->family = number_of(package, "CPUFamilyNumber");
        machine->model_number = number_of(package, "CPUModelNumber");
        snprintf(numbers, sizeof numbers, " (%s family %u model %u)", machine->vendor,
                 machine->family, machine->model_number);
    }
    snprintf(machine->model, sizeof machine->model, "%.127s%s", name ? name : otherwise, numbers);
}

static void read_names(hwloc_topology_t topology, kb_machine *machine) {
    struct utsname names = {0};
    uname(&names);
    snprintf(machine->system, sizeof machine->system, "%s %s %s", names.sysname, names.release,
             names.machine);
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    read_model(package ? package : hwloc_get_root_obj(topology), names.machine, machine);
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

static void name_kinds(const kb_core_kinds *kinds, kb_machine *machine) {
    machine->kind_count = kinds->count;
    for (uint32_t i = 0; i < kinds->count; i++) {
        snprintf(machine->kinds[i].name, sizeof machine->kinds->name, "%s", kinds->at[i].type);
        machine->kinds[i].max_mhz = kinds->at[i].max_mhz;
    }
}

static void allow(kb_machine *machine, uint32_t number, uint32_t core, uint32_t kind) {
    kb_cpu *cpu = &machine->allowed[machine->allowed_count];
    bool shares_core = machine->allowed_count > 0 && cpu[-1].core == core;
    *cpu = (kb_cpu){number, core, shares_core ? cpu[-1].sibling + 1 : 0, kind};
    machine->allowed_count++;
}

static void read_cpus(hwloc_topology_t topology, hwloc_const_cpuset_t mask, kb_machine *machine) {
    kb_core_kinds kinds = kb_find_core_kinds(topology);
    name_kinds(&kinds, machine);
    hwloc_obj_t last_core = NULL;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
        uint32_t kind = kb_kind_of_cpu(topology, &kinds, cpu);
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
    machine->numa_nodes = count_of(topology, HWLOC_OBJ_NUMANODE);
    machine->huge_pages = kb_huge_page_mode("");
    read_names(topology, machine);
    read_caches(topology, machine);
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
