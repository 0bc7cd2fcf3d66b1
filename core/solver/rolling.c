#include "solver/rolling.h"

// The larger coefficient, times the radius of the smaller dynamic body. Bodies that were put inside
// each other have no friction, and none of this.
static float arm_of(const kb_step *step, const kb_contact_pair *pair) {
    const kb_body_store *bodies = step->bodies;
    const kb_collider_store *colliders = &step->solver->colliders;
    if (!((bodies->flags[pair->a] | bodies->flags[pair->b]) & KB_FLAG_ROLLING_RESISTANCE))
        return 0;
    float radius = kb_least_of(colliders->collider[pair->a].size);
    if (colliders->tag[pair->b].dynamic)
        radius =
            pair->embedded ? 0 : kb_min(radius, kb_least_of(colliders->collider[pair->b].size));
    return radius * kb_max(bodies->record[pair->a].rolling_resistance,
                           bodies->record[pair->b].rolling_resistance);
}

void kb_load_rolling(const kb_step *step, const kb_block_plan *plan, float refinement,
                     kb_rolling_block *block) {
    const kb_solver *solver = step->solver;
    *block = (kb_rolling_block){0};
    for (uint32_t lane = 0; lane < plan->count; lane++) {
        const kb_contact_pair *pair = &solver->pairs.at[plan->pair[lane]];
        block->arm[lane] = arm_of(step, pair);
        if (block->arm[lane] == 0)
            continue;
        kb_vec3 impulse = kb_scale(solver->rolling_impulses.at[pair->manifold], 1 / refinement);
        block->impulse[0][lane] = impulse.x;
        block->impulse[1][lane] = impulse.y;
        block->impulse[2][lane] = impulse.z;
        block->in_use = true;
    }
}

void kb_keep_rolling(const kb_step *step, const kb_block_plan *plan, float refinement,
                     const kb_rolling_block *block) {
    const kb_solver *solver = step->solver;
    for (uint32_t lane = 0; block->in_use && lane < plan->count; lane++)
        solver->rolling_impulses.at[solver->pairs.at[plan->pair[lane]].manifold] = kb_scale(
            kb_v3(block->impulse[0][lane], block->impulse[1][lane], block->impulse[2][lane]),
            refinement);
}
