// Continuous collision: the last defence against tunnelling.
//
// Speculative contacts foresee a hit from the velocities at the start of a step. They miss a body
// that is struck toward a static one during the step, tumbles fast, or is crushed by something far
// heavier. So the path of each centre is cast as a ray against the static and kinematic bodies near
// it, and is cut short if it enters one. That is enough, since contacts always push a body out on
// the side where its centre is.
//
// A compound's centre may lie outside it, so the centres of its parts are cast instead.
//
// Two dynamic bodies get the same test, in both directions, if one of them has moved far. Static
// bodies are tested before that and again after it, so that they have the last word.
#include "geometry/shapes.h"
#include "solver/slices.h"
#include "solver/solver.h"

#define UNSHARED_PAIRS 1024U // at most
#define PAIRS_PER_JOB 256U
#define PAIRS_PER_SLICE 256U // at least
#define BODIES_PER_JOB 1024U
#define CHORD_ANGLE 0.05F // radians that a solid turns, for each chord of a path
#define MAX_CHORDS 40.0F
#define FAR_DISTANCE 0.05F // metres; or half of a body's inner radius, if that is less
#define MOBILITY_RATIO 8.0F
#define MAX_ROUNDS 8

// One side of a contact pair.
typedef struct side {
    uint32_t body;
    const kb_placed_form *part; // NULL unless the body is a compound
    const kb_vec3 *corners;     // of a moving mesh's triangle, in its frame; otherwise NULL
} side;

static inline side side_of(const kb_step *step, uint32_t body, uint32_t part) {
    bool compound = step->solver->colliders.tag[body].shape == KB_SHAPE_COMPOUND;
    return (side){body, compound ? &step->bodies->geometry[body]->parts[part] : NULL, NULL};
}

static inline kb_form form_of(const kb_step *step, side s) {
    return s.part ? s.part->form : kb_step_form(step, s.body);
}

// Its centre, when its body has this pose.
static inline kb_vec3 centre_at(side s, const kb_vec3 *position, const kb_quat *rotation) {
    return s.part ? kb_add(*position, kb_rotate(*rotation, s.part->pose.position)) : *position;
}

static inline kb_vec3 present_centre(const kb_step *step, side s) {
    kb_vec3 position = kb_get3(step->bodies->position, s.body);
    if (!s.part)
        return position;
    return kb_add(position,
                  kb_rotate(kb_get4(step->bodies->rotation, s.body), s.part->pose.position));
}

// Of a segment in the frame of the side's body.
static kb_segment_entry enter(const kb_step *step, side s, kb_vec3 from, kb_vec3 path) {
    if (s.corners)
        return kb_enter_triangle(s.corners, from, path);
    kb_form form = form_of(step, s);
    if (s.part) {
        kb_axes axes = kb_quat_axes(s.part->pose.rotation);
        from = kb_to_local(axes, kb_sub(from, s.part->pose.position));
        path = kb_to_local(axes, path);
    }
    return kb_shape_table[form.shape].enter(&form, from, path);
}

// Ends the path `clearance` short of the surface.
static kb_vec3 stop_short(kb_vec3 from, kb_vec3 path, kb_segment_entry entry, float clearance) {
    return kb_add_scaled(from, path, kb_max(entry.fraction - clearance / entry.approach, 0));
}

// Each returns whether the path from `from` to `*to` enters body b, and if so moves `*to` back.
static bool stop_at_triangle(const kb_step *step, const kb_contact_pair *pair, kb_vec3 from,
                             kb_vec3 *to, float clearance) {
    kb_vec3 corners[3], path = kb_sub(*to, from);
    kb_triangle_corners(step->idle, pair->b, pair->triangle, corners);
    kb_segment_entry entry = kb_enter_triangle(corners, from, path);
    if (entry.fraction <= 1)
        *to = stop_short(from, path, entry, clearance);
    return entry.fraction <= 1;
}

