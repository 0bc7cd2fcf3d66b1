// One pass a substep makes a contact about as stiff as a spring of m / h², for a body of mass m and
// a substep h. Take a stack of n bodies of thickness t and width w, under gravity g:
//
//     it sags by                       n · g · h² / t         of its height;
//     it buckles as a column when      n³ · g · h² · t / w²   is over about 0.5 (Greenhill, 1881).
//
// So small, thin or tall stacks need shorter substeps, and so does a long step. Each level halves
// the substep, which divides both numbers by 4. An island counts as one such stack of its typical
// body, so one die on a heap of crates costs nothing.
//
// A joint is as stiff as a contact, but its load does not follow from the island's shape. So the
// solver measures each joint's strain, which each level divides by 4 as well. An island goes by the
// root mean square of those. A new joint has no strain yet. If its island hangs, it is expected to
// bear all of that island's weight.
#include "solver/substep_levels.h"

#include "geometry/shapes.h"
#include "solver/joint_graph.h"
#include "solver/joint_solver.h"
#include "solver/slices.h"

#include <string.h>

#define MOST_SAG 0.025
#define MOST_BUCKLING 0.2 // an untidy stack buckles sooner than a square one
#define MOST_SUBSTEPS 64U
#define PAIRS_PER_JOB 2048U
#define BODIES_PER_JOB 512U
#define BODIES_PER_SPAN 512U // the sums' order follows from this, so it is the same for any workers
#define PARTIAL_SUM (1U << 31)
#define HYSTERESIS 1.5 // a level is left only when the one below would do by this factor

