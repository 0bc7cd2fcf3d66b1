// Contacts learn of every change to a body by comparing it with what they noted a step ago, so no
// call that moves, pushes, kills or replaces a body has to tell them.
#include "contacts/store.h"
#include "geometry/bounds.h"
#include "springs/kernels.h"

#define ANCHOR_SLACK 0.004F // of a body's thinnest half extent, up to MAX_ANCHOR_SLACK
#define MAX_ANCHOR_SLACK 0.002F
#define FAT 0.04F        // metres that a body can stray before pairs are searched again
#define REST_SPEED 0.02F // of any point of the surface

static bool is_roped(const kb_body_store *bodies, uint32_t i) {
    return bodies->record[i].first_rope_end != KB_NO_INDEX;
}

static bool is_dynamic(const kb_body_store *bodies, uint32_t i) {
    return bodies->shape[i] != KB_SHAPE_NONE && bodies->record[i].type == KB_BODY_DYNAMIC;
}

// A tether's pull follows from the body's place alone, so a body at rest on one stays at rest.
// A chain has a life of its own, and a max_length acts on the fall that a sleeper is spared.
static inline bool is_pushed(const kb_body_store *bodies, uint32_t i) {
    uint32_t flags = bodies->flags[i];
    return (flags & (KB_FLAG_TUGGED | KB_FLAG_CHAINED | KB_FLAG_LIMITED)) ||
           ((flags & KB_FLAG_FORCED) && !kb_is_zero(kb_get3(bodies->force, i))) ||
           !kb_is_zero(bodies->record[i].torque);
}

static kb_vec3 within_cap(const kb_contacts *contacts, kb_vec3 velocity) {
    float cap = contacts->speed_cap;
    return kb_dot(velocity, velocity) <= cap * cap ? velocity : kb_cap_speed(velocity, cap);
}

static inline bool has_moved(const kb_body_store *bodies, uint32_t i, const kb_pose *from) {
    kb_quat q = kb_get4(bodies->rotation, i), was = from->rotation;
    return !kb_is_zero(kb_sub(kb_get3(bodies->position, i), from->position)) || q.x != was.x ||
           q.y != was.y || q.z != was.z || q.w != was.w ||
           !kb_is_zero(kb_get3(bodies->velocity, i)) ||
           !kb_is_zero(kb_get3(bodies->angular_velocity, i));
}

bool kb_has_changed(const kb_world *world, uint32_t body) {
    const kb_contact_body *start = &world->contacts->bodies.start[body];
    return start->generation != world->body_slots.generation[body] ||
           !is_dynamic(&world->bodies, body) || is_pushed(&world->bodies, body) ||
           has_moved(&world->bodies, body, &start->pose);
}

void kb_wake_body(kb_contacts *contacts, uint32_t body) {
    kb_body_tag *tag = &contacts->bodies.tag[body];
    if (tag->flags & KB_RESTED)
        kb_raise(contacts, KB_PLAN_STALE);
    tag->flags &= (uint8_t)~KB_RESTED;
    contacts->bodies.start[body].rest_time = 0;
}

// An upper bound on how far a shift and a turn carry any point within `reach` of the centre.
static float sweep_of(kb_vec3 shift, kb_vec3 turn, float reach) {
    return kb_length(shift) + kb_length(turn) * reach;
}

static void set_fat_box(kb_contact_columns *columns, uint32_t i, kb_vec3 low, kb_vec3 high) {
    kb_put3(columns->low, i, low);
    kb_put3(columns->high, i, high);
}

// Returns whether the fat box had to change: it was too small, or far too large.
static bool fit_fat_box(kb_contact_columns *columns, uint32_t i, bool renewed) {
    const kb_collider *collider = &columns->collider[i];
    kb_vec3 half = collider->size, ones = {1, 1, 1};
    if (columns->tag[i].shape == KB_SHAPE_BOX) {
        half = kb_box_half_aabb(kb_quat_axes(collider->rotation), half);
        half = kb_lowest(kb_add_scaled(half, ones, collider->swing),
                         kb_scale(ones, kb_length(collider->size)));
    }
    half = kb_add_scaled(half, ones, KB_CONTACT_MARGIN / 2);
    kb_vec3 end = kb_add(collider->position, collider->travel);
    kb_vec3 low = kb_sub(kb_lowest(collider->position, end), half);
    kb_vec3 high = kb_add(kb_highest(collider->position, end), half);
    kb_vec3 under = kb_sub(low, kb_get3(columns->low, i)),
            over = kb_sub(kb_get3(columns->high, i), high);
    if (!renewed && kb_least_of(kb_lowest(under, over)) >= 0 &&
        kb_magnitude(kb_add(under, over)) < 8 * FAT)
        return false;
    float fat = columns->tag[i].dynamic || !renewed ? FAT : 0;
    set_fat_box(columns, i, kb_add_scaled(low, ones, -fat), kb_add_scaled(high, ones, fat));
    return true;
}

