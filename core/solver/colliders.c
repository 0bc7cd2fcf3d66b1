// Two caches spare a slow body most of a step's work. Its fat AABB has room for it to move in, so
// pairs are searched for only when some body leaves its own. Its cached pose stays while the body
// is within a small tolerance of it, and its manifolds are then not made again. A fast body
// with no pair skips most of this file: see isolated.h.
#include "solver/colliders.h"

#include "geometry/shapes.h"
#include "solver/awake_set.h"
#include "solver/events.h"
#include "solver/isolated.h"
#include "solver/moving_meshes.h"

#define POSE_TOLERANCE 0.004F // of a body's least half extent, up to KB_MAX_POSE_TOLERANCE metres
#define HEAP_REST_SPEED 0.1F  // metres a second, for a box in a heap that has settled
// Limbs are small and crowded. With the usual margin, most of their pairs would be far apart.
#define JOINTED_ROOM 0.25F // of that margin
#define BODIES_PER_JOB 256U

static const kb_column collider_layout[] = {
    KB_COLUMN(kb_collider_store, collider, kb_collider),
    KB_COLUMN(kb_collider_store, tag, kb_collider_tag),
    KB_COLUMN(kb_collider_store, rotation_vector, kb_vec3),
    KB_COLUMN(kb_collider_store, mobility, float),
    KB_COLUMN(kb_collider_store, start, kb_body_start),
    KB_COLUMNS(kb_collider_store, fat_low, float, 3),
    KB_COLUMNS(kb_collider_store, fat_high, float, 3),
    KB_COLUMNS(kb_collider_store, start_position, float, 3),
    KB_COLUMNS(kb_collider_store, start_rotation, float, 4),
    KB_COLUMN(kb_collider_store, pair_count, uint32_t),
    KB_COLUMN(kb_collider_store, sleep, kb_sleep_lists),
    {0},
};

kb_status kb_copy_colliders(const kb_runtime *runtime, kb_collider_store *to,
                            const kb_collider_store *from) {
    KB_TRY(kb_table_copy(runtime, &to->table, &from->table, collider_layout, from->count));
    to->count = from->count;
    return KB_OK;
}

// An upper bound on how far a displacement and a rotation carry a point within `radius` of the
// centre.
static float surface_motion(kb_vec3 displacement, kb_vec3 rotation, float radius) {
    return kb_length(displacement) + kb_length(rotation) * radius;
}

static float distance_between(kb_vec3 position, kb_quat rotation, const kb_pose *to, float radius) {
    return surface_motion(kb_sub(to->position, position),
                          kb_rotation_between(rotation, to->rotation), radius);
}

// Returns whether the fat AABB had to change: it was too small, or far too large.
static bool fit_fat_aabb(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_collider *collider = &colliders->collider[body];
    const kb_form form = kb_step_form(step, body);
    const kb_shape_class *shape = &kb_shape_table[form.shape];
    const kb_vec3 ones = {1, 1, 1}, radius = kb_scale(ones, shape->radius(&form));
    kb_extent extent = shape->extent(&form, collider->rotation);
    kb_vec3 sweep = kb_scale(ones, collider->rotation_sweep);
    kb_vec3 below = kb_lowest(kb_sub(sweep, extent.low), radius);
    kb_vec3 above = kb_lowest(kb_add(sweep, extent.high), radius);
    kb_vec3 end = kb_add(collider->position, collider->displacement);
    kb_vec3 low = kb_sub(kb_lowest(collider->position, end),
                         kb_add_scaled(below, ones, KB_CONTACT_MARGIN / 2));
    kb_vec3 high = kb_add(kb_highest(collider->position, end),
                          kb_add_scaled(above, ones, KB_CONTACT_MARGIN / 2));

    float room = kb_is_jointed(&step->solver->joints, body) ? JOINTED_ROOM : 1;
    kb_fat_aabb fat = kb_fat_aabb_of(colliders, body);
    kb_vec3 under = kb_sub(low, fat.low), over = kb_sub(fat.high, high);
    if (kb_least_of(kb_lowest(under, over)) >= 0 &&
        kb_magnitude(kb_add(under, over)) < KB_MAX_FAT_ROOM * room)
        return false;
    float margin = KB_FAT_MARGIN * room;
    kb_put_fat_aabb(
        colliders, body,
        (kb_fat_aabb){kb_add_scaled(low, ones, -margin), kb_add_scaled(high, ones, margin)});
    return true;
}

