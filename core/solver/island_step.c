// The bodies of an island lie anywhere in the store. A batch gathers them into columns of its own,
// takes every substep there while they are in the cache, and writes them back once.
#include "solver/island_step.h"

#include "geometry/inertia.h"
#include "geometry/shapes.h"
#include "solver/energy.h"
#include "solver/joint_step.h"
#include "solver/rolling.h"
#include "solver/substep_levels.h"
#include "solver/substeps.h"

#include <string.h>

#define MAX_ROTATION (KB_PI / 4) // in a substep; beyond it, separations are far from linear
#define TOUCH_SEPARATION 0.0005F // a contact begins under this, and ends over the next
#define PART_SEPARATION 0.01F
#define HARD_STOP_DEPTH 0.03F   // about where the push-out reaches its most
#define INERTIA_TOLERANCE 0.01F // the relative error that turning may make in a body's energy
#define BLOCKS_PER_JOB 4U

// Every member of these two, but for the flags, is a column of floats.
#define FLOAT_COLUMNS ((sizeof(kb_dynamics) + sizeof(kb_solver_columns)) / sizeof(float *) - 1)
#define TETHER_COLUMNS (sizeof(kb_tether_columns) / sizeof(float *))

typedef struct batch_run {
    const kb_step *step;
    const kb_island_batch *batch;
    const uint32_t *slots;
    const kb_block_plan *block_plans;
    kb_substep substep;
    kb_dynamics dynamics;
    kb_contact_solver contacts;
    kb_joint_solver joints;
} batch_run;

static kb_status reserve_memory(const kb_step *step, kb_batch_memory *memory,
                                const kb_island_batch *batches, size_t count, size_t parts) {
    const kb_runtime *runtime = step->runtime;
    memory->moving_slots = memory->slots = memory->block_count = memory->joint_block_count = 0;
    for (const kb_island_batch *batch = batches; batch < batches + count; batch++) {
        if (batch->bodies == 0)
            continue;
        // An odd number of cache lines, so that a body's columns fall in different cache sets.
        memory->moving_slots = kb_max_u32(memory->moving_slots, kb_moving_slots(batch) | KB_BLOCK);
        memory->slots = kb_max_u32(memory->slots, kb_all_slots(batch));
        memory->block_count = kb_max_u32(memory->block_count, batch->colour_starts[KB_COLOURS + 1]);
        memory->joint_block_count =
            kb_max_u32(memory->joint_block_count, batch->joint_colour_starts[KB_COLOURS + 1]);
    }
    if (memory->joint_block_count > 0)
        KB_TRY(KB_RESERVE(runtime, memory->joint_blocks, parts * memory->joint_block_count));
    KB_TRY(KB_RESERVE(runtime, memory->flags, parts * memory->moving_slots));
    KB_TRY(KB_RESERVE(runtime, memory->columns, parts * memory->moving_slots * FLOAT_COLUMNS));
    KB_TRY(KB_RESERVE(runtime, memory->bodies, parts * memory->slots));
    if (kb_has_rolling_resistance(step))
        KB_TRY(KB_RESERVE(runtime, memory->rolling_blocks, parts * memory->block_count));
    return KB_RESERVE(runtime, memory->blocks, parts * memory->block_count);
}

kb_status kb_reserve_batch_memory(const kb_step *step) {
    kb_island_plan *plan = &step->solver->islands;
    if (kb_has_rolling_resistance(step))
        KB_TRY(KB_RESIZE(step->runtime, step->solver->rolling_impulses,
                         step->solver->manifolds.count));
    KB_TRY(reserve_memory(step, &plan->large, plan->batches.at, KB_SUBSTEP_LEVELS, 1));
    return reserve_memory(step, &plan->small, plan->batches.at + KB_SUBSTEP_LEVELS,
                          plan->batches.count - KB_SUBSTEP_LEVELS,
                          step->runtime->scheduler.workers);
}

