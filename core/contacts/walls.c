// The last defence against tunnelling.
//
// Contacts foresee a hit from the velocities at the start of a step. They miss a body that is
// struck toward a wall during the step, tumbles wildly, or is crushed by something far heavier. So
// each centre's path is traced against the walls near it, and cut short if it enters one. A centre
// that is outside a wall is always pushed out on its own side, so that is enough.
#include "contacts/store.h"

// In the wall's frame. `share` of the way along it, the path enters through a surface that it
// approaches by `approach` metres in all. A share over 1 is a miss.
typedef struct entry {
    float share, approach;
} entry;

static const entry miss = {2, 1};

static entry enter_box(kb_vec3 from, kb_vec3 path, kb_vec3 size) {
    const float starts[3] = {from.x, from.y, from.z}, steps[3] = {path.x, path.y, path.z};
    const float halves[3] = {size.x, size.y, size.z};
    entry last = {-1, 1};
    float leave = 1;
    for (int i = 0; i < 3; i++) {
        float start = steps[i] < 0 ? -starts[i] : starts[i], step = kb_max(fabsf(steps[i]), 1e-20F);
        float enter = (-halves[i] - start) / step;
        if (enter > last.share)
            last = (entry){enter, step};
        leave = kb_min(leave, (halves[i] - start) / step);
    }
    return last.share >= 0 && last.share <= leave ? last : miss;
}

static entry enter_sphere(kb_vec3 from, kb_vec3 path, float radius) {
    float squared = kb_dot(path, path), toward = -kb_dot(from, path);
    if (toward <= 0 || squared < 1e-20F || kb_length(from) < radius)
        return miss;
    kb_vec3 nearest = kb_add_scaled(from, path, toward / squared);
    float inside = radius * radius - kb_dot(nearest, nearest);
    return inside > 0 ? (entry){toward / squared - sqrtf(inside / squared), sqrtf(squared)} : miss;
}

static entry enter_triangle(kb_vec3 from, kb_vec3 path, const kb_vec3 corners[3]) {
    kb_vec3 normal =
        kb_normalize(kb_cross(kb_sub(corners[1], corners[0]), kb_sub(corners[2], corners[0])));
    float height = kb_dot(kb_sub(from, corners[0]), normal), fall = -kb_dot(path, normal);
    if (height * fall <= 0 || fabsf(height) > fabsf(fall))
        return miss;
    for (int i = 0; i < 3; i++) {
        kb_vec3 edge = kb_sub(corners[(i + 1) % 3], corners[i]);
        kb_vec3 point = kb_add_scaled(kb_sub(from, corners[i]), path, height / fall);
        // A millimetre over each edge closes the cracks that rounding would leave.
        if (kb_dot(kb_cross(edge, point), normal) < -0.001F * kb_length(edge))
            return miss;
    }
    return (entry){height / fall, fabsf(fall)};
}

static kb_vec3 stop_short(kb_vec3 from, kb_vec3 path, entry hit, float clearance) {
    return kb_add_scaled(from, path, kb_max(hit.share - clearance / hit.approach, 0));
}

static void stop_at_wall(kb_world *world, const kb_link *link) {
    const kb_contacts *contacts = world->contacts;
    kb_body_store *bodies = &world->bodies;
    kb_vec3 from = contacts->bodies.start[link->a].pose.position,
            to = kb_get3(bodies->position, link->a);
    float clearance = kb_least_of(contacts->bodies.collider[link->a].size);
    if (kb_is_triangle(link)) {
        entry hit = enter_triangle(from, kb_sub(to, from), kb_triangle_of(contacts, link).corners);
        if (hit.share > 1)
            return;
        to = stop_short(from, kb_sub(to, from), hit, clearance);
    } else {
        const kb_pose *before = &contacts->bodies.start[link->b].pose;
        kb_vec3 wall = kb_get3(bodies->position, link->b),
                size = contacts->bodies.collider[link->b].size;
        kb_axes axes = kb_quat_axes(kb_get4(bodies->rotation, link->b));
        from = kb_to_local(kb_quat_axes(before->rotation), kb_sub(from, before->position));
        kb_vec3 path = kb_sub(kb_to_local(axes, kb_sub(to, wall)), from);
        entry hit = contacts->bodies.tag[link->b].shape == KB_SHAPE_BOX
                        ? enter_box(from, path, size)
                        : enter_sphere(from, path, size.x);
        if (hit.share > 1)
            return;
        to = kb_add(wall, kb_to_world(axes, stop_short(from, path, hit, clearance)));
    }
    kb_put3(bodies->position, link->a, kb_without_minus_zero(to));
}

static void stop_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    kb_world *world = context;
    const kb_body_tag *tags = world->contacts->bodies.tag;
    kb_link_range links = kb_links_of(world->contacts, begin, end);
    for (const kb_link *link = links.begin; link < links.end; link++)
        if (!tags[link->b].dynamic && !(tags[link->a].flags & KB_ASLEEP))
            stop_at_wall(world, link);
}

void kb_stop_at_walls(kb_world *world) {
    if (world->contacts->link_count)
        kb_run(&world->runtime, world->contacts->body_count, KB_BODIES_PER_JOB, stop_range, world);
}
