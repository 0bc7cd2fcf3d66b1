// A frame's graph of jobs. Once the step is over the bodies are only read, and each search has
// scratch memory of its own, so the searches need no locks.
#include "world/state.h"

// In the order of the graph.
typedef enum task {
    STEP,
    INDEX,
    PAIRS,
    BEAMS,
    QUERIES,
    TASKS,
} task;

typedef struct frame {
    kb_world *world;
    const kb_frame_def *def;
    kb_frame_result result;
    kb_status status[TASKS];
} frame;

const char *kb_phase_name(kb_phase phase) {
    static const char *const names[KB_PHASE_COUNT] = {"broadphase", "narrow", "islands",
                                                      "substeps",   "walls",  "index",
                                                      "queries",    "beams",  "pairs"};
    return (unsigned)phase < KB_PHASE_COUNT ? names[phase] : NULL;
}

kb_status kb_world_set_observer(kb_world *world, const kb_observer *observer) {
    if (!world)
        return KB_INVALID_ARGUMENT;
    world->observer = observer ? *observer : (kb_observer){0};
    return KB_OK;
}

kb_frame_def kb_default_frame_def(void) {
    return (kb_frame_def){.step = true, .beams = true};
}

static bool has_beams(const frame *f) {
    return f->def->beams && f->world->emitter_slots.count > 0;
}

// The searches share the index of idle bodies, so it is updated before any of them starts.
static void step(void *context, uint32_t worker) {
    frame *f = context;
    kb_world *world = f->world;
    if (f->def->step)
        f->status[STEP] = kb_step_on(world, worker);
    if (f->status[STEP] == KB_OK && (f->def->query_count || f->def->pair_layers || has_beams(f)))
        f->status[STEP] = kb_update_idle_index(&world->idle_index, &world->runtime, &world->bodies);
    if (f->status[STEP] == KB_OK && f->def->pair_layers)
        kb_tighten_meshes(world);
}

static kb_status hold_index(kb_world *world, const kb_frame_def *def) {
    uint32_t layers = def->beams ? kb_present_beam_layers(world) : 0;
    layers |= kb_query_layers(def->queries, def->query_count);
    KB_RETURN_IN_IEEE_MODE(kb_search_hold(world, layers));
}

static void build_index(void *context, uint32_t worker) {
    frame *f = context;
    f->status[INDEX] = f->status[STEP];
    if (f->status[STEP] == KB_OK && (f->def->query_count || has_beams(f)))
        KB_IN_PHASE(f->world, KB_PHASE_INDEX, worker,
                    f->status[INDEX] = hold_index(f->world, f->def));
}

static void find_pairs(void *context, uint32_t worker) {
    frame *f = context;
    if (f->status[STEP] == KB_OK && f->def->pair_layers)
        KB_IN_PHASE(f->world, KB_PHASE_PAIRS, worker,
                    f->status[PAIRS] =
                        kb_world_find_pairs(f->world, f->def->pair_layers, &f->result.pairs));
}

static void cast_beams(void *context, uint32_t worker) {
    frame *f = context;
    if (f->status[INDEX] == KB_OK && has_beams(f))
        KB_IN_PHASE(f->world, KB_PHASE_BEAMS, worker,
                    f->status[BEAMS] = kb_world_cast_stored(f->world, &f->result.paths));
}

static void run_queries(void *context, uint32_t worker) {
    frame *f = context;
    if (f->status[INDEX] == KB_OK && f->def->query_count)
        KB_IN_PHASE(f->world, KB_PHASE_QUERIES, worker,
                    f->status[QUERIES] = kb_search_query_held(
                        f->world, f->def->queries, f->def->query_count, &f->result.overlaps));
}

kb_status kb_world_run_frame(kb_world *world, const kb_frame_def *def, kb_frame_result *result) {
    if (result)
        *result = (kb_frame_result){0};
    if (!world || !def || !result || (def->query_count && !def->queries))
        return KB_INVALID_ARGUMENT;
    if (def->query_count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    frame f = {.world = world, .def = def};
    const kb_job jobs[TASKS] = {[STEP] = {step, &f, 0},
                                [INDEX] = {build_index, &f, 1U << STEP},
                                [PAIRS] = {find_pairs, &f, 1U << STEP},
                                [BEAMS] = {cast_beams, &f, 1U << INDEX},
                                [QUERIES] = {run_queries, &f, 1U << INDEX}};
    kb_status status = kb_run_graph(&world->runtime.scheduler, jobs, TASKS);
    kb_search_let_go(&world->search);
    for (int i = 0; i < TASKS && status == KB_OK; i++)
        status = f.status[i];
    if (status == KB_OK)
        *result = f.result;
    return status;
}