// Points the `size` bytes of column pointers at `first` to the next columns, and returns the one
// after.
static float *lay_out(void *first, size_t size, float *next, size_t stride) {
    for (size_t offset = 0; offset < size; offset += sizeof next, next += stride)
        memcpy((char *)first + offset, (void *)&next, sizeof next);
    return next;
}

static void open_run(batch_run *run, const kb_step *step, uint32_t index, size_t part) {
    const kb_island_plan *plan = &step->solver->islands;
    bool large = index < KB_SUBSTEP_LEVELS;
    const kb_batch_memory *memory = large ? &plan->large : &plan->small;
    const kb_island_batch *batch = &plan->batches.at[index];
    *run = (batch_run){.step = step,
                       .batch = batch,
                       .slots = plan->slots.at + batch->first_slot,
                       .block_plans = plan->blocks.at + batch->first_block,
                       .substep = kb_substep_at_level(step->substep, batch->substep_level),
                       .dynamics = {.flags = memory->flags.at + part * memory->moving_slots},
                       .contacts = {.isa = step->runtime->isa,
                                    .threads = large ? step->runtime : NULL,
                                    .dynamics = &run->dynamics,
                                    .bodies = memory->bodies.at + part * memory->slots,
                                    .blocks = memory->blocks.at + part * memory->block_count,
                                    .colour_starts = batch->colour_starts,
                                    .manifolds = step->solver->manifolds.at,
                                    .refinement = (float)(1U << batch->substep_level),
                                    .bounce_threshold = step->bounce_threshold,
                                    .has_kinematic = batch->copies > 0}};
    if (batch->joints > 0)
        run->joints = (kb_joint_solver){&run->contacts,
                                        &step->solver->joints,
                                        step->dt,
                                        memory->joint_blocks.at + part * memory->joint_block_count,
                                        batch->joint_colour_starts,
                                        NULL};
    if (kb_has_rolling_resistance(step))
        run->contacts.rolling = memory->rolling_blocks.at + part * memory->block_count;
    kb_set_contact_substep(&run->contacts, run->substep.h);
    size_t stride = kb_moving_slots(batch) | KB_BLOCK, skipped = offsetof(kb_dynamics, position);
    float *next = memory->columns.at + part * memory->moving_slots * FLOAT_COLUMNS;
    KB_ASSERT_ALIGNED(next, KB_CACHE_LINE);
    next = lay_out((char *)&run->dynamics + skipped, sizeof(kb_dynamics) - skipped, next, stride);
    lay_out(&run->contacts.columns, sizeof(kb_solver_columns), next, stride);
}

static void set_row(float row[4], kb_vec3 v) {
    row[0] = v.x;
    row[1] = v.y;
    row[2] = v.z;
}

static void put_slot(const batch_run *run, uint32_t slot, const kb_solver_body *body,
                     kb_quat rotation) {
    const kb_dynamics *to = &run->dynamics;
    const float *displacement = body->displacement, *turned = body->rotation;
    run->contacts.bodies[slot] = *body;
    run->contacts.bodies[slot].orientation = rotation;
    kb_put3(to->position, slot, kb_v3(displacement[0], displacement[1], displacement[2]));
    kb_put4(to->rotation, slot, rotation);
    kb_put3(to->velocity, slot, body->velocity);
    kb_put3(to->angular_velocity, slot, body->angular_velocity);
    kb_put3(run->contacts.columns.rotation, slot, kb_v3(turned[0], turned[1], turned[2]));
    kb_put4(run->contacts.columns.start_rotation, slot, rotation);
    run->contacts.columns.inertia_tolerance[slot] = INFINITY;
    to->inverse_mass[slot] = body->inverse_mass[0];
}

// Copying this is faster than an initialiser, which GCC clears with a string instruction.
static const kb_solver_body fixed_body = {.unbounced = 1};