// The bits of a positive float, as an integer, are nearly linear in its logarithm. So their mean is
// the geometric mean, to within 6%: 1 is 0x3F800000, 4 is 0x40800000, and 0x40000000 is 2.
static uint32_t log_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double geometric_mean(uint64_t sum_of_log_bits, uint32_t count) {
    uint32_t bits = (uint32_t)(sum_of_log_bits / count);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// `at` has two horizontal coordinates, and then the height.
static void add_body(kb_island_shape *island, kb_vec3 at, kb_vec3 size, bool round) {
    float middle = kb_max(kb_min(size.x, size.y), kb_min(kb_max(size.x, size.y), size.z));
    island->low = kb_min(island->low, at.z);
    island->high = kb_max(island->high, at.z);
    island->bodies++;
    island->boxes += !round;
    island->log_thickness += log_bits(2 * kb_least_of(size));
    island->log_width += log_bits(2 * middle);
    island->x += at.x;
    island->y += at.y;
    island->xx += (double)at.x * at.x;
    island->yy += (double)at.y * at.y;
    island->xy += (double)at.x * at.y;
}

// The square of the island's breadth in its narrowest horizontal direction, from the lesser
// eigenvalue of the covariance. It is 0 for a wall or a single stack.
static double squared_breadth(const kb_island_shape *island) {
    double x = island->x / island->bodies, y = island->y / island->bodies;
    double xx = island->xx / island->bodies - x * x, yy = island->yy / island->bodies - y * y;
    double xy = island->xy / island->bodies - x * y, skew = (xx - yy) / 2;
    return 12 * fmax((xx + yy) / 2 - sqrt(skew * skew + xy * xy), 0);
}

// The factor by which h² is too large; `fall` is g · h². Stacks side by side may still fall one at
// a time. So the island's breadth counts against buckling only if it is large, where more substeps
// would cost much.
static double overload(const kb_island_shape *island, double fall, bool large) {
    double thickness = geometric_mean(island->log_thickness, island->bodies);
    double width = geometric_mean(island->log_width, island->bodies);
    double layers = fmin((island->high - island->low) / thickness + 1, island->bodies);
    double column = fmin(layers, island->boxes);
    double base = large ? 2 * width * width + squared_breadth(island) : width * width;
    double sag = fmax((layers - 0.75) / thickness, large ? 0 : 2.0 * island->crush);
    return fall * fmax(sag / MOST_SAG, column * column * column * thickness / base / MOST_BUCKLING);
}

static uint32_t level_for(double overload, uint32_t substeps) {
    uint32_t level = 0;
    while (overload > (double)(1U << 2 * level) && substeps << (level + 1) <= MOST_SUBSTEPS &&
           level + 1 < KB_SUBSTEP_LEVELS)
        level++;
    return level;
}

// Two horizontal axes, and then the vertical.
static kb_axes axes_along(kb_vec3 gravity) {
    kb_vec3 up = kb_normalize(kb_scale(gravity, -1 / kb_magnitude(gravity)));
    kb_vec3 side = kb_normalize(kb_cross(up, fabsf(up.x) < 0.5F ? kb_v3(1, 0, 0) : kb_v3(0, 1, 0)));
    return (kb_axes){side, kb_cross(up, side), up};
}

static void add_jointed_body(const kb_step *step, const kb_island_node *root,
                             kb_island_shape *island, uint32_t body) {
    const kb_joint_store *joints = &step->solver->joints;
    const kb_collider *colliders = step->solver->colliders.collider;
    const float *inverse_mass = step->bodies->inverse_mass;
    island->jointed_mass += 1 / inverse_mass[body];
    for (uint32_t end = kb_first_owned_end(step, body); end != KB_NO_INDEX;
         end = kb_next_owned_end(step, end)) {
        uint32_t partner = kb_joint_partner(joints, end);
        bool anchored = partner == KB_NO_INDEX || inverse_mass[partner] == 0;
        float strain = joints->outcome[end / 2].strain;
        island->strain += strain * strain;
        island->anchored |= anchored;
        if (anchored || joints->impulses[end / 2].stiffness > 0)
            continue;
        float compliance =
            (inverse_mass[body] + inverse_mass[partner]) /
            (kb_magnitude(colliders[body].size) + kb_magnitude(colliders[partner].size));
        if (joints->record[end / 2].kind == KB_JOINT_FIXED) // a beam is bent by its own length
            compliance *= (float)root->joints;
        island->compliance += compliance * compliance;
    }
}

// An island that nothing holds is falling, so only its joints bear any load.
static double island_overload(const kb_island_node *root, const kb_island_shape *island,
                              double fall) {
    double stacked =
        root->held && island->bodies > 0 ? overload(island, fall, kb_is_large_island(root)) : 0;
    if (root->joints == 0)
        return stacked;
    double load = island->anchored ? fall * island->jointed_mass : 0;
    double squares = island->strain + island->compliance * load * load;
    return fmax(stacked, sqrt(squares / root->joints) / KB_MOST_STRAIN);
}

// The box that holds a hull may be much thicker than the hull. So this is the one with its inertia.
static kb_vec3 stacking_size(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    if (colliders->tag[body].shape != KB_SHAPE_HULL)
        return colliders->collider[body].size;
    kb_vec3 moments = step->bodies->geometry[body]->info.unit_inertia;
    float half_sum = (moments.x + moments.y + moments.z) / 2, least = 1e-6F * half_sum;
    return kb_v3(sqrtf(3 * kb_max(half_sum - moments.x, least)),
                 sqrtf(3 * kb_max(half_sum - moments.y, least)),
                 sqrtf(3 * kb_max(half_sum - moments.z, least)));
}

typedef struct survey {
    const kb_step *step;
    kb_axes axes;
    uint32_t islands, next_shape;
} survey;

static bool is_root(const kb_solver *solver, uint32_t body) {
    const kb_island_node *node = &solver->islands.nodes.at[body];
    return node->root == body && kb_has_constraints(node);
}

static uint32_t count_roots(const kb_solver *solver, uint32_t begin, uint32_t end) {
    uint32_t roots = 0;
    for (uint32_t i = begin; i < end; i++)
        roots += is_root(solver, solver->awake.at[i]);
    return roots;
}

static void count_islands(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    survey *job = context;
    kb_add_shared(&job->islands, count_roots(job->step->solver, begin, end), true);
}

static void measure_body(const survey *job, uint32_t body, kb_island_shape *island) {
    const kb_solver *solver = job->step->solver;
    const kb_collider_store *colliders = &solver->colliders;
    const uint32_t root = solver->islands.nodes.at[body].root;
    const kb_vec3 at =
        kb_sub(colliders->collider[body].position, colliders->collider[root].position);
    if (kb_is_jointed(&solver->joints, body)) // it does not stack
        add_jointed_body(job->step, &solver->islands.nodes.at[root], island, body);
    else
        add_body(island, kb_to_local(job->axes, at), stacking_size(job->step, body),
                 kb_shape_table[colliders->tag[body].shape].round);
    island->level = kb_max_u32(island->level, colliders->start[body].substep_level);
}

static kb_island_shape *shape_of(const kb_island_plan *plan, uint32_t body) {
    return &plan->shapes.at[plan->nodes.at[plan->nodes.at[body].root].shape];
}

// A span of the awake list measures the islands that start in it, and takes a partial sum of one
// large island that started earlier. It lists its other bodies for later, and that partial sum.
static void measure_span(survey *job, uint32_t span) {
    const kb_solver *solver = job->step->solver;
    const kb_island_plan *plan = &solver->islands;
    const uint32_t begin = span * BODIES_PER_SPAN;
    const uint32_t end = kb_min_u32(begin + BODIES_PER_SPAN, (uint32_t)solver->awake.count);
    uint32_t shape =
        __atomic_fetch_add(&job->next_shape, count_roots(solver, begin, end), __ATOMIC_RELAXED);
    kb_island_shape *partial = &plan->shapes.at[job->islands + span];
    uint32_t partial_root = KB_NO_INDEX, later = begin;
    *partial = (kb_island_shape){0};
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t body = solver->awake.at[i], root = plan->nodes.at[body].root;
        if (!kb_has_constraints(&plan->nodes.at[root]))
            continue;
        if (root == body) {
            plan->shapes.at[shape] = (kb_island_shape){0};
            plan->nodes.at[root].shape = shape++;
        }
        const bool is_own = root >= solver->awake.at[begin];
        if (!is_own && partial_root == KB_NO_INDEX && kb_is_large_island(&plan->nodes.at[root])) {
            partial_root = root;
            solver->selected.at[later++] = root | PARTIAL_SUM;
        }
        if (is_own || root == partial_root)
            measure_body(job, body, is_own ? shape_of(plan, body) : partial);
        else
            solver->selected.at[later++] = body;
    }
    if (later < end)
        solver->selected.at[later] = KB_NO_INDEX;
}

