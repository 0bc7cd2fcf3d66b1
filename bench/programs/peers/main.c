// kinebench-peers: compares Kinebench with other libraries, in one process and on the same data.
#include "capture/choice.h"
#include "common/memory.h"
#include "common/output.h"
#include "common/platform/platform.h"
#include "common/text.h"
#include "output/results/files.h"
#include "programs/peers/means.h"
#include "programs/peers/ratios.h"
#include "scene/mesh_file.h"
#include "variants/library.h"

#include <string.h>

#define UNEVEN "uneven"

_Static_assert(KB_MAX_ROUNDS >= KB_MAX_REPEAT, "a comparison must have room for every repetition");

enum {
    DEFAULT_ROUNDS = 7,
    QUICK_ROUNDS = 5,
    HEADLINE_SIZE = 10000,
    BYTES_PER_SIZE = 4000, // approximate, for all the engines of a comparison
    WORLDS = 5,            // in a comparison of whole worlds, each of about the size of ours
};

static const kb_syntax syntax = {
    .name = "kinebench-peers",
    .summary = "Times Kinebench and its peers in turns, on the same data, and prints the ratios",
    .details =
        "Workloads run on one thread, and jobs.dispatch on two, unless --threads is given.\n"
        "A ratio is the median of 7 runs, or of as many as --repeat says, with their range.\n"
        "With --mesh, the workloads that have a level run on each file, and a last table\n"
        "has a row for each file and the geometric means.\n"
        "With --capture, or --scene, they run on its pairs, queries and rays.\n"
        "With --kernel, yours is one more engine, on the workloads that it offers.\n"
        "The filter name " UNEVEN " selects our pair search on uneven scenes.\n"
        "With --pin, all engines share as many of those CPUs as the most threads asked.\n",
    .accepted = KB_OPTION_QUICK | KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_ISA |
                KB_OPTION_THREADS | KB_OPTION_PIN | KB_OPTION_REPEAT | KB_OPTION_SEED |
                KB_OPTION_JSON | KB_OPTION_CSV | KB_OPTION_MESH | KB_OPTION_CAPTURE |
                KB_OPTION_SCENE | KB_OPTION_STEPS | KB_OPTION_KERNEL,
    .single = KB_OPTION_ISA,
};

typedef struct program {
    kb_options options;
    kb_machine machine;
    kb_budget budget;
    kb_results results;
    kb_mesh_file meshes[KB_MAX_LIST]; // as many as the options name
    kb_capture_file capture;
    kb_kernel_library library;
    kb_peer_comparison comparison; // its setup has the capture, if there is one
    FILE *table;                   // NULL when a result file has stdout
    kb_error error;
} program;

// The peers and the uneven scenes are run and reported alike.
typedef struct section {
    bool (*compare)(kb_peer_comparison *comparison);
    bool (*record)(const kb_peer_comparison *comparison, uint32_t threads, kb_results *results,
                   FILE *table);
} section;

static bool has_generated_inputs(const kb_options *options) {
    return !(options->given & (KB_OPTION_MESH | KB_OPTION_CAPTURE | KB_OPTION_SCENE));
}

static bool run_comparison(program *self, section kind, uint32_t threads) {
    kb_peer_comparison *comparison = &self->comparison;
    kb_pool_def def = kb_default_pool_def();
    def.threads = threads;
    kb_pool *pool = NULL;
    if (!kb_check_status(kb_pool_create(&def, &pool), &self->budget, "--threads", &self->error))
        return false;
    comparison->setup.runtime.scheduler = kb_pool_scheduler(pool);
    comparison->setup.runtime.isa = (kb_isa)self->options.isas.values[0];
    bool ran = kind.compare(comparison);
    kb_pool_destroy(pool);
    if (!ran)
        return kb_fail(&self->error, "%s at size %s: %s", comparison->name,
                       kb_count_text(comparison->setup.size).text, comparison->error);
    if (!kind.record(comparison, threads, &self->results, self->table))
        return kb_fail(&self->error, "%s: %s", comparison->name, kb_status_text(KB_OUT_OF_MEMORY));
    fflush(stdout);
    return true;
}

// `sizes` and `threads` are the defaults, for where the options give none.
static bool run_comparisons(program *self, section kind, const char *name, kb_list sizes,
                            uint32_t threads) {
    const kb_options *options = &self->options;
    bool quick = options->given & KB_OPTION_QUICK;
    if (options->sizes.count > 0)
        sizes = options->sizes;
    else if (quick && has_generated_inputs(options))
        sizes = (kb_list){{HEADLINE_SIZE}, 1};
    kb_list counts = options->threads.count > 0 ? options->threads : (kb_list){{threads}, 1};

    kb_peer_comparison *comparison = &self->comparison;
    comparison->name = name;
    comparison->is_quick = quick;
    comparison->rounds = quick ? QUICK_ROUNDS : DEFAULT_ROUNDS;
    if (options->repeat > 0)
        comparison->rounds = options->repeat;
    comparison->setup.seed = options->given & KB_OPTION_SEED ? options->seed : KB_DEFAULT_SEED;
    comparison->setup.runtime.allocator = kb_budget_allocator(&self->budget);
    for (uint32_t i = 0; i < sizes.count; i++) {
        comparison->setup.size = sizes.values[i];
        for (uint32_t j = 0; j < counts.count; j++)
            if (!run_comparison(self, kind, counts.values[j]))
                return false;
    }
    return true;
}