// Starts the record again if the index holds another body, or the same one as another type.
static void note_identity(const kb_step *step, uint32_t body) {
    const kb_body_store *bodies = step->bodies;
    const kb_collider_store *colliders = &step->solver->colliders;
    kb_collider_tag *tag = &colliders->tag[body];
    bool dynamic = bodies->flags[body] & KB_FLAG_DYNAMIC;
    bool replaced = colliders->start[body].generation != step->generations[body] ||
                    tag->shape != bodies->shape[body];
    if (!replaced && tag->dynamic == dynamic)
        return;
    uint8_t flags = (tag->flags & KB_COLLIDER_REPLACED) |
                    (replaced ? KB_COLLIDER_REPLACED : KB_COLLIDER_RETYPED);
    // A fast collider has its pose cached afresh, and an empty AABB is fitted afresh.
    *tag = (kb_collider_tag){flags | KB_COLLIDER_FAST, bodies->shape[body], dynamic,
                             bodies->flags[body] & KB_FLAG_PLANAR};
    kb_put_fat_aabb(colliders, body, (kb_fat_aabb){{1, 1, 1}, {-1, -1, -1}});
    colliders->start[body] = (kb_body_start){.generation = step->generations[body]};
    colliders->collider[body] = (kb_collider){.size = kb_get3(bodies->size, body),
                                              .friction = bodies->record[body].friction,
                                              .restitution = bodies->record[body].restitution};
}

// A static body that has been added or moved counts as moving for one step, so that it finds the
// sleepers that it now touches.
static void note_moved_static(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    kb_collider *collider = &colliders->collider[body];
    kb_pose pose = kb_pose_of(step->bodies, body);
    colliders->start[body].pose = pose;
    colliders->start[body].motion = (kb_motion){{0, 0, 0}, {0, 0, 0}};
    collider->position = pose.position;
    collider->rotation = pose.rotation;
    collider->displacement = kb_v3(0, 0, 0);
    collider->rotation_sweep = 0;
    colliders->tag[body].flags |= KB_COLLIDER_MOVED | KB_COLLIDER_DISTURBS;
    if (kb_is_solid(colliders->tag[body].shape)) {
        fit_fat_aabb(step, body);
        return;
    }
    const kb_aabb *aabb = &kb_mesh_of(&step->idle->meshes, body)->aabb;
    kb_put_fat_aabb(colliders, body, (kb_fat_aabb){kb_aabb_low(aabb), kb_aabb_high(aabb)});
}

static void note_edited_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t body = step->solver->edited_list.at[i];
        uint32_t flags = step->bodies->flags[body] & (KB_FLAG_AWAKE | KB_FLAG_DISTURBED);
        step->bodies->flags[body] &= ~(uint32_t)KB_FLAG_ISOLATED;
        note_identity(step, body);
        if (flags == KB_FLAG_DISTURBED && step->bodies->shape[body] != KB_SHAPE_NONE)
            note_moved_static(step, body);
    }
}

static bool is_hanging(uint32_t flags, const kb_body_start *start) {
    return (flags & KB_FLAG_CHAINED) || start->hangs_on_joints ||
           (flags & (KB_FLAG_TETHERED | KB_FLAG_IN_ISLAND)) == KB_FLAG_TETHERED;
}

// Pushing out of an overlap moves a body without leaving it any speed, so both are looked at.
static bool is_resting(const kb_step *step, uint32_t flags, const kb_body_start *was,
                       const kb_body_start *now, float radius, bool round) {
    float speed = now->in_settled_heap && !round ? HEAP_REST_SPEED : KB_REST_SPEED;
    float most = speed * step->dt;
    if (is_hanging(flags, now)) // it may go back and forth between two adjacent floats
        most = KB_HANGING_REST_SPEED * step->dt + FLT_EPSILON * kb_magnitude(now->pose.position);
    return step->sleeping && !(flags & KB_FLAG_DISTURBED) &&
           surface_motion(now->motion.velocity, now->motion.angular_velocity, radius) < speed &&
           distance_between(was->pose.position, was->pose.rotation, &now->pose, radius) < most;
}

