// The public calls on ropes.
#include "world/state.h"

kb_rope_def kb_default_rope_def(void) {
    return (kb_rope_def){.max_force = INFINITY, .max_length = INFINITY, .segments = 1, .mass = 1};
}

static bool has_rope(const kb_world *world, kb_rope_id id) {
    return kb_slots_hold(&world->rope_slots, id.index, id.generation);
}

static kb_status check_ids(const kb_world *world, const kb_rope_id *ids, uint32_t count) {
    if (!world || (count && !ids))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        if (!has_rope(world, ids[i]))
            return KB_STALE_ID;
    return KB_OK;
}

static kb_status check_def(const kb_world *world, const kb_rope_def *def) {
    if (!kb_is_amount(def->length) || !kb_is_amount(def->stiffness) ||
        !kb_is_amount(def->damping) || !kb_is_amount(def->tangential_damping) ||
        !(def->max_force >= 0) || !(def->max_length >= 0) ||
        (unsigned)def->at_max > KB_AT_MAX_BREAK || !isfinite(def->centrifugal_gain) ||
        def->segments == 0 || !kb_is_amount(def->mass) || (def->segments > 1 && def->mass == 0))
        return KB_INVALID_ARGUMENT;
    KB_TRY(kb_check_point(def->anchor));
    KB_TRY(kb_check_point(def->body_anchor));
    if (!kb_has_body(world, def->body))
        return KB_STALE_ID;
    if (kb_is_no_body(def->anchor_body))
        return KB_OK;
    if (!kb_has_body(world, def->anchor_body))
        return KB_STALE_ID;
    return def->anchor_body.index == def->body.index ? KB_INVALID_ARGUMENT : KB_OK;
}

static kb_status check_defs(const kb_world *world, const kb_rope_def *defs, uint32_t count) {
    if (!world || (count && !defs))
        return KB_INVALID_ARGUMENT;
    uint32_t room = KB_MAX_ITEMS - world->tallies.rope_segments;
    if (count > room)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < count; i++) {
        KB_TRY(check_def(world, &defs[i]));
        if (defs[i].segments > room)
            return KB_OVER_LIMIT;
        room -= defs[i].segments;
    }
    return KB_OK;
}

static kb_status add_ropes(kb_world *world, const kb_rope_def *defs, uint32_t count,
                           kb_rope_id *ids) {
    KB_TRY(check_defs(world, defs, count));
    if (kb_substeps_with_ropes(world, defs, count, NULL) > kb_substeps_allowed(world))
        return KB_UNSTABLE;
    kb_slots *slots = &world->rope_slots;
    KB_TRY(kb_slots_reserve(&world->runtime, slots, count));
    KB_TRY(KB_RESERVE(&world->runtime, world->ropes, slots->used + count));
    KB_TRY(kb_reserve_for_ropes(world, defs, count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = kb_slots_take(slots);
        world->ropes.count = slots->count;
        world->ropes.at[index] = (kb_rope){.def = defs[i]};
        world->tallies.rope_segments += defs[i].segments;
        kb_attach_rope(world, index);
        if (ids)
            ids[i] = (kb_rope_id){index, slots->generation[index]};
    }
    return KB_OK;
}

kb_status kb_world_add_ropes(kb_world *world, const kb_rope_def *defs, uint32_t count,
                             kb_rope_id *ids) {
    KB_RETURN_IN_IEEE_MODE(add_ropes(world, defs, count, ids));
}

kb_status kb_world_remove_ropes(kb_world *world, const kb_rope_id *ids, uint32_t count) {
    KB_TRY(check_ids(world, ids, count));
    uint64_t mode = kb_enter_ieee_mode();
    for (uint32_t i = 0; i < count; i++) {
        if (!has_rope(world, ids[i])) // a batch may name a rope twice
            continue;
        kb_detach_rope(world, ids[i].index);
        world->tallies.rope_segments -= world->ropes.at[ids[i].index].def.segments;
        kb_slots_give_back(&world->rope_slots, ids[i].index);
    }
    kb_leave_ieee_mode(mode);
    return KB_OK;
}

kb_status kb_world_substeps_for_ropes(kb_world *world, const kb_rope_def *defs, uint32_t count,
                                      uint32_t *substeps, uint32_t *worst) {
    uint64_t mode = kb_enter_ieee_mode();
    kb_status status = substeps ? check_defs(world, defs, count) : KB_INVALID_ARGUMENT;
    if (status == KB_OK)
        *substeps = kb_substeps_with_ropes(world, defs, count, worst);
    kb_leave_ieee_mode(mode);
    return status;
}

static kb_status set_lengths(kb_world *world, const kb_rope_id *ids, uint32_t count,
                             const float *lengths) {
    KB_TRY(check_ids(world, ids, count));
    for (uint32_t i = 0; i < count; i++)
        if (!lengths || !kb_is_amount(lengths[i]))
            return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++) {
        kb_rope *rope = &world->ropes.at[ids[i].index];
        if (rope->def.length == lengths[i])
            continue;
        rope->def.length = lengths[i];
        if (rope->attached && rope->chain == KB_NO_INDEX) {
            world->bodies.tether.spring.length[rope->def.body.index] = lengths[i];
            kb_wake_body(&world->solver, &world->bodies, rope->def.body.index);
        } else if (rope->attached) {
            kb_chains_set_length(&world->chains, rope->chain, lengths[i]);
            kb_wake_rope(world, rope);
        }
    }
    return KB_OK;
}