// A body's poses at the start and at the end of the step.
typedef struct sweep {
    kb_pose from, to;
} sweep;

static sweep sweep_of(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    kb_pose now = kb_pose_of(step->bodies, body);
    sweep s = {colliders->tag[body].flags & KB_COLLIDER_ASLEEP ? now : colliders->start[body].pose,
               now};
    if (kb_shape_table[colliders->tag[body].shape].round)
        s.from.rotation = s.to.rotation = kb_no_rotation();
    return s;
}

// The normalised linear blend of the two rotations, the shorter way round.
static kb_quat rotation_at(const sweep *s, float time) {
    kb_quat p = s->from.rotation, q = s->to.rotation;
    kb_vec3 from = {p.x, p.y, p.z}, to = {q.x, q.y, q.z};
    float weight = kb_dot(from, to) + p.w * q.w < 0 ? -time : time;
    kb_vec3 axis = kb_add_scaled(kb_scale(from, 1 - time), to, weight);
    float w = p.w * (1 - time) + q.w * weight, scale = 1 / sqrtf(kb_dot(axis, axis) + w * w);
    return (kb_quat){axis.x * scale, axis.y * scale, axis.z * scale, w * scale};
}

// In the solid's frame, since it may have moved as well. If it has turned, the path is a curve
// there, and a single chord would cut through a rotor that passes the body by.
static bool stop_at_solid(const kb_step *step, side solid, kb_vec3 from, kb_vec3 *to,
                          float clearance) {
    sweep s = sweep_of(step, solid.body);
    float angle = kb_magnitude(kb_rotation_between(s.from.rotation, s.to.rotation));
    uint32_t chords = 1 + (uint32_t)kb_min(angle / CHORD_ANGLE, MAX_CHORDS);
    kb_vec3 first = kb_sub(from, s.from.position), last = kb_sub(*to, s.to.position);
    kb_axes axes = kb_quat_axes(s.to.rotation);
    kb_vec3 tail = kb_to_local(kb_quat_axes(s.from.rotation), first);
    for (uint32_t i = 1; i <= chords; i++) {
        float time = (float)i / (float)chords;
        kb_vec3 head = i == chords ? kb_to_local(axes, last)
                                   : kb_to_local(kb_quat_axes(rotation_at(&s, time)),
                                                 kb_add_scaled(first, kb_sub(last, first), time));
        kb_vec3 path = kb_sub(head, tail);
        kb_segment_entry entry = enter(step, solid, tail, path);
        if (entry.fraction <= 1) {
            // As if the whole path up to here had run along this chord.
            float before = (float)(i - 1);
            entry.fraction += before;
            tail = stop_short(kb_add_scaled(tail, path, -before), path, entry, clearance);
            *to = kb_add(s.to.position, kb_to_world(axes, tail));
            return true;
        }
        tail = head;
    }
    return false;
}

static bool stop_at_mesh(const kb_step *step, const kb_contact_pair *pair, kb_vec3 from,
                         kb_vec3 *to, float clearance) {
    if (!(step->bodies->flags[pair->b] & KB_FLAG_AWAKE))
        return stop_at_triangle(step, pair, from, to, clearance);
    const kb_mesh *mesh = &kb_mesh_of(&step->idle->meshes, pair->b)->mesh->baked.mesh;
    const uint32_t *indices = mesh->indices + (size_t)3 * pair->triangle;
    const kb_vec3 corners[3] = {mesh->vertices[indices[0]], mesh->vertices[indices[1]],
                                mesh->vertices[indices[2]]};
    return stop_at_solid(step, (side){pair->b, NULL, corners}, from, to, clearance);
}

static void move_body(const kb_step *step, uint32_t body, kb_vec3 to) {
    if (step->solver->colliders.tag[body].planar)
        to.z = step->bodies->position[2][body];
    kb_set_position(step->bodies, body, to, kb_v3(0, 0, 0));
}

