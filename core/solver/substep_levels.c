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

#include <string.h>

#define MOST_SAG 0.025
#define MOST_BUCKLING 0.2 // an untidy stack buckles sooner than a square one
#define MOST_SUBSTEPS 64U
#define PAIRS_PER_JOB 2048U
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

static void measure_islands(const kb_step *step) {
    kb_solver *solver = step->solver;
    const kb_collider_store *colliders = &solver->colliders;
    kb_island_plan *plan = &solver->islands;
    kb_axes axes = axes_along(kb_is_zero(step->gravity) ? kb_v3(0, -1, 0) : step->gravity);
    for (size_t i = 0; i < solver->awake.count; i++) {
        uint32_t body = solver->awake.at[i], root = plan->nodes.at[body].root;
        kb_island_node *node = &plan->nodes.at[root];
        if (!kb_has_constraints(node))
            continue;
        if (root == body) {
            node->shape = (uint32_t)plan->shapes.count;
            KB_PUSH(plan->shapes) = (kb_island_shape){0};
        }
        kb_island_shape *island = &plan->shapes.at[node->shape];
        const kb_collider *collider = &colliders->collider[body];
        if (kb_is_jointed(&solver->joints, body)) // it does not stack
            add_jointed_body(step, node, island, body);
        else
            add_body(
                island,
                kb_to_local(axes, kb_sub(collider->position, colliders->collider[root].position)),
                stacking_size(step, body), kb_shape_table[colliders->tag[body].shape].round);
        island->level = kb_max_u32(island->level, colliders->start[body].substep_level);
    }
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
        note_crush(&solver->islands.shapes.at[nodes[nodes[lower].root].shape], crush);
    }
}

kb_status kb_choose_substep_levels(const kb_step *step) {
    kb_solver *solver = step->solver;
    kb_island_plan *plan = &solver->islands;
    size_t islands = 0;
    for (size_t i = 0; i < solver->awake.count; i++) {
        const kb_island_node *node = &plan->nodes.at[solver->awake.at[i]];
        islands += node->root == solver->awake.at[i] && kb_has_constraints(node);
    }
    KB_TRY(KB_RESET(step->runtime, plan->shapes, islands));
    measure_islands(step);
    if (!kb_is_zero(step->gravity))
        kb_run_on(step->runtime, (uint32_t)solver->pairs.count, PAIRS_PER_JOB, measure_crushing,
                  (void *)step);
    double fall = (double)kb_length(step->substep.fall) * step->substep.h;
    for (size_t i = 0; i < solver->awake.count; i++) {
        uint32_t body = solver->awake.at[i], level = 0;
        const kb_island_node *node = &plan->nodes.at[body], *root = &plan->nodes.at[node->root];
        if (kb_has_constraints(root)) {
            kb_island_shape *island = &plan->shapes.at[root->shape];
            if (root == node) {
                double excess = island_overload(root, island, fall);
                uint32_t least = level_for(excess, step->substep.count);
                uint32_t most = level_for(excess * HYSTERESIS, step->substep.count);
                island->level = kb_min_u32(kb_max_u32(island->level, least), most);
            }
            level = island->level;
        }
        solver->colliders.start[body].substep_level = (uint8_t)level;
    }
    return KB_OK;
}