kb_status kb_world_set_rope_lengths(kb_world *world, const kb_rope_id *ids, uint32_t count,
                                    const float *lengths) {
    KB_RETURN_IN_IEEE_MODE(set_lengths(world, ids, count, lengths));
}

kb_status kb_world_get_ropes_attached(const kb_world *world, const kb_rope_id *ids, uint32_t count,
                                      bool *attached) {
    if (!world || (count && (!ids || !attached)))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        attached[i] = has_rope(world, ids[i]) && world->ropes.at[ids[i].index].attached;
    return KB_OK;
}

// An end whose body has been removed stays where the rope came off.
static kb_point anchor_of(const kb_world *world, const kb_rope *rope) {
    if (kb_is_no_body(rope->def.anchor_body) || kb_has_body(world, rope->def.anchor_body))
        return kb_rope_anchor(world, &rope->def);
    return (kb_point){rope->last_anchor, {0, 0, 0}};
}

static kb_point end_of(const kb_world *world, const kb_rope *rope) {
    if (!kb_has_body(world, rope->def.body))
        return (kb_point){rope->last_end, {0, 0, 0}};
    return kb_rope_end(world, &rope->def);
}

// How one point lies and moves relative to another. In double, no finite state overflows.
typedef struct relative_end {
    double distance, radial_speed, tangential_squared;
} relative_end;

static relative_end measure_between(kb_point from, kb_point to) {
    kb_vec3 d = kb_sub(to.position, from.position);
    double vx = (double)to.velocity.x - from.velocity.x,
           vy = (double)to.velocity.y - from.velocity.y,
           vz = (double)to.velocity.z - from.velocity.z;
    double distance = sqrt((double)d.x * d.x + (double)d.y * d.y + (double)d.z * d.z);
    if (distance == 0)
        return (relative_end){0, 0, 0};
    double radial = (d.x * vx + d.y * vy + d.z * vz) / distance;
    double across = vx * vx + vy * vy + vz * vz - radial * radial;
    return (relative_end){distance, radial, across > 0 ? across : 0};
}

static float tension_of(const kb_rope_def *def, relative_end segment) {
    float length = def->length / (float)def->segments;
    if (segment.distance == 0 || (!def->pushes && segment.distance <= length))
        return 0;
    double tension = def->segments * (def->stiffness * (segment.distance - length) +
                                      def->damping * segment.radial_speed);
    float most = kb_min(def->max_force, FLT_MAX);
    return kb_clamp((float)tension, def->pushes ? -most : 0, most);
}

static kb_rope_state state_of(const kb_world *world, const kb_rope *rope) {
    const kb_rope_def *def = &rope->def;
    kb_point anchor = anchor_of(world, rope), end = end_of(world, rope);
    relative_end whole = measure_between(anchor, end), segment = whole;
    kb_rope_state state = {.attached = rope->attached,
                           .anchor = anchor.position,
                           .length = def->length,
                           .distance = (float)whole.distance,
                           .segments = def->segments};
    if (!rope->attached)
        return state;
    if (def->segments > 1) {
        const kb_point_store *points = &world->chains.points;
        uint32_t node = world->chains.list.at[rope->chain].first + def->segments - 1;
        segment = measure_between(
            (kb_point){kb_get3(points->position, node), kb_get3(points->velocity, node)}, end);
    }
    state.tension = tension_of(def, segment);
    if (whole.distance > 0) {
        float mass = world->bodies.record[def->body.index].mass;
        state.centrifugal =
            kb_min((float)(mass * whole.tangential_squared / whole.distance), FLT_MAX);
    }
    return state;
}

kb_status kb_world_get_ropes(const kb_world *world, const kb_rope_id *ids, uint32_t count,
                             kb_rope_state *states) {
    KB_TRY(count && !states ? KB_INVALID_ARGUMENT : check_ids(world, ids, count));
    uint64_t mode = kb_enter_ieee_mode();
    for (uint32_t i = 0; i < count; i++)
        states[i] = state_of(world, &world->ropes.at[ids[i].index]);
    kb_leave_ieee_mode(mode);
    return KB_OK;
}

kb_status kb_world_get_rope_points(const kb_world *world, kb_rope_id id, kb_vec3 *points,
                                   uint32_t capacity) {
    KB_TRY(check_ids(world, &id, 1));
    const kb_rope *rope = &world->ropes.at[id.index];
    uint32_t n = rope->def.segments;
    if (!points || capacity <= n)
        return KB_INVALID_ARGUMENT;
    uint64_t mode = kb_enter_ieee_mode();
    points[0] = anchor_of(world, rope).position;
    points[n] = end_of(world, rope).position;
    for (uint32_t i = 1; i < n; i++)
        points[i] = rope->attached ? kb_get3(world->chains.points.position,
                                             world->chains.list.at[rope->chain].first + i)
                                   : kb_add_scaled(points[0], kb_sub(points[n], points[0]),
                                                   (float)i / (float)n);
    kb_leave_ieee_mode(mode);
    return KB_OK;
}