// `radius` is that within which turning moves its surface. Returns whether the cached pose changed.
static bool cache_pose(const kb_step *step, uint32_t body, float radius) {
    const kb_body_store *bodies = step->bodies;
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_body_start *now = &colliders->start[body];
    kb_collider *collider = &colliders->collider[body];
    kb_collider_tag *tag = &colliders->tag[body];
    float tolerance = kb_min(kb_least_of(collider->size) * POSE_TOLERANCE, KB_MAX_POSE_TOLERANCE);
    if (tag->shape == KB_SHAPE_COMPOUND) // a lagging point on a rounded part would keep it rocking
        tolerance = kb_min(tolerance, KB_REST_SPEED / 4 * step->dt);
    // Gravity is left to the contact margin. A floor cancels it, and with it a sliding box would
    // seem about to hit the side of the next floor tile.
    kb_vec3 velocity = now->motion.velocity;
    if (tag->dynamic && (bodies->flags[body] & KB_FLAG_FORCED))
        velocity = kb_cap_speed(kb_add_scaled(velocity, kb_get3(bodies->force, body),
                                              bodies->inverse_mass[body] * step->dt),
                                step->substep.max_speed);
    kb_vec3 displacement = kb_scale(velocity, step->dt);
    kb_vec3 turning = now->motion.angular_velocity;
    float arm = radius;
    if (radius > 0 && kb_shape_table[tag->shape].rounded) { // only its segment's ends count
        turning = kb_cross(turning, kb_quat_axes(now->pose.rotation).y);
        arm = radius - collider->size.x;
    }
    float sweep = kb_min(kb_length(turning) * step->dt, 1) * arm;
    bool fast = kb_length(displacement) + sweep > tolerance;
    if (!fast && !(tag->flags & KB_COLLIDER_FAST) &&
        distance_between(collider->position, collider->rotation, &now->pose, radius) <= tolerance)
        return false;
    collider->position = now->pose.position;
    collider->rotation = now->pose.rotation;
    collider->displacement = displacement;
    collider->rotation_sweep = sweep;
    colliders->rotation_vector[body] = kb_scale(now->motion.angular_velocity, step->dt);
    tag->flags = (uint8_t)((tag->flags & ~KB_COLLIDER_FAST) | KB_COLLIDER_MOVED |
                           (fast ? KB_COLLIDER_FAST : 0));
    return true;
}

// Returns whether it needs a search for pairs: its fat AABB changed, or its parts have moved.
static bool note_awake_body(const kb_step *step, uint32_t body) {
    const kb_body_store *bodies = step->bodies;
    const kb_collider_store *colliders = &step->solver->colliders;
    kb_collider_tag *tag = &colliders->tag[body];
    const kb_shape_class *shape = &kb_shape_table[tag->shape];
    const kb_form form = kb_step_form(step, body);
    uint32_t flags = bodies->flags[body];
    float radius = flags & KB_FLAG_KINEMATIC_MESH ? 0 : shape->radius(&form);

    kb_body_start now = colliders->start[body];
    now.pose = kb_pose_of(bodies, body);
    now.motion = (kb_motion){
        kb_cap_speed(kb_get3(bodies->velocity, body), step->substep.max_speed),
        kb_cap_speed(kb_get3(bodies->angular_velocity, body), step->substep.max_angular_speed)};
    if (tag->planar)
        now.motion.velocity.z = 0;
    if (flags & KB_LOCK_FLAGS)
        now.motion.angular_velocity = kb_without_locked_axes(now.motion.angular_velocity, flags);
    if (!tag->dynamic)
        tag->flags |= KB_COLLIDER_DISTURBS;
    else if (!is_resting(step, flags, &colliders->start[body], &now, radius, shape->round))
        now.rest_time = 0;
    colliders->start[body] = now;
    tag->flags &= (uint8_t)~KB_COLLIDER_UNSEARCHED;
    if (flags & (KB_FLAG_DISTURBED | KB_FLAG_ISOLATED))
        bodies->flags[body] = flags & ~(uint32_t)(KB_FLAG_DISTURBED | KB_FLAG_ISOLATED);
    if (flags & KB_FLAG_KINEMATIC_MESH) { // it meets other triangles, even within its fat AABB
        kb_fit_moving_mesh(step, body);
        return true;
    }
    return cache_pose(step, body, shape->round ? 0 : radius) &&
           (fit_fat_aabb(step, body) || form.shape == KB_SHAPE_COMPOUND);
}

