// Where an attached rope is stored: in its body's tether columns if it can, and otherwise in the
// chain store. Nothing here visits any rope or body but those concerned, except packing.
#include "world/state.h"

static bool has_fixed_anchor(const kb_world *world, const kb_rope_def *def) {
    return kb_is_no_body(def->anchor_body) ||
           world->bodies.record[def->anchor_body.index].type == KB_BODY_STATIC;
}

static bool clamps(const kb_rope_def *def) {
    return def->max_length < INFINITY && def->at_max == KB_AT_MAX_CLAMP;
}

// The limits of one body's ropes must be solved together, which only those of chains are.
static bool can_be_tether(const kb_world *world, const kb_rope_def *def) {
    const kb_body_record *record = &world->bodies.record[def->body.index];
    return def->segments == 1 && has_fixed_anchor(world, def) && kb_is_zero(def->body_anchor) &&
           record->tether == KB_NO_INDEX && !(clamps(def) && record->clamping_chain_ends > 0);
}

kb_point kb_rope_anchor(const kb_world *world, const kb_rope_def *def) {
    if (kb_is_no_body(def->anchor_body))
        return (kb_point){def->anchor, {0, 0, 0}};
    uint32_t body = def->anchor_body.index;
    kb_point anchor = kb_point_on_body(kb_pose_of(&world->bodies, body),
                                       kb_motion_of(&world->bodies, body), def->anchor);
    anchor.velocity = kb_cap_speed(anchor.velocity, kb_speed_cap(world));
    return anchor;
}

kb_point kb_rope_end(const kb_world *world, const kb_rope_def *def) {
    const kb_body_store *bodies = &world->bodies;
    uint32_t body = def->body.index;
    if (kb_is_zero(def->body_anchor))
        return (kb_point){kb_get3(bodies->position, body), kb_get3(bodies->velocity, body)};
    kb_point end =
        kb_point_on_body(kb_pose_of(bodies, body), kb_motion_of(bodies, body), def->body_anchor);
    end.velocity = kb_make_finite(end.velocity);
    return end;
}

void kb_wake_rope(kb_world *world, const kb_rope *rope) {
    kb_wake_body(&world->solver, &world->bodies, rope->def.body.index);
    if (rope->chain == KB_NO_INDEX)
        return;
    kb_chain *chain = &world->chains.list.at[rope->chain];
    if (chain->anchor_body != KB_NO_INDEX)
        kb_wake_body(&world->solver, &world->bodies, chain->anchor_body);
    chain->rest_time = 0;
    world->chains.changed |= !kb_bitset_has(&world->chains.awake, rope->chain);
    kb_bitset_add(&world->chains.awake, rope->chain);
}

static void count_chain_end(kb_world *world, const kb_chain *chain, uint32_t body, bool adding) {
    if (body == KB_NO_INDEX)
        return;
    kb_body_record *record = &world->bodies.record[body];
    uint32_t clamping = kb_chain_clamps(chain);
    record->chain_ends += adding ? 1 : -1U;
    record->clamping_chain_ends += adding ? clamping : -clamping;
    world->bodies.flags[body] &= ~(uint32_t)KB_FLAG_CHAINED;
    world->bodies.flags[body] |= record->chain_ends ? KB_FLAG_CHAINED : 0;
    kb_wake_body(&world->solver, &world->bodies, body);
}

// Fixes the chain's first point where the anchor is now, or has it follow the anchor's body.
static void anchor_chain(kb_world *world, const kb_rope *rope) {
    kb_chain *chain = &world->chains.list.at[rope->chain];
    count_chain_end(world, chain, chain->anchor_body, false);
    chain->anchor_body =
        has_fixed_anchor(world, &rope->def) ? KB_NO_INDEX : rope->def.anchor_body.index;
    count_chain_end(world, chain, chain->anchor_body, true);
    kb_put3(world->chains.points.position, chain->first,
            kb_without_minus_zero(kb_rope_anchor(world, &rope->def).position));
    kb_put3(world->chains.points.residual, chain->first, kb_v3(0, 0, 0));
    kb_put3(world->chains.points.velocity, chain->first, kb_v3(0, 0, 0));
    world->chains.changed = true;
}

static void put_tether(kb_world *world, uint32_t index, const kb_rope_def *def) {
    const kb_body_store *bodies = &world->bodies;
    uint32_t body = def->body.index;
    uint32_t flags = KB_FLAG_TETHERED | kb_put_spring(&bodies->tether.spring, body, def);
    if (def->centrifugal_gain != 0)
        flags |= KB_FLAG_SPRING_OPTIONS;
    if (def->max_length < INFINITY)
        flags |= KB_FLAG_LIMITED | (def->at_max == KB_AT_MAX_BREAK ? KB_FLAG_BREAKS : 0);
    kb_put3(bodies->tether.anchor, body, kb_rope_anchor(world, def).position);
    bodies->tether.centrifugal_gain[body] = def->centrifugal_gain;
    bodies->tether.max_length[body] = def->max_length;
    bodies->flags[body] |= flags;
    bodies->record[body].tether = index;
    kb_wake_body(&world->solver, &world->bodies, body);
}