static void gather_body(const batch_run *run, uint32_t slot, uint32_t index) {
    const kb_step *step = run->step;
    const kb_body_store *bodies = step->bodies;
    const kb_body_start *start = &step->solver->colliders.start[index];
    const kb_collider *collider = &step->solver->colliders.collider[index];
    kb_collider_tag tag = step->solver->colliders.tag[index];
    bool turns_surface = kb_is_solid(tag.shape) && !kb_shape_table[tag.shape].round;
    bool jointed = run->batch->joints > 0 && kb_is_jointed(&step->solver->joints, index);
    uint32_t flags = bodies->flags[index];

    kb_solver_body body;
    memcpy(&body, &fixed_body, sizeof body);
    body.velocity = start->motion.velocity;
    body.angular_velocity = start->motion.angular_velocity;
    kb_vec3 displacement = kb_sub(start->pose.position, collider->position);
    if (flags & KB_FLAG_FAR)
        displacement = kb_add(displacement, kb_get3(bodies->residual, index));
    set_row(body.displacement, displacement);
    if (turns_surface)
        set_row(body.rotation, kb_rotation_between(collider->rotation, start->pose.rotation));
    if (tag.dynamic) {
        float inverse_mass = bodies->inverse_mass[index];
        body.inverse_mass[0] = inverse_mass;
        body.inverse_mass[1] = tag.planar ? 0 : inverse_mass;
        kb_inverse_inertia inverse = kb_world_inverse_inertia(
            kb_get3(bodies->inverse_inertia, index), start->pose.rotation, kb_locked_axes(flags));
        memcpy(body.inverse_inertia, &inverse, sizeof inverse);
        body.acceleration = kb_scale(step->gravity, bodies->gravity_scale[index]);
        if (flags & KB_FLAG_FORCED)
            body.acceleration =
                kb_add_scaled(body.acceleration, kb_get3(bodies->force, index), inverse_mass);
        body.acceleration.z = tag.planar ? 0 : body.acceleration.z;
        flags = (flags & ~(uint32_t)(KB_FLAG_IN_ISLAND | KB_FLAG_FAR)) | KB_FLAG_ROTATING;
    } else { // the copy only moves; its ropes are dealt with where the body itself is stepped
        flags &= KB_FLAG_AWAKE | KB_FLAG_ROTATING | KB_FLAG_PLANAR | KB_LOCK_FLAGS;
    }
    put_slot(run, slot, &body, start->pose.rotation);
    run->dynamics.flags[slot] = flags;
    run->dynamics.gravity_scale[slot] = bodies->gravity_scale[index];
    kb_put3(run->dynamics.origin, slot, collider->position);
    run->contacts.columns.max_angular_speed[slot] =
        tag.dynamic && (turns_surface || jointed) ? MAX_ROTATION / run->substep.h : 1e9F;
    if (jointed) // its joints must know whether it is mapped
        run->contacts.columns.inertia_tolerance[slot] =
            kb_is_slender(bodies, index) ? -1 : INFINITY;
    else if (flags & KB_FLAG_ANISOTROPIC) // a quaternion moves by half the angle
        run->contacts.columns.inertia_tolerance[slot] =
            kb_least_of(kb_get3(bodies->moment_ratio, index)) *
            (INERTIA_TOLERANCE * INERTIA_TOLERANCE / 4);
}

static void gather_empty_slot(const batch_run *run, uint32_t slot) {
    put_slot(run, slot, &fixed_body, kb_no_rotation());
    run->dynamics.flags[slot] = 0;
    run->dynamics.gravity_scale[slot] = 0;
    kb_put3(run->dynamics.origin, slot, kb_v3(0, 0, 0));
    run->contacts.columns.max_angular_speed[slot] = 1;
}

// Gathers a block of each of some columns. Without `from`, it clears them.
static void gather_columns(const batch_run *run, uint32_t first, float *const *to,
                           float *const *from, size_t count) {
    for (size_t column = 0; column < count; column++) {
        memset(to[column] + first, 0, KB_BLOCK * sizeof(float));
        for (uint32_t slot = first; from && slot < first + KB_BLOCK; slot++)
            if (run->slots[slot] != KB_NO_INDEX)
                to[column][slot] = from[column][run->slots[slot]];
    }
}