// Returns whether the place holds another body, or the same as another type.
static bool note_identity(const kb_world *world, uint32_t i) {
    const kb_body_store *bodies = &world->bodies;
    kb_contact_columns *columns = &world->contacts->bodies;
    kb_body_tag *tag = &columns->tag[i];
    uint32_t generation = world->body_slots.generation[i];
    bool replaced = columns->start[i].generation != generation || tag->shape != bodies->shape[i];
    if (!replaced && tag->dynamic == is_dynamic(bodies, i))
        return false;
    uint8_t flags = replaced ? KB_REPLACED : tag->flags & KB_REPLACED;
    *tag = (kb_body_tag){flags, bodies->shape[i], is_dynamic(bodies, i), bodies->record[i].planar};
    columns->start[i] = (kb_contact_body){.generation = generation};
    columns->collider[i] = (kb_collider){.size = kb_get3(bodies->size, i),
                                         .friction = bodies->record[i].friction,
                                         .restitution = bodies->record[i].restitution};
    set_fat_box(columns, i, kb_v3(1, 1, 1), kb_v3(-1, -1, -1));
    return true;
}

static kb_contact_body body_now(const kb_world *world, uint32_t i) {
    const kb_body_store *bodies = &world->bodies;
    const kb_body_record *record = &bodies->record[i];
    kb_contact_body now = world->contacts->bodies.start[i];
    now.pose = (kb_pose){kb_get3(bodies->position, i), kb_get4(bodies->rotation, i)};
    now.motion = (kb_motion){within_cap(world->contacts, kb_get3(bodies->velocity, i)),
                             kb_get3(bodies->angular_velocity, i)};
    now.acceleration = (kb_motion){{0, 0, 0}, {0, 0, 0}};
    if (record->planar)
        now.motion.velocity.z = now.motion.angular_velocity.x = now.motion.angular_velocity.y = 0;
    if (record->type != KB_BODY_DYNAMIC)
        return now;
    kb_vec3 *linear = &now.acceleration.velocity;
    *linear = kb_scale(world->def.gravity, bodies->gravity_scale[i]);
    if (bodies->flags[i] & KB_FLAG_FORCED)
        *linear = kb_add_scaled(*linear, kb_get3(bodies->force, i), bodies->inverse_mass[i]);
    if (!kb_is_zero(record->torque))
        now.acceleration.angular_velocity =
            kb_over_inertia(kb_inverse_inertia_of(bodies, i, now.pose.rotation), record->torque);
    if (record->planar)
        linear->z = 0;
    return now;
}

// Pushing out of an overlap moves a body without leaving it any speed, so both are looked at.
static void note_rest(const kb_world *world, uint32_t i, kb_contact_body *now, float reach) {
    kb_contact_columns *columns = &world->contacts->bodies;
    const kb_pose *was = &columns->start[i].pose;
    bool resting = world->def.sleeping && !is_pushed(&world->bodies, i);
    if (resting && (columns->tag[i].flags & KB_ASLEEP))
        resting = !has_moved(&world->bodies, i, was);
    else if (resting)
        resting =
            sweep_of(now->motion.velocity, now->motion.angular_velocity, reach) < REST_SPEED &&
            sweep_of(kb_sub(now->pose.position, was->position),
                     kb_turn_between(was->rotation, now->pose.rotation),
                     reach) < REST_SPEED * world->def.dt;
    if (!resting)
        now->rest_time = 0;
    columns->tag[i].flags &= (uint8_t) ~(KB_RESTED | KB_ROPED);
    columns->tag[i].flags |= (now->rest_time >= KB_TIME_TO_SLEEP ? KB_RESTED : 0) |
                             (is_roped(&world->bodies, i) ? KB_ROPED : 0);
}

// Returns whether the anchor moved.
static bool follow_body(const kb_world *world, uint32_t i, float reach, bool renewed) {
    kb_contact_columns *columns = &world->contacts->bodies;
    const kb_contact_body *now = &columns->start[i];
    kb_collider *collider = &columns->collider[i];
    kb_body_tag *tag = &columns->tag[i];
    float dt = world->def.dt,
          slack = kb_min(kb_least_of(collider->size) * ANCHOR_SLACK, MAX_ANCHOR_SLACK);
    // Gravity is left to the margin: a floor cancels it, and a box would seem to dive into seams.
    kb_vec3 velocity = now->motion.velocity;
    if (tag->dynamic && (world->bodies.flags[i] & KB_FLAG_FORCED))
        velocity = kb_add_scaled(velocity, kb_get3(world->bodies.force, i),
                                 world->bodies.inverse_mass[i] * dt);
    kb_vec3 travel = kb_scale(within_cap(world->contacts, velocity), dt);
    float swing = kb_min(kb_length(now->motion.angular_velocity) * dt, 1) * reach;
    bool fast = kb_length(travel) + swing > slack;
    if (!renewed && !fast && !(tag->flags & KB_FAST) &&
        sweep_of(kb_sub(now->pose.position, collider->position),
                 kb_turn_between(collider->rotation, now->pose.rotation), reach) <= slack)
        return false;
    collider->position = now->pose.position;
    collider->rotation = now->pose.rotation;
    collider->travel = travel;
    collider->swing = swing;
    tag->flags = (uint8_t)((tag->flags & ~KB_FAST) | KB_MOVED | (fast ? KB_FAST : 0));
    return true;
}

