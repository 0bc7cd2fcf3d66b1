#include "common/host/hardware.h"

#include "common/text.h"

#include <kinebench/runtime.h>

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