static void measure_spans(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    for (uint32_t span = begin; span < end; span++)
        measure_span(context, span);
}

static void add_partial_sum(kb_island_shape *island, const kb_island_shape *part) {
    island->bodies += part->bodies;
    island->boxes += part->boxes;
    island->level = kb_max_u32(island->level, part->level);
    island->low = kb_min(island->low, part->low);
    island->high = kb_max(island->high, part->high);
    island->strain += part->strain;
    island->compliance += part->compliance;
    island->jointed_mass += part->jointed_mass;
    island->anchored |= part->anchored;
    island->log_thickness += part->log_thickness;
    island->log_width += part->log_width;
    island->x += part->x;
    island->y += part->y;
    island->xx += part->xx;
    island->yy += part->yy;
    island->xy += part->xy;
}

static kb_status measure_islands(const kb_step *step) {
    kb_solver *solver = step->solver;
    kb_island_plan *plan = &solver->islands;
    const uint32_t awake = (uint32_t)solver->awake.count;
    const uint32_t spans = (awake + BODIES_PER_SPAN - 1) / BODIES_PER_SPAN;
    survey job = {.step = step,
                  .axes = axes_along(kb_is_zero(step->gravity) ? kb_v3(0, -1, 0) : step->gravity)};
    kb_run_on(step->runtime, awake, 4 * BODIES_PER_JOB, count_islands, &job);
    KB_TRY(KB_RESERVE(step->runtime, plan->shapes, job.islands + spans));
    kb_run_on(step->runtime, spans, 1, measure_spans, &job);
    for (uint32_t span = 1; span < spans; span++) {
        const uint32_t end = kb_min_u32((span + 1) * BODIES_PER_SPAN, awake);
        for (uint32_t i = span * BODIES_PER_SPAN; i < end && solver->selected.at[i] != KB_NO_INDEX;
             i++) {
            const uint32_t body = solver->selected.at[i] & ~PARTIAL_SUM;
            if (solver->selected.at[i] & PARTIAL_SUM)
                add_partial_sum(shape_of(plan, body), &plan->shapes.at[job.islands + span]);
            else
                measure_body(&job, body, shape_of(plan, body));
        }
    }
    return KB_OK;
}