// Returns the work that it makes pending.
static unsigned note_body(const kb_world *world, uint32_t i) {
    kb_contact_columns *columns = &world->contacts->bodies;
    kb_body_tag *tag = &columns->tag[i];
    bool renewed = note_identity(world, i);
    unsigned pending = renewed ? KB_LINKS_STALE | KB_PLAN_STALE : 0;
    if (tag->shape != KB_SHAPE_SPHERE && tag->shape != KB_SHAPE_BOX)
        return pending;
    bool moved = has_moved(&world->bodies, i, &columns->start[i].pose);
    if (!tag->dynamic && !moved && !renewed && !(tag->flags & KB_DISTURBS))
        return pending;
    if ((tag->flags & (KB_ASLEEP | KB_RESTED | KB_FAST)) == (KB_ASLEEP | KB_RESTED) && !moved &&
        !is_pushed(&world->bodies, i))
        return pending;

    kb_contact_body now = body_now(world, i);
    kb_vec3 size = columns->collider[i].size;
    bool box = tag->shape == KB_SHAPE_BOX;
    float reach = box ? kb_length(size) : size.x;
    uint8_t before = tag->flags;
    if (tag->dynamic)
        note_rest(world, i, &now, reach);
    else
        tag->flags = (uint8_t)((before & ~KB_DISTURBS) | (moved ? KB_DISTURBS : 0));
    if ((before ^ tag->flags) & (KB_RESTED | KB_ROPED))
        pending |= KB_PLAN_STALE;
    columns->start[i] = now;
    if (follow_body(world, i, box ? reach : 0, renewed) && fit_fat_box(columns, i, renewed))
        pending |= KB_LINKS_STALE;
    return pending;
}

static void note_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_world *world = context;
    unsigned pending = 0;
    for (uint32_t i = begin; i < end; i++)
        pending |= note_body(world, i);
    kb_raise(world->contacts, pending);
}

kb_status kb_note_bodies(kb_world *world) {
    kb_contacts *contacts = world->contacts;
    uint32_t count = world->body_slots.count;
    KB_TRY(kb_table_reserve(&world->runtime, &contacts->bodies.table, kb_contact_layout, count));
    for (; contacts->body_count < count; contacts->body_count++)
        contacts->bodies.links_end[contacts->body_count] = contacts->link_count;
    kb_run(&world->runtime, count, KB_BODIES_PER_JOB, note_range, world);
    return KB_OK;
}

static void settle_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    kb_world *world = context;
    kb_body_store *bodies = &world->bodies;
    kb_contact_columns *columns = &world->contacts->bodies;
    unsigned pending = 0;
    for (uint32_t i = begin; i < end; i++) {
        kb_body_tag *tag = &columns->tag[i];
        kb_contact_body *start = &columns->start[i];
        tag->flags &= (uint8_t)~KB_MOVED;
        bodies->flags[i] &= ~(uint32_t)KB_FLAG_TUGGED;
        if (!tag->dynamic)
            continue;
        if (tag->flags & KB_ASLEEP) {
            start->motion = (kb_motion){{0, 0, 0}, {0, 0, 0}};
            kb_put3(bodies->position, i, start->pose.position);
            kb_put4(bodies->rotation, i, start->pose.rotation);
            kb_put3(bodies->velocity, i, kb_v3(0, 0, 0));
            kb_put3(bodies->angular_velocity, i, kb_v3(0, 0, 0));
            continue;
        }
        start->rest_time = tag->flags & KB_IN_CONTACT ? start->rest_time + world->def.dt : 0;
        // A body that was hit in this step can outrun its fat box, toward a wall that has no link.
        kb_vec3 at = kb_get3(bodies->position, i);
        kb_vec3 low = kb_get3(columns->low, i), high = kb_get3(columns->high, i);
        if (kb_magnitude(at) > KB_MAX_COORDINATE) {
            bodies->flags[i] |= KB_FLAG_ESCAPED;
            pending |= KB_BODY_ESCAPED;
        } else if (kb_least_of(kb_lowest(kb_sub(at, low), kb_sub(high, at))) < 0) {
            set_fat_box(columns, i, kb_lowest(low, at), kb_highest(high, at));
            pending |= KB_LINKS_STALE;
        }
    }
    kb_raise(world->contacts, pending);
}

void kb_settle_bodies(kb_world *world) {
    kb_run(&world->runtime, world->contacts->body_count, KB_BODIES_PER_JOB, settle_range, world);
}