// A job takes the chunks whose first awake body is in its part of the awake list. This gives the
// next of them, or KB_NO_INDEX, and moves `*begin` past it.
static uint32_t next_chunk(const kb_step *step, uint32_t *begin, uint32_t end) {
    const uint32_t *awake = step->solver->awake.at;
    while (*begin > 0 && *begin < end && awake[*begin] / KB_CHUNK == awake[*begin - 1] / KB_CHUNK)
        ++*begin;
    if (*begin >= end)
        return KB_NO_INDEX;
    uint32_t chunk = awake[*begin] / KB_CHUNK;
    *begin += (uint32_t)__builtin_popcountll(step->bodies->awake.words.at[chunk]);
    return chunk;
}

static void note_awake_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_isolated_kernels *kernels = kb_isolated_kernels_for(step->runtime->isa);
    bool changed = false;
    for (uint32_t chunk; (chunk = next_chunk(step, &begin, end)) != KB_NO_INDEX;) {
        uint64_t rest = step->bodies->awake.words.at[chunk] &
                        ~kernels->start_step(step, chunk * KB_CHUNK, &changed);
        for (; rest; rest &= rest - 1)
            changed |= note_awake_body(step, chunk * KB_CHUNK + (uint32_t)__builtin_ctzll(rest));
    }
    kb_raise(step->solver, changed ? KB_PAIRS_STALE : 0);
}

// Its fat AABB is right already. After the substeps, its motion is that of the end of the step, but
// by then only its pose is read.
void kb_end_isolation(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_shape_class *shape = &kb_shape_table[colliders->tag[body].shape];
    kb_body_start *start = &colliders->start[body];
    start->pose.position = kb_get3(colliders->start_position, body);
    start->pose.rotation =
        kb_get4(shape->round ? step->bodies->rotation : colliders->start_rotation, body);
    start->motion = kb_motion_of(step->bodies, body);
    step->bodies->flags[body] &= ~(uint32_t)KB_FLAG_ISOLATED;
    const kb_form form = kb_step_form(step, body);
    cache_pose(step, body, shape->round ? 0 : shape->radius(&form));
}

kb_status kb_update_colliders(const kb_step *step) {
    kb_solver *solver = step->solver;
    kb_collider_store *colliders = &solver->colliders;
    KB_TRY(
        kb_table_reserve(step->runtime, &colliders->table, collider_layout, step->bodies->count));
    for (; colliders->count < step->bodies->count; colliders->count++)
        colliders->sleep[colliders->count] =
            (kb_sleep_lists){KB_NO_INDEX, KB_NO_INDEX, KB_NO_INDEX};
    KB_TRY(kb_bitset_list(step->runtime, &solver->edited, &solver->edited_list));
    KB_TRY(kb_start_contact_events(step));
    KB_TRY(kb_list_awake_bodies(step));
    kb_run_on(step->runtime, solver->edited.count, BODIES_PER_JOB, note_edited_bodies,
              (void *)step);
    kb_run_on(step->runtime, (uint32_t)solver->awake.count, BODIES_PER_JOB, note_awake_bodies,
              (void *)step);
    return KB_OK;
}

// A part's centre may have left the bounds that midphase.c gave it, if its compound has strayed
// from the planned motion by more than the part's inner radius.
static bool have_parts_left_their_pairs(const kb_step *step, uint32_t body) {
    const kb_collider *collider = &step->solver->colliders.collider[body];
    const kb_geometry *compound = step->bodies->geometry[body];
    const kb_pose now = kb_pose_of(step->bodies, body);
    kb_vec3 planned = collider->displacement, moved = kb_sub(now.position, collider->position);
    float fraction =
        kb_clamp(kb_dot(moved, planned) / kb_max(kb_dot(planned, planned), 1e-20F), 0, 1);
    if (surface_motion(kb_add_scaled(moved, planned, -fraction),
                       kb_rotation_between(collider->rotation, now.rotation),
                       compound->radius) <= collider->rotation_sweep + compound->inner_radius)
        return false;
    for (uint32_t i = 0; i < compound->info.part_count; i++)
        kb_stretch_fat_aabb(&step->solver->colliders, body,
                            kb_compose(now, compound->parts[i].pose).position);
    return true;
}