static void gather_tethers(const batch_run *run, uint32_t first) {
    float *to[TETHER_COLUMNS], *from[TETHER_COLUMNS];
    memcpy((void *)to, &run->dynamics.tether, sizeof to);
    memcpy((void *)from, &run->step->bodies->tether, sizeof from);
    gather_columns(run, first, to, from, TETHER_COLUMNS);
    for (size_t axis = 0; axis < 3; axis++)
        for (uint32_t slot = first; slot < first + KB_BLOCK; slot++)
            run->dynamics.tether.anchor[axis][slot] -= run->dynamics.origin[axis][slot];
}

// The kernels read these columns only in a block where some body has their flag.
static void gather_forces(const batch_run *run, uint32_t first) {
    const kb_body_store *from = run->step->bodies;
    const kb_dynamics *to = &run->dynamics;
    uint32_t flags = kb_any_flags(to->flags + first, KB_BLOCK);
    if (flags & KB_FLAG_FORCED)
        gather_columns(run, first, to->force, from->force, 3);
    if (flags & KB_FLAG_TORQUED)
        gather_columns(run, first, to->torque, from->torque, 3);
    if (flags & (KB_FLAG_TORQUED | KB_FLAG_CHAINED))
        gather_columns(run, first, to->inverse_inertia, from->inverse_inertia, 3);
    if (flags & KB_FLAG_ANISOTROPIC)
        gather_columns(run, first, to->moment_ratio, from->moment_ratio, 3);
    if (flags & KB_FLAG_CHAINED)
        gather_columns(run, first, to->chain_force, NULL, 3);
    if (flags & KB_DAMPING_FLAGS)
        gather_columns(run, first, to->damping, from->damping, 2);
    if (flags & KB_FLAG_TETHERED)
        gather_tethers(run, first);
}

static void gather_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const batch_run *run = context;
    for (uint32_t first = begin * KB_BLOCK; first < end * KB_BLOCK; first += KB_BLOCK) {
        bool moving = first < kb_moving_slots(run->batch);
        for (uint32_t slot = first; slot < first + KB_BLOCK; slot++) {
            if (!moving)
                memcpy(&run->contacts.bodies[slot], &fixed_body, sizeof fixed_body);
            else if (run->slots[slot] == KB_NO_INDEX)
                gather_empty_slot(run, slot);
            else
                gather_body(run, slot, run->slots[slot]);
        }
        if (moving) {
            gather_columns(run, first, run->contacts.columns.contact_change, NULL, 6);
            gather_forces(run, first);
        }
    }
}

// A soft contact yields under any load that would push it past its max_push_out. Weight alone is
// seldom that large, but a kinematic body pushes with whatever force it takes.
static float hard_stop_of(const batch_run *run, const kb_contact_pair *pair) {
    const kb_island_node *nodes = run->step->solver->islands.nodes.at;
    bool is_pushed = run->contacts.has_kinematic && nodes[nodes[pair->a].root].copies > 0;
    return is_pushed && !pair->embedded ? -HARD_STOP_DEPTH : -INFINITY;
}

// The pairs of a large island's block lie far apart in their list.
static void prefetch_pairs(const batch_run *run, uint32_t block, uint32_t end) {
    if (!run->contacts.threads || block >= end)
        return;
    const kb_block_plan *plan = &run->block_plans[block];
    for (uint32_t lane = 0; lane < plan->count; lane++)
        __builtin_prefetch(&run->step->solver->pairs.at[plan->pair[lane]], 0, 1);
}