static void stop_at(const kb_step *step, const kb_contact_pair *pair) {
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_pose *start = &colliders->start[pair->a].pose;
    side a = side_of(step, pair->a, pair->part_a);
    kb_form form = form_of(step, a);
    kb_vec3 from = centre_at(a, &start->position, &start->rotation);
    kb_vec3 end = present_centre(step, a), to = end;
    float clearance = kb_inner_radius(&form);
    if (colliders->tag[pair->b].shape == KB_SHAPE_MESH
            ? stop_at_mesh(step, pair, from, &to, clearance)
            : stop_at_solid(step, side_of(step, pair->b, pair->part_b), from, &to, clearance))
        move_body(step, pair->a,
                  a.part ? kb_add(kb_get3(step->bodies->position, pair->a), kb_sub(to, end)) : to);
}

// How deep a body's surface may have been in another at rest, and still its centre cannot have
// reached that one. It is negative if the centre has moved too far to tell. Most bodies end here.
static float safe_depth(const kb_step *step, uint32_t body) {
    const kb_pose *start = &step->solver->colliders.start[body].pose;
    const kb_form form = kb_step_form(step, body);
    float moved = kb_length(kb_sub(kb_get3(step->bodies->position, body), start->position));
    if (form.shape == KB_SHAPE_COMPOUND)
        moved +=
            form.geometry->radius *
            kb_length(kb_rotation_between(start->rotation, kb_get4(step->bodies->rotation, body)));
    return 0.75F * kb_inner_radius(&form) - moved;
}

static inline bool is_out_of_reach(const kb_solver *solver, const kb_contact_pair *pair,
                                   float depth) {
    if (!(depth > 0) || (pair->flags & KB_PAIR_NEW) ||
        (solver->colliders.tag[pair->b].flags & KB_COLLIDER_DISTURBS))
        return false;
    // The manifold is seldom in the cache, and the pair can nearly always tell without it.
    if (((pair->flags & KB_PAIR_NEAR) == 0) | (!pair->overlaps && depth > KB_SHALLOW_OVERLAP))
        return true;
    return solver->manifolds.at[pair->manifold].points[0].separation > -depth;
}

static void stop_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_collider_tag *tags = step->solver->colliders.tag;
    kb_pair_range pairs = kb_pairs_for_job(step->solver, begin, end);
    uint32_t body = KB_NO_INDEX;
    float depth = 0;
    for (const kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        if (tags[pair->b].dynamic || (tags[pair->a].flags & KB_COLLIDER_ASLEEP))
            continue;
        if (pair->a != body)
            depth = safe_depth(step, body = pair->a);
        if (!is_out_of_reach(step->solver, pair, depth)) {
            stop_at(step, pair);
            body = KB_NO_INDEX; // it may have moved
        }
    }
}

static kb_status stop_at_static_bodies(const kb_step *step) {
    kb_status status =
        kb_is_pending(step->solver, KB_PAIRS_MISSING) ? kb_update_contact_pairs(step) : KB_OK;
    // The jobs are small, since the bodies near a floor or a wall often have adjacent indices.
    const uint32_t pairs = (uint32_t)step->solver->pairs.count;
    kb_run_on(pairs > UNSHARED_PAIRS ? step->runtime : NULL, pairs, PAIRS_PER_JOB, stop_range,
              (void *)step);
    return status;
}

// Pairs of dynamic bodies

typedef struct search {
    const kb_step *step;
    atomic_bool found;
} search;