// NULL when there is no library, or it does not offer that work.
static const kb_variant *guest_of(const program *self, const char *workload) {
    return kb_library_variant(&self->library, kb_find_workload(workload));
}

static bool is_chosen(const program *self, const char *workload) {
    const kb_capture *capture = self->comparison.setup.capture;
    return kb_filter_passes(&self->options, workload) &&
           (!self->library.kernel.name || guest_of(self, workload)) &&
           (!capture || kb_capture_size(capture, workload) > 0) &&
           (self->options.mesh_count == 0 || kb_find_workload(workload)->takes_mesh);
}

// Moves `*index` past the next workload that is chosen. False when there is none.
static bool next_workload(const program *self, uint32_t *index, kb_peer_workload *workload) {
    do
        *workload = kb_peer_workload_at(self->comparison.setup.capture != NULL, (*index)++);
    while (workload->name && !is_chosen(self, workload->name));
    return workload->name != NULL;
}

static bool any_workload(const program *self) {
    kb_peer_workload workload;
    return next_workload(self, &(uint32_t){0}, &workload);
}

// `file` is NULL for the generated inputs.
static bool compare_workloads(program *self, const kb_mesh_file *file) {
    self->comparison.setup.mesh = file ? &file->mesh : NULL;
    self->comparison.mesh_name = file ? file->name : NULL;
    kb_peer_workload workload;
    for (uint32_t index = 0; next_workload(self, &index, &workload);) {
        kb_list sizes = {0};
        uint32_t largest = kb_find_workload(workload.name)->largest_default_size;
        for (uint32_t size = 1000; size <= largest; size *= 10)
            kb_list_add(&sizes, size);
        if (file)
            sizes = (kb_list){{file->mesh.triangle_count}, 1};
        if (self->comparison.setup.capture)
            sizes = (kb_list){{kb_capture_size(self->comparison.setup.capture, workload.name)}, 1};
        self->comparison.guest = guest_of(self, workload.name);
        section peers = {kb_compare_peers, kb_record_peers};
        if (!run_comparisons(self, peers, workload.name, sizes, workload.default_threads))
            return false;
    }
    return true;
}

static bool compare_peers(program *self) {
    if (!any_workload(self))
        return true;
    if (self->table)
        kb_print_peers_heading(self->table);
    if (self->options.mesh_count == 0 && !compare_workloads(self, NULL))
        return false;
    for (uint32_t i = 0; i < self->options.mesh_count; i++)
        if (!compare_workloads(self, &self->meshes[i]))
            return false;
    if (!self->table)
        return true;
    kb_print_builds(&self->results, self->table);
    fputs("\nWhere the work differs:\n", self->table);
    kb_peer_workload workload;
    for (uint32_t index = 0; next_workload(self, &index, &workload);)
        kb_print_difference(workload, self->table);
    kb_print_mesh_means(&self->results, self->table);
    return true;
}

static bool compare_uneven(program *self) {
    if (!kb_filter_passes(&self->options, UNEVEN) || self->options.kernel ||
        !has_generated_inputs(&self->options))
        return true;
    if (self->table)
        kb_print_uneven_heading(self->table);
    section scenes = {kb_compare_uneven, kb_record_uneven};
    return run_comparisons(self, scenes, UNEVEN, (kb_list){{HEADLINE_SIZE}, 1}, 1);
}

// Pinning our workers would pin the calling thread, and the peers' threads would inherit its one
// CPU. Confining the whole process treats all engines alike.
static bool confine(program *self) {
    const kb_list *threads = &self->options.threads;
    uint32_t cpus[KB_MAX_THREADS];
    uint32_t count = kb_plan_pinning(&self->machine, &self->options.pin, cpus);
    uint32_t most = threads->count > 0 ? 1 : 2;
    for (uint32_t i = 0; i < threads->count; i++) {
        uint32_t asked = threads->values[i] == KB_ALL_THREADS ? count : threads->values[i];
        most = asked > most ? asked : most;
    }
    return count == 0 || kb_confine_to_cpus(cpus, count < most ? count : most) ||
           kb_fail(&self->error, "--pin: the system refused those CPUs");
}