static void prepare_constraints(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const batch_run *run = context;
    const kb_contact_pair *pairs = run->step->solver->pairs.at;
    const kb_collider_tag *tags = run->step->solver->colliders.tag;
    for (uint32_t i = begin; i < end; i++) {
        const kb_block_plan *plan = &run->block_plans[i];
        prefetch_pairs(run, i + 2, end);
        kb_constraint_block *block = &run->contacts.blocks[i];
        memcpy(block->a, plan->a, sizeof block->a);
        memcpy(block->b, plan->b, sizeof block->b);
        block->count = plan->count;
        if (run->contacts.rolling)
            kb_load_rolling(run->step, plan, run->contacts.refinement, &run->contacts.rolling[i]);
        for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
            const kb_contact_pair *pair = &pairs[plan->pair[lane < plan->count ? lane : 0]];
            block->manifold[lane] = pair->manifold * KB_FLOATS_IN(kb_manifold);
            if (!run->contacts.threads) { // a small batch's manifolds all stay in the cache
                __builtin_prefetch(&run->contacts.manifolds[pair->manifold].normal);
                __builtin_prefetch(&run->contacts.manifolds[pair->manifold].impulses);
            }
            block->embedded[lane] = pair->embedded && tags[pair->b].dynamic ? 1 : 0;
            block->hard_stop[lane] = hard_stop_of(run, pair);
            block->lopsided[lane] =
                kb_max_u32(tags[pair->a].shape, tags[pair->b].shape) > KB_SHAPE_MESH ? 1 : 0;
        }
    }
    kb_contact_kernels_for(run->contacts.isa)->prepare(&run->contacts, begin, end);
}

static void store_constraints(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const batch_run *run = context;
    kb_solver *solver = run->step->solver;
    kb_contact_kernels_for(run->contacts.isa)->store_impulses(&run->contacts, begin, end);
    bool changed = false;
    for (uint32_t i = begin; i < end; i++) {
        const kb_block_plan *plan = &run->block_plans[i];
        prefetch_pairs(run, i + 2, end);
        if (run->contacts.rolling)
            kb_keep_rolling(run->step, plan, run->contacts.refinement, &run->contacts.rolling[i]);
        for (uint32_t lane = 0; lane < plan->count; lane++) {
            kb_contact_pair *pair = &solver->pairs.at[plan->pair[lane]];
            bool touched = pair->flags & KB_PAIR_TOUCHED;
            bool touching = run->contacts.blocks[i].nearest[lane] <
                            (touched ? PART_SEPARATION : TOUCH_SEPARATION);
            pair->flags =
                (uint8_t)((pair->flags & ~KB_PAIR_TOUCHING) | (touching ? KB_PAIR_TOUCHING : 0));
            changed |= touching != touched;
        }
    }
    kb_raise(solver, changed ? KB_CONTACTS_CHANGED : 0);
}

// Masses or sizes at the ends of a float's range can overflow in the solver. The body then falls
// freely for that step.
static void fall_freely(const kb_step *step, uint32_t index, kb_vec3 acceleration, kb_pose *pose,
                        kb_motion *motion) {
    const kb_body_start *start = &step->solver->colliders.start[index];
    *motion = start->motion;
    motion->velocity = kb_cap_speed(kb_add_scaled(motion->velocity, acceleration, step->dt),
                                    step->substep.max_speed);
    *pose = (kb_pose){kb_add_scaled(start->pose.position, motion->velocity, step->dt),
                      start->pose.rotation};
}

static void write_back_body(const batch_run *run, uint32_t slot, uint32_t index) {
    const kb_step *step = run->step;
    const kb_body_store *bodies = step->bodies;
    const kb_solver_body *body = &run->contacts.bodies[slot];
    kb_pose pose = {
        kb_add(kb_get3(run->dynamics.origin, slot), kb_get3(run->dynamics.position, slot)),
        kb_get4(run->dynamics.rotation, slot)};
    kb_motion motion = {kb_get3(run->dynamics.velocity, slot),
                        kb_get3(run->dynamics.angular_velocity, slot)};
    kb_vec3 residual = {0, 0, 0};
    if (!isfinite(kb_dot(motion.velocity, motion.angular_velocity) + pose.position.x +
                  pose.position.y + pose.position.z + pose.rotation.w))
        fall_freely(step, index, body->acceleration, &pose, &motion);
    else if (kb_is_far(pose.position))
        residual = kb_sum_residual(kb_get3(run->dynamics.origin, slot),
                                   kb_get3(run->dynamics.position, slot));

    uint32_t flags =
        run->dynamics.flags[slot] | KB_FLAG_IN_ISLAND | (bodies->flags[index] & KB_FLAG_FAR);
    if (flags & KB_FLAG_PLANAR) {
        pose.position.z = bodies->position[2][index];
        residual.z = 0;
    }
    if (kb_is_zero(motion.angular_velocity))
        flags &= ~(uint32_t)KB_FLAG_ROTATING;
    if (kb_magnitude(pose.position) > KB_MAX_COORDINATE) {
        flags |= KB_FLAG_ESCAPED;
        kb_report_removal(&step->substep);
    }
    kb_quat q = pose.rotation;
    bodies->flags[index] = flags;
    kb_set_position(bodies, index, pose.position, residual);
    kb_put4(bodies->rotation, index, (kb_quat){q.x + 0.0F, q.y + 0.0F, q.z + 0.0F, q.w + 0.0F});
    kb_put3(bodies->velocity, index,
            kb_without_minus_zero(kb_cap_speed(motion.velocity, step->substep.max_speed)));
    kb_put3(bodies->angular_velocity, index,
            kb_without_minus_zero(
                kb_cap_speed(motion.angular_velocity, step->substep.max_angular_speed)));
}