static void mark_far_movers(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    search *s = context;
    // These are copied, or each store of a flag would make the compiler read them again.
    const kb_collider_store colliders = s->step->solver->colliders;
    const kb_body_store *bodies = s->step->bodies;
    float *const position[3] = {bodies->position[0], bodies->position[1], bodies->position[2]};
    const uint32_t *awake = s->step->solver->awake.at, *flags = bodies->flags;
    bool found = false;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t body = awake[i];
        if (flags[body] & KB_FLAG_ISOLATED)
            continue;
        const kb_collider *collider = &colliders.collider[body];
        kb_vec3 path = kb_sub(kb_get3(position, body), collider->position);
        kb_form form = kb_step_form(s->step, body);
        float limit = kb_min(kb_inner_radius(&form) / 2, FAR_DISTANCE);
        if (form.shape == KB_SHAPE_COMPOUND) // turning moves its parts
            limit -=
                form.geometry->radius *
                kb_length(kb_rotation_between(collider->rotation, kb_get4(bodies->rotation, body)));
        colliders.tag[body].flags &= (uint8_t)~KB_COLLIDER_WENT_FAR;
        if (limit < 0 || kb_dot(path, path) > limit * limit) {
            colliders.tag[body].flags |= KB_COLLIDER_WENT_FAR;
            found = true;
        }
    }
    if (found)
        atomic_store_explicit(&s->found, true, memory_order_relaxed);
}

static inline bool may_have_crossed(const kb_collider_tag *tags, const kb_contact_pair *pair) {
    return ((tags[pair->a].flags | tags[pair->b].flags) & KB_COLLIDER_WENT_FAR) &&
           tags[pair->b].dynamic;
}

// The shift that takes `mover` back out of `solid`, if its centre has entered; otherwise zero.
static kb_vec3 shift_out_of(const kb_step *step, side mover, side solid, kb_vec3 direction) {
    kb_form form = form_of(step, mover);
    sweep s = sweep_of(step, mover.body);
    if (mover.part)
        s = (sweep){kb_compose(s.from, mover.part->pose), kb_compose(s.to, mover.part->pose)};
    kb_vec3 to = s.to.position;
    float clearance = kb_shape_table[form.shape].support(&form, s.to.rotation, direction);
    stop_at_solid(step, solid, s.from.position, &to, clearance);
    kb_vec3 shift = kb_sub(to, s.to.position);
    return kb_magnitude(shift) > kb_inner_radius(&form) / 4 ? shift : kb_v3(0, 0, 0);
}

static inline kb_vec3 cached_centre(const kb_step *step, side s) {
    const kb_collider *collider = &step->solver->colliders.collider[s.body];
    return centre_at(s, &collider->position, &collider->rotation);
}

// The shift of a relative to b that undoes their crossing, or zero.
static kb_vec3 find_crossing(const kb_step *step, const kb_contact_pair *pair) {
    side side_a = side_of(step, pair->a, pair->part_a),
         side_b = side_of(step, pair->b, pair->part_b);
    kb_form form_a = form_of(step, side_a), form_b = form_of(step, side_b);
    kb_vec3 a = form_a.size, b = form_b.size, shift = {0, 0, 0};
    kb_vec3 from = kb_sub(cached_centre(step, side_a), cached_centre(step, side_b));
    kb_vec3 to = kb_sub(present_centre(step, side_a), present_centre(step, side_b));
    kb_vec3 path = kb_sub(to, from);
    float reach = kb_min(kb_inner_radius(&form_a), kb_inner_radius(&form_b)) / 2,
          squared = kb_dot(path, path);
    if (!(squared > reach * reach))
        return shift;
    // Neither centre can enter a body if it stays outside the larger bounding sphere.
    kb_vec3 nearest = kb_add_scaled(from, path, kb_clamp(-kb_dot(from, path) / squared, 0, 1));
    if (kb_dot(nearest, nearest) > kb_max(kb_dot(a, a), kb_dot(b, b)))
        return shift;
    // The smaller body goes first, since its centre is the one that is likely to enter.
    bool a_enters = kb_magnitude(a) <= kb_magnitude(b);
    for (int turn = 0; turn < 2 && kb_is_zero(shift); turn++, a_enters = !a_enters)
        shift = a_enters ? shift_out_of(step, side_a, side_b, kb_normalize(path))
                         : kb_scale(shift_out_of(step, side_b, side_a, kb_normalize(path)), -1);
    return shift;
}