static void store_rope(kb_world *world, uint32_t index) {
    kb_rope *rope = &world->ropes.at[index];
    const kb_rope_def *def = &rope->def;
    if (can_be_tether(world, def)) {
        rope->chain = KB_NO_INDEX;
        put_tether(world, index, def);
        return;
    }
    uint32_t body = def->body.index;
    kb_point end = kb_rope_end(world, def);
    end.velocity = kb_cap_speed(end.velocity, kb_speed_cap(world));
    rope->chain = kb_chains_add(&world->chains, index, def, world->bodies.record[body].mass,
                                kb_rope_anchor(world, def), end);
    count_chain_end(world, &world->chains.list.at[rope->chain], body, true);
    anchor_chain(world, rope);
}

static void unstore_rope(kb_world *world, const kb_rope *rope) {
    const kb_body_store *bodies = &world->bodies;
    uint32_t body = rope->def.body.index;
    if (rope->chain == KB_NO_INDEX) {
        bodies->flags[body] &= ~(uint32_t)KB_TETHER_FLAGS;
        kb_wake_body(&world->solver, &world->bodies, body);
        bodies->tether.spring.stiffness[body] = bodies->tether.spring.damping[body] = 0;
        bodies->tether.spring.tangential_damping[body] = 0;
        bodies->record[body].tether = KB_NO_INDEX;
        return;
    }
    const kb_chain *chain = &world->chains.list.at[rope->chain];
    count_chain_end(world, chain, body, false);
    count_chain_end(world, chain, chain->anchor_body, false);
    kb_chains_remove(&world->chains, rope->chain);
}

// For a rope that has been stored. If it is a chain that clamps, any tether on its bodies that also
// clamps becomes a chain. That takes room for up to two more chains of two points.
static void chain_clamping_tethers(kb_world *world, const kb_rope *rope) {
    if (rope->chain == KB_NO_INDEX || !clamps(&rope->def))
        return;
    for (uint32_t end = 0; end < kb_rope_end_count(&rope->def); end++) {
        const kb_body_record *record = &world->bodies.record[kb_rope_end_body(&rope->def, end)];
        uint32_t tether = record->tether;
        if (tether != KB_NO_INDEX && record->clamping_chain_ends > 0 &&
            clamps(&world->ropes.at[tether].def)) {
            unstore_rope(world, &world->ropes.at[tether]);
            store_rope(world, tether);
        }
    }
}

static uint32_t *next_end(const kb_world *world, uint32_t end) {
    return &world->ropes.at[end / 2].next_end[end % 2];
}

static uint32_t *previous_end(const kb_world *world, uint32_t end) {
    return &world->ropes.at[end / 2].previous_end[end % 2];
}

static void list_end(kb_world *world, uint32_t end, uint32_t body) {
    uint32_t *first = &world->bodies.record[body].first_rope_end;
    *next_end(world, end) = *first;
    *previous_end(world, end) = KB_NO_INDEX;
    if (*first != KB_NO_INDEX)
        *previous_end(world, *first) = end;
    *first = end;
}

static void unlist_end(kb_world *world, uint32_t end, uint32_t body) {
    uint32_t next = *next_end(world, end), previous = *previous_end(world, end);
    if (next != KB_NO_INDEX)
        *previous_end(world, next) = previous;
    if (previous != KB_NO_INDEX)
        *next_end(world, previous) = next;
    else
        world->bodies.record[body].first_rope_end = next;
}

static void note_ends(const kb_world *world, kb_rope *rope) {
    rope->last_anchor = kb_rope_anchor(world, &rope->def).position;
    rope->last_end = kb_rope_end(world, &rope->def).position;
}

static kb_vec3 principal_point(const kb_geometry *geometry, kb_vec3 point) {
    if (!geometry)
        return point;
    return kb_rotate(kb_conjugate(geometry->info.principal_rotation),
                     kb_sub(point, geometry->info.centre_of_mass));
}

// Users give a rope's ends in the frames of their points, and the rope keeps them in the principal
// frames.
static kb_rope_def in_principal_frames(const kb_world *world, kb_rope_def def) {
    const kb_geometry *const *geometry = world->bodies.geometry;
    def.body_anchor = principal_point(geometry[def.body.index], def.body_anchor);
    if (!kb_is_no_body(def.anchor_body))
        def.anchor = principal_point(geometry[def.anchor_body.index], def.anchor);
    return def;
}