// Any job may call this: the greatest value does not depend on their order.
static void note_crush(kb_island_shape *island, float crush) {
    float seen;
    __atomic_load(&island->crush, &seen, __ATOMIC_RELAXED);
    while (crush > seen && !__atomic_compare_exchange(&island->crush, &seen, &crush, true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

// A body under one that is n times as heavy gives as it would at the foot of a stack of n.
static void measure_crushing(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_solver *solver = step->solver;
    const kb_island_node *nodes = solver->islands.nodes.at;
    const float *inverse_mass = step->bodies->inverse_mass;
    const kb_pair_range pairs = {solver->pairs.at + begin, solver->pairs.at + end};
    for (const kb_contact_pair *pair = pairs.begin; pair != pairs.end; pair++) {
        if (!(pair->flags & KB_PAIR_SOLVED) || !solver->colliders.tag[pair->b].dynamic ||
            !(nodes[pair->a].needs_extra_relax || nodes[pair->b].needs_extra_relax))
            continue;
        float down = kb_dot(solver->manifolds.at[pair->manifold].normal, step->gravity);
        uint32_t lower = down > 0 ? pair->b : pair->a, upper = down > 0 ? pair->a : pair->b;
        float ratio =
            inverse_mass[lower] / inverse_mass[upper] * fabsf(down) / kb_length(step->gravity);
        float crush = ratio / (2 * kb_least_of(stacking_size(step, lower)));
        note_crush(shape_of(&solver->islands, lower), crush);
    }
}

static void choose_for_islands(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_solver *solver = step->solver;
    const double fall = (double)kb_length(step->substep.fall) * step->substep.h;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t body = solver->awake.at[i];
        if (!is_root(solver, body))
            continue;
        kb_island_shape *island = shape_of(&solver->islands, body);
        double excess = island_overload(&solver->islands.nodes.at[body], island, fall);
        uint32_t least = level_for(excess, step->substep.count);
        uint32_t most = level_for(excess * HYSTERESIS, step->substep.count);
        island->level = kb_min_u32(kb_max_u32(island->level, least), most);
    }
}

static void give_to_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_solver *solver = context;
    const kb_island_node *nodes = solver->islands.nodes.at;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t body = solver->awake.at[i];
        solver->colliders.start[body].substep_level =
            kb_has_constraints(&nodes[nodes[body].root])
                ? (uint8_t)shape_of(&solver->islands, body)->level
                : 0;
    }
}

kb_status kb_choose_substep_levels(const kb_step *step) {
    kb_solver *solver = step->solver;
    const uint32_t awake = (uint32_t)solver->awake.count;
    KB_TRY(measure_islands(step));
    if (!kb_is_zero(step->gravity))
        kb_run_on(step->runtime, (uint32_t)solver->pairs.count, PAIRS_PER_JOB, measure_crushing,
                  (void *)step);
    kb_run_on(step->runtime, awake, BODIES_PER_JOB, choose_for_islands, (void *)step);
    kb_run_on(step->runtime, awake, 4 * BODIES_PER_JOB, give_to_bodies, solver);
    return KB_OK;
}