static uint32_t select_crossings(const void *context, uint32_t begin, uint32_t end,
                                 uint32_t *selected) {
    const kb_step *step = context;
    const kb_contact_pair *pairs = step->solver->pairs.at;
    const kb_collider_tag *tags = step->solver->colliders.tag;
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++)
        if (may_have_crossed(tags, &pairs[i]) && !kb_is_zero(find_crossing(step, &pairs[i])))
            selected[count++] = i;
    return count;
}

// A sleeper stays where it is. The next step wakes it.
static float mobility_of(const kb_step *step, uint32_t body) {
    return step->solver->colliders.tag[body].flags & KB_COLLIDER_ASLEEP
               ? 0
               : step->solver->colliders.mobility[body];
}

// Its fat AABB is stretched to its new centre, so that it finds what lies on the way there.
static void shift_body(const kb_step *step, uint32_t body, kb_vec3 shift) {
    const kb_collider_store *colliders = &step->solver->colliders;
    if (kb_is_zero(shift))
        return;
    move_body(step, body, kb_add(kb_get3(step->bodies->position, body), shift));
    colliders->tag[body].flags |= KB_COLLIDER_WENT_FAR;
    if (kb_stretch_fat_aabb(colliders, body, kb_get3(step->bodies->position, body)))
        kb_raise(step->solver, KB_PAIRS_STALE | KB_PAIRS_MISSING);
}

// Both bodies are moved, so that their centre of mass stays. They keep their velocities, and so
// collide in the next step. The lighter is then nearly as hard to move as the heavier, or the body
// that struck it would push it in again.
static void undo_crossing(const kb_step *step, const kb_contact_pair *pair, kb_vec3 shift) {
    float a = mobility_of(step, pair->a), b = mobility_of(step, pair->b);
    if (a + b == 0)
        return;
    shift_body(step, pair->a, kb_scale(shift, a / (a + b)));
    shift_body(step, pair->b, kb_scale(shift, -b / (a + b)));
    step->solver->colliders.mobility[pair->a] = kb_min(a, b * MOBILITY_RATIO);
    step->solver->colliders.mobility[pair->b] = kb_min(b, a * MOBILITY_RATIO);
}

static void reset_mobilities(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const uint32_t *awake = step->solver->awake.at;
    for (uint32_t i = begin; i < end; i++)
        step->solver->colliders.mobility[awake[i]] = step->bodies->inverse_mass[awake[i]];
}

// The workers find the crossings. One thread undoes them, in the order of the pairs, since each
// moves two bodies. It takes several rounds, because a body that was moved back may then be behind
// the one that struck it. Returns whether there were any.
static bool undo_crossings(const kb_step *step) {
    kb_solver *solver = step->solver;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        kb_select(step->runtime, solver->pairs.count, PAIRS_PER_SLICE, select_crossings, step,
                  &solver->selected);
        if (solver->selected.count == 0)
            return round > 0;
        if (round == 0)
            kb_run_on(step->runtime, (uint32_t)solver->awake.count, BODIES_PER_JOB,
                      reset_mobilities, (void *)step);
        for (size_t i = 0; i < solver->selected.count; i++) {
            const kb_contact_pair *pair = &solver->pairs.at[solver->selected.at[i]];
            const kb_vec3 shift = find_crossing(step, pair); // an earlier one may have undone it
            if (!kb_is_zero(shift))
                undo_crossing(step, pair, shift);
        }
    }
    return true;
}

kb_status kb_prevent_tunnelling(const kb_step *step) {
    KB_TRY(stop_at_static_bodies(step));
    if (step->solver->pairs.count == 0)
        return KB_OK;
    search movers = {step, false};
    kb_run_on(step->runtime, (uint32_t)step->solver->awake.count, BODIES_PER_JOB, mark_far_movers,
              &movers);
    return atomic_load(&movers.found) && undo_crossings(step) ? stop_at_static_bodies(step) : KB_OK;
}