static bool load_meshes(program *self) {
    const kb_options *options = &self->options;
    for (uint32_t i = 0; i < options->mesh_count; i++) {
        kb_mesh_file *file = &self->meshes[i];
        if (!kb_load_mesh_file(file, options->meshes[i], &self->error))
            return false;
        for (uint32_t j = 0; j < i; j++)
            if (!strcmp(file->name, self->meshes[j].name))
                return kb_fail(&self->error,
                               "--mesh: %s and %s would both be named %s in the results",
                               options->meshes[j], options->meshes[i], file->name);
        uint64_t bytes = (uint64_t)file->mesh.triangle_count * BYTES_PER_SIZE;
        if (!kb_budget_admits(&self->budget, bytes, &self->error))
            return kb_fail(&self->error, "--mesh: %s %s", options->meshes[i], self->error.text);
    }
    return true;
}

static bool load_capture(program *self) {
    if (!kb_load_chosen_capture(&self->options, &self->capture, &self->error))
        return false;
    const kb_capture *capture = self->comparison.setup.capture = &self->capture.capture;
    self->budget.limit = kb_available_memory();
    uint64_t size = kb_max_u32(capture->most_boxes, capture->level.triangle_count);
    return kb_budget_admits(&self->budget, size * BYTES_PER_SIZE, &self->error) ||
           kb_fail(&self->error, "the capture %s %s", capture->name, self->error.text);
}

static uint64_t most_bytes_per_size(const program *self) {
    uint64_t most = BYTES_PER_SIZE;
    kb_peer_workload workload;
    for (uint32_t index = 0; next_workload(self, &index, &workload);) {
        uint64_t bytes = (uint64_t)WORLDS * kb_find_workload(workload.name)->bytes_per_size;
        most = bytes > most ? bytes : most;
    }
    return most;
}

static bool check_request(program *self) {
    const kb_options *options = &self->options;
    if (options->capture || options->scene)
        return load_capture(self);
    if (!kb_refuse_steps(options, &self->error))
        return false;
    if (options->mesh_count > 0 && !any_workload(self))
        return kb_fail(&self->error, "--mesh: no chosen workload has both a peer and a level");
    if (!any_workload(self) && !kb_filter_passes(options, UNEVEN))
        return kb_fail(&self->error, "--filter: %s matches no workload that has a peer",
                       options->filter);
    self->budget.limit = kb_available_memory();
    for (uint32_t i = 0; i < options->sizes.count; i++) {
        uint64_t size = options->sizes.values[i];
        if (!kb_budget_admits(&self->budget, size * most_bytes_per_size(self), &self->error))
            return kb_fail(&self->error, "--size: %s %s", kb_count_text(size).text,
                           self->error.text);
    }
    return load_meshes(self);
}

static bool load_library(program *self) {
    const char *path = self->options.kernel;
    return !path ||
           (kb_load_kernel_library(&self->library, path, &self->error) &&
            (any_workload(self) || kb_refuse_unused_library(&self->library, &self->error)));
}

static bool write_files(program *self) {
    kb_destination destinations[2];
    uint32_t count = 0;
    if (self->options.json)
        destinations[count++] = (kb_destination){self->options.json, KB_FORMAT_JSON, false};
    if (self->options.csv)
        destinations[count++] = (kb_destination){self->options.csv, KB_FORMAT_CSV, false};
    kb_report report = {
        .machine = &self->machine,
        .results = &self->results,
        .context = json_pack("{sb}", "quick", (self->options.given & KB_OPTION_QUICK) != 0)};
    if (self->comparison.setup.capture)
        kb_describe_capture(&self->capture, report.context);
    bool written = kb_write_report(&report, destinations, count, &self->error);
    json_decref(report.context);
    return written;
}

static bool perform(program *self, int count, char **arguments) {
    if (!kb_parse_options(&syntax, count, arguments, &self->options, &self->error))
        return false;
    if (self->options.given & KB_OPTION_HELP) {
        kb_print_help(&syntax, syntax.name, stdout);
        return true;
    }
    if (!check_request(self) || !load_library(self) ||
        !kb_inspect_machine(&self->machine, &self->error) || !confine(self))
        return false;
    self->table = kb_stdout_is_free(&self->options) ? stdout : NULL;
    if (self->table)
        kb_print_machine(&self->machine, self->table);
    return compare_peers(self) && compare_uneven(self) && write_files(self);
}

int main(int count, char **arguments) {
    static program self;
    kb_program_path = arguments[0];
    kb_prepare_process();
    kb_guard_outputs();
    bool done = perform(&self, count - 1, arguments + 1);
    if (done && (fflush(stdout) != 0 || ferror(stdout)))
        done = kb_fail(&self.error, "stdout: cannot write");
    kb_exit status = kb_final_status(&self.results, done, &self.error);
    if (status == KB_EXIT_OK)
        kb_print_scene_warnings(&self.capture.warnings);
    kb_free_results(&self.results);
    kb_free_capture(&kb_heap, &self.capture);
    for (uint32_t i = 0; i < self.options.mesh_count; i++)
        kb_free_mesh_file(&self.meshes[i]);
    if (status == KB_EXIT_BAD_INPUT)
        kb_print_error(&self.error);
    return (int)status;
}