void kb_attach_rope(kb_world *world, uint32_t index) {
    kb_rope *rope = &world->ropes.at[index];
    rope->def = in_principal_frames(world, rope->def);
    rope->attached = kb_can_attach(world, &rope->def);
    if (!rope->attached) {
        note_ends(world, rope);
        return;
    }
    for (uint32_t end = 0; end < kb_rope_end_count(&rope->def); end++)
        list_end(world, 2 * index + end, kb_rope_end_body(&rope->def, end));
    store_rope(world, index);
    chain_clamping_tethers(world, rope);
    kb_load_rope(world, rope, true);
}

void kb_detach_rope(kb_world *world, uint32_t index) {
    kb_rope *rope = &world->ropes.at[index];
    if (!rope->attached)
        return;
    rope->attached = false;
    note_ends(world, rope);
    for (uint32_t end = 0; end < kb_rope_end_count(&rope->def); end++)
        unlist_end(world, 2 * index + end, kb_rope_end_body(&rope->def, end));
    unstore_rope(world, rope);
    kb_load_rope(world, rope, false);
}

void kb_detach_ropes_of(kb_world *world, uint32_t body) {
    const uint32_t *first = &world->bodies.record[body].first_rope_end;
    while (*first != KB_NO_INDEX)
        kb_detach_rope(world, *first / 2);
}

void kb_wake_ropes_of(kb_world *world, uint32_t body) {
    uint32_t end = world->bodies.record[body].first_rope_end;
    for (; end != KB_NO_INDEX; end = *next_end(world, end))
        kb_wake_rope(world, &world->ropes.at[end / 2]);
}

void kb_reanchor_ropes(kb_world *world, uint32_t body) {
    uint32_t end = world->bodies.record[body].first_rope_end;
    for (; end != KB_NO_INDEX; end = *next_end(world, end)) {
        const kb_rope *rope = &world->ropes.at[end / 2];
        if (end % 2 == 0)
            continue;
        if (rope->chain == KB_NO_INDEX || can_be_tether(world, &rope->def)) {
            unstore_rope(world, rope);
            store_rope(world, end / 2);
        } else {
            anchor_chain(world, rope);
        }
        chain_clamping_tethers(world, rope);
    }
    kb_wake_ropes_of(world, body);
}

void kb_pack_chains(kb_world *world) {
    kb_chains_pack(&world->chains, world->bodies.record);
    for (uint32_t i = 0; i < world->chains.list.count; i++)
        world->ropes.at[world->chains.list.at[i].rope].chain = i;
}

// Between steps, packing waits until it frees as much as it moves.
static kb_status reserve_chains(kb_world *world, uint32_t count, uint32_t points) {
    if (world->chains.removed_points > world->chains.point_count / 2)
        kb_pack_chains(world);
    return kb_chains_reserve(&world->runtime, &world->chains, count, points);
}

kb_status kb_reserve_for_ropes(kb_world *world, const kb_rope_def *defs, uint32_t count) {
    // A body has one tether, so the first rope that can be it claims it until the loop ends.
    const uint32_t claimed = KB_NO_INDEX - 1;
    kb_body_record *records = world->bodies.record;
    uint32_t chains = 0, points = 0, clamping_chains = 0, clamping_tethers = 0;
    for (uint32_t i = 0; i < count; i++) {
        const kb_rope_def def = in_principal_frames(world, defs[i]);
        if (can_be_tether(world, &def)) {
            records[defs[i].body.index].tether = claimed;
            clamping_tethers += clamps(&defs[i]);
        } else {
            chains++;
            clamping_chains += clamps(&defs[i]);
            points += defs[i].segments + 1;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        if (records[defs[i].body.index].tether == claimed)
            records[defs[i].body.index].tether = KB_NO_INDEX;
    uint32_t displaced = clamping_chains ? 2 * clamping_chains + clamping_tethers : 0;
    return reserve_chains(world, chains + displaced, points + 2 * displaced);
}

kb_status kb_reserve_for_unfixing(kb_world *world, const kb_body_id *ids, uint32_t count) {
    uint32_t tethers = 0; // that may become chains
    for (uint32_t i = 0; i < count && tethers < world->rope_slots.used; i++) {
        uint32_t end = world->bodies.record[ids[i].index].first_rope_end;
        for (; end != KB_NO_INDEX; end = *next_end(world, end)) {
            const kb_rope *rope = &world->ropes.at[end / 2];
            if (end % 2 == 1)
                tethers += (rope->chain == KB_NO_INDEX) + (clamps(&rope->def) ? 2U : 0U);
        }
    }
    return reserve_chains(world, tethers, 2 * tethers);
}