// A body that was hit in this step can end up near a static body that it has no pair with. Its fat
// AABB is then stretched over its path, for the search that continuous collision will make.
static bool has_left_its_pairs(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    kb_vec3 at = kb_get3(step->bodies->position, body);
    const kb_form form = kb_step_form(step, body);
    if (form.shape == KB_SHAPE_COMPOUND ? have_parts_left_their_pairs(step, body)
                                        : kb_stretch_fat_aabb(colliders, body, at))
        return true;
    return (colliders->tag[body].flags & KB_COLLIDER_UNSEARCHED) &&
           kb_length(kb_sub(at, colliders->start[body].pose.position)) > kb_inner_radius(&form) / 2;
}

// A chain could take a body without a pair into an island.
static void isolate_if_possible(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    kb_body_start *start = &colliders->start[body];
    if (colliders->pair_count[body] > 0 || colliders->tag[body].shape == KB_SHAPE_COMPOUND ||
        (step->bodies->flags[body] & KB_FLAG_CHAINED) ||
        !(kb_dot(start->motion.velocity, start->motion.velocity) > kb_least_isolated_square(step)))
        return;
    step->bodies->flags[body] |= KB_FLAG_ISOLATED;
    start->rest_time = 0;
    kb_put3(colliders->start_position, body, start->pose.position);
    kb_put4(colliders->start_rotation, body, start->pose.rotation);
}

// Returns the work that it makes due.
static unsigned finish_awake_body(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    uint32_t flags = step->bodies->flags[body];
    if (flags & KB_FLAG_ISOLATED)
        kb_end_isolation(step, body);
    colliders->tag[body].flags &= (uint8_t)~KB_COLLIDER_MOVED;
    if ((flags & (KB_FLAG_DYNAMIC | KB_FLAG_ESCAPED)) != KB_FLAG_DYNAMIC)
        return 0;
    unsigned pending = 0;
    float *rest_time = &colliders->start[body].rest_time, before = *rest_time;
    if (is_hanging(flags, &colliders->start[body]))
        *rest_time = before + KB_HANGING_REST_RATE * step->dt;
    else
        *rest_time = flags & KB_FLAG_IN_ISLAND ? before + step->dt : 0;
    if (step->sleeping && before < KB_TIME_TO_SLEEP && *rest_time >= KB_TIME_TO_SLEEP)
        pending |= KB_ISLANDS_STALE;
    if (has_left_its_pairs(step, body))
        pending |= KB_PAIRS_STALE | KB_PAIRS_MISSING;
    else if (!(flags & KB_FLAG_IN_ISLAND))
        isolate_if_possible(step, body);
    return pending;
}

static void finish_awake_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_isolated_kernels *kernels = kb_isolated_kernels_for(step->runtime->isa);
    unsigned pending = 0;
    for (uint32_t chunk; (chunk = next_chunk(step, &begin, end)) != KB_NO_INDEX;) {
        uint64_t rest =
            step->bodies->awake.words.at[chunk] & ~kernels->finish_step(step, chunk * KB_CHUNK);
        for (; rest; rest &= rest - 1)
            pending |= finish_awake_body(step, chunk * KB_CHUNK + (uint32_t)__builtin_ctzll(rest));
    }
    kb_raise(step->solver, pending);
}

void kb_finish_colliders(const kb_step *step) {
    kb_solver *solver = step->solver;
    kb_run_on(step->runtime, (uint32_t)solver->awake.count, BODIES_PER_JOB, finish_awake_bodies,
              (void *)step);
    for (size_t i = 0; i < solver->edited_list.count; i++) {
        uint32_t body = solver->edited_list.at[i];
        if (!(step->bodies->flags[body] & KB_FLAG_AWAKE))
            solver->colliders.tag[body].flags &=
                (uint8_t) ~(KB_COLLIDER_MOVED | KB_COLLIDER_DISTURBS);
    }
}
