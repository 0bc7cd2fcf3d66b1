#include "programs/mini/result_file.h"

#include "scoring/estimator.h"
#include "scoring/output.h"

#include <inttypes.h>
#include <time.h>

static void write_text_member(const char *key, const char *text, FILE *stream) {
    if (!text || !*text)
        return;
    fprintf(stream, "  \"%s\": ", key);
    kb_write_json_text(text, stream);
    fputs(",\n", stream);
}

static void write_context(const kb_machine *machine, FILE *stream) {
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", gmtime(&(time_t){time(NULL)}));
    const kb_build *build = &kb_this_build;
    const char *const texts[][2] = {
        {"date", date},
        {"host_name", machine->host_name},
        {"executable", "kinebench-mini"},
        {"cpu", machine->model},
        {"cpu_vendor", machine->vendor},
        {"system", machine->system},
        {"huge_pages", machine->huge_pages},
        {"best_isa", kb_isa_name(kb_best_isa())},
        {"version", build->version},
        {"commit", build->commit},
        {"build_type", build->type},
        {"compiler", build->compiler},
        {"flags", build->flags},
    };
    fputs("\"context\": {\n", stream);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        write_text_member(texts[i][0], texts[i][1], stream);
    if (*machine->vendor)
        fprintf(stream, "  \"cpu_family\": %u, \"cpu_model\": %u,\n", machine->family,
                machine->model_number);
    fprintf(stream,
            "  \"sockets\": %u, \"cores\": %u, \"num_cpus\": %u, \"usable_threads\": %u,\n"
            "  \"memory_bytes\": %" PRIu64 ", \"numa_nodes\": %u,\n"
            "  \"quick\": false, \"seed\": \"%d\", \"suite_version\": %d},\n",
            machine->sockets, machine->cores, machine->cpus, machine->usable_threads,
            machine->memory_bytes, machine->numa_nodes, KB_DEFAULT_SEED, KB_SUITE_VERSION);
}

// Each of these writes a case's entries of one list, and counts them.
typedef void entry_writer(const kb_timed_case *c, uint32_t *count, FILE *stream);

static void begin_entry(const kb_timed_case *c, uint32_t *count, FILE *stream) {
    fprintf(stream, "%s\n  {\"name\": \"%s\", ", (*count)++ ? "," : "", kb_name_timed_case(c).text);
}

static void write_repetitions(const kb_timed_case *c, uint32_t *count, FILE *stream) {
    uint32_t index = 0;
    for (uint32_t block = 0; block < KB_BLOCKS && kb_has_figures(c); block++) {
        kb_repetition r = kb_typical_iteration(c, block);
        if (r.iterations == 0)
            continue;
        begin_entry(c, count, stream);
        fprintf(stream,
                "\"run_name\": \"%s\", \"run_type\": \"iteration\", \"repetitions\": %u, "
                "\"repetition_index\": %u, \"threads\": 1, \"iterations\": %u, "
                "\"real_time\": %.12g, \"cpu_time\": %.12g, \"time_unit\": \"ns\", "
                "\"items_per_second\": %.12g}",
                kb_name_timed_case(c).text, kb_min_u32(c->iterations, KB_BLOCKS), index++,
                r.iterations, r.seconds * 1e9, r.seconds * 1e9,
                (double)c->expected.items / r.seconds);
    }
}

static void write_fault(const kb_timed_case *c, uint32_t *count, FILE *stream) {
    if (!c->fault[0])
        return;
    begin_entry(c, count, stream);
    fputs("\"error_occurred\": true, \"error_message\": ", stream);
    kb_write_json_text(c->fault, stream);
    fputc('}', stream);
}

static void write_case(const kb_timed_case *c, uint32_t *count, FILE *stream) {
    if (!kb_has_figures(c))
        return;
    begin_entry(c, count, stream);
    fprintf(stream,
            "\"workload\": \"%s\", \"size\": %u, \"isa\": \"%s\", \"threads\": %u, "
            "\"unit\": \"%s\", \"items\": %" PRIu64 ", \"checksum\": \"%016" PRIx64 "\", "
            "\"items_per_second\": %.12g}",
            c->workload->name, c->size, kb_isa_name(kb_best_isa()), c->setting->threads,
            c->workload->unit, c->expected.items, c->expected.checksum, kb_typical_rate(c));
}

static void write_list(const kb_scoring *scoring, const char *key, entry_writer *write_entries,
                       FILE *stream) {
    fprintf(stream, "\"%s\": [", key);
    uint32_t count = 0;
    for (size_t i = 0; i < scoring->cases.count; i++)
        write_entries(&scoring->cases.at[i], &count, stream);
    fputs("],\n", stream);
}

void kb_write_result_file(const kb_scoring *scoring, const kb_machine *machine, FILE *stream) {
    fputs("{\n", stream);
    write_context(machine, stream);
    write_list(scoring, "benchmarks", write_repetitions, stream);
    write_list(scoring, "wrong_results", write_fault, stream);
    write_list(scoring, "cases", write_case, stream);
    fputs("\"warnings\": [", stream);
    char warning[256];
    if (kb_describe_disturbance(scoring, warning, sizeof warning)) {
        fputs("{\"kind\": \"disturbed\", \"text\": ", stream);
        kb_write_json_text(warning, stream);
        fputc('}', stream);
    }
    fputs("],\n", stream);
    kb_write_scores_json(scoring, machine, stream);
    fputs("\n}\n", stream);
}