static void write_back_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const batch_run *run = context;
    for (uint32_t slot = 1 + begin; slot <= end; slot++)
        write_back_body(run, slot, run->slots[slot]);
}

static void step_batch(const kb_step *step, uint32_t index, size_t part) {
    batch_run run;
    open_run(&run, step, index, part);
    const kb_island_batch *batch = run.batch;
    const kb_runtime *threads = run.contacts.threads;
    const kb_chain_ends *chains = step->solver->islands.chains.at + batch->first_chain;
    const kb_joint_solver *joints = batch->joints > 0 ? &run.joints : NULL;
    uint32_t blocks = batch->colour_starts[KB_COLOURS + 1];

    kb_run_on(threads, kb_all_slots(batch) / KB_BLOCK, BLOCKS_PER_JOB, gather_bodies, &run);
    kb_run_on(threads, blocks, BLOCKS_PER_JOB, prepare_constraints, &run);
    if (batch->joints > 0)
        kb_prepare_joints(step, batch, &run.joints);
    kb_take_substeps(&(kb_substep_batch){.isa = step->runtime->isa,
                                         .threads = threads,
                                         .substep = &run.substep,
                                         .bodies = &run.dynamics,
                                         .end = kb_moving_slots(batch),
                                         .chain_store = step->chains,
                                         .chains = {chains, chains + batch->chains},
                                         .contacts = &run.contacts,
                                         .joints = joints});
    kb_stepped_batch stepped = {step, batch, run.slots, &run.contacts, joints};
    if (batch->bounces)
        kb_apply_restitution(&stepped);
    kb_limit_tumbling_energy(&stepped);
    kb_run_on(threads, blocks, BLOCKS_PER_JOB, store_constraints, &run);
    if (batch->joints > 0) {
        kb_store_joints(step, &run.joints);
        kb_limit_jointed_energy(&stepped);
        kb_settle_limbs(&stepped);
    }
    kb_run_on(threads, batch->bodies, BLOCKS_PER_JOB * KB_BLOCK, write_back_bodies, &run);
}

static void step_small_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    for (uint32_t i = begin; i < end; i++)
        step_batch(context, KB_SUBSTEP_LEVELS + i, worker);
}

// The large batches are one job and the small ones another, and each shares its own work.
static void step_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_island_plan *plan = &step->solver->islands;
    for (uint32_t i = 0; begin == 0 && i < KB_SUBSTEP_LEVELS; i++)
        if (plan->batches.at[i].bodies > 0)
            step_batch(step, i, 0);
    if (end == 2)
        kb_run(step->runtime, (uint32_t)plan->batches.count - KB_SUBSTEP_LEVELS, 1,
               step_small_batches, context);
}

void kb_step_islands(const kb_step *step) {
    const kb_island_plan *plan = &step->solver->islands;
    if (plan->batches.count == 0)
        return;
    const bool has_both = plan->large.slots > 0 && plan->small.slots > 0;
    kb_run_on(has_both ? step->runtime : NULL, 2, 1, step_batches, (void *)step);
}
