// What is left to do for bodies and ropes once they have moved.
#include "solver/solver.h"
#include "springs/limits.h"

// Damped motion decays without end, and arithmetic on denormals can be a hundred times slower.
// Anything under TINY therefore becomes 0 now and then, while its square is still a normal float.
#define TINY 1e-12F
#define POINTS_PER_JOB 8192U

#define ONE_STEP_FLAGS (KB_FLAG_FORCED | KB_FLAG_TORQUED)

// The bodies, or the nodes of the chains. Only those with all of `wanted` are flushed.
typedef struct point_columns {
    const uint32_t *flags;
    uint32_t wanted;
    float *const *position, *const *velocity;
    const kb_bitset *chunks; // if given, only its words' chunks have any such point
} point_columns;

static void flush_column(float *column, const point_columns *points, size_t begin, size_t end) {
    const uint32_t *flags = points->flags, wanted = points->wanted;
    for (size_t i = begin; i < end; i++) {
        float least = (flags[i] & wanted) == wanted ? TINY : 0;
        column[i] = fabsf(column[i]) < least ? 0 : column[i];
    }
}

static void flush_points(const point_columns *points, size_t begin, size_t end) {
    for (int axis = 0; axis < 3; axis++) {
        flush_column(points->position[axis], points, begin, end);
        flush_column(points->velocity[axis], points, begin, end);
    }
}

static void flush_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const point_columns *points = context;
    if (!points->chunks) {
        flush_points(points, begin, end);
        return;
    }
    for (size_t chunk = kb_bitset_next_word(points->chunks, begin / KB_CHUNK);
         chunk * KB_CHUNK < end; chunk = kb_bitset_next_word(points->chunks, (uint32_t)chunk + 1))
        flush_points(points, chunk * KB_CHUNK, (chunk + 1) * KB_CHUNK);
}

static void flush_nodes(const kb_step *step) {
    const kb_chain_store *chains = step->chains;
    const kb_point_store *points = &chains->points;
    point_columns nodes = {points->flags, KB_FLAG_NODE, points->position, points->velocity, NULL};
    if (chains->awake.count == chains->list.count) {
        kb_run_on(step->runtime, chains->point_count, POINTS_PER_JOB, flush_range, &nodes);
        return;
    }
    for (uint32_t i = kb_bitset_next(&chains->awake, 0); i != KB_NO_INDEX;
         i = kb_bitset_next(&chains->awake, i + 1)) {
        const kb_chain *chain = &chains->list.at[i];
        flush_points(&nodes, chain->first + 1, chain->first + chain->segments);
    }
}

void kb_flush_tiny_values(const kb_step *step) {
    const kb_body_store *bodies = step->bodies;
    kb_run_on(bodies->awake.count > POINTS_PER_JOB ? step->runtime : NULL, bodies->count,
              POINTS_PER_JOB, flush_range,
              &(point_columns){bodies->flags, KB_ACCELERATED, bodies->position, bodies->velocity,
                               &bodies->awake});
    flush_nodes(step);
}

// A force counts only under its flag, so the columns need no clearing.
static void clear_forces(const kb_body_store *bodies) {
    for (uint32_t chunk = kb_bitset_next_word(&bodies->awake, 0); chunk != KB_NO_INDEX;
         chunk = kb_bitset_next_word(&bodies->awake, chunk + 1)) {
        uint32_t *flags = bodies->flags + (size_t)chunk * KB_CHUNK;
        for (size_t i = 0; i < KB_CHUNK; i++)
            flags[i] &= ~(uint32_t)ONE_STEP_FLAGS;
    }
}

// The integrator never sees an idle body, but an edit may have taken its tether past max_length.
static void finish_edited_idle_body(const kb_step *step, const kb_dynamics *bodies, uint32_t body) {
    bodies->flags[body] &= ~(uint32_t)(ONE_STEP_FLAGS | KB_FLAG_DISTURBED);
    if (bodies->flags[body] & KB_FLAG_LIMITED)
        kb_limit_tether(bodies, &step->substep, body);
}

void kb_finish_step(const kb_step *step) {
    kb_solver *solver = step->solver;
    if (kb_is_pending(solver, KB_FORCES_APPLIED))
        clear_forces(step->bodies);
    kb_lower(solver, KB_FORCES_APPLIED);
    if (solver->edited.count == 0)
        return;
    kb_dynamics bodies = kb_dynamics_of(step->bodies);
    kb_bitset *edited = &solver->edited;
    for (uint32_t word = kb_bitset_next_word(edited, 0); word != KB_NO_INDEX;
         word = kb_bitset_next_word(edited, word + 1))
        for (uint64_t idle = edited->words.at[word] & ~step->bodies->awake.words.at[word]; idle;
             idle &= idle - 1)
            finish_edited_idle_body(step, &bodies, 64 * word + (uint32_t)__builtin_ctzll(idle));
    // The bodies whose tethers have snapped stay in the set, for the removals to find.
    if (!atomic_load_explicit(step->substep.removals, memory_order_relaxed))
        kb_bitset_clear(edited);
    for (uint32_t body = kb_bitset_next(edited, 0); body != KB_NO_INDEX;
         body = kb_bitset_next(edited, body + 1))
        if (!(bodies.flags[body] & KB_FLAG_SNAPPED))
            kb_bitset_remove(edited, body);
}
