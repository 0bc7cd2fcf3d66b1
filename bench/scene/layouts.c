// Where each kind of generator puts things. The same keys give the same bits on every machine.
#include "scene/generator.h"
#include "scene/shapes.h"
#include "workloads/field.h"

// `offset` is from the generator's position.
static kb_body_def make_box(const kb_generator *generator, kb_vec3 offset, kb_vec3 half_extents) {
    kb_body_def def = generator->body.def;
    def.shape = KB_SHAPE_BOX;
    def.position = kb_add(generator->position, offset);
    def.half_extents = half_extents;
    return def;
}

// The coordinate of item `index` in a row of `count` that is centred on 0.
static float along_row(uint32_t index, uint32_t count, float pitch) {
    return ((float)index - (float)(count - 1) / 2) * pitch;
}

static bool lay_field(const kb_generator *generator, kb_body_def *bodies) {
    if (generator->count == 0)
        return true;
    kb_field field;
    kb_field_kind kind = generator->clustered ? KB_FIELD_CLUSTERED : KB_FIELD_EVEN;
    if (kb_generate_field(&field, kind, generator->count, generator->seed) != KB_OK)
        return false;
    for (uint32_t i = 0; i < generator->count; i++) {
        kb_body_def drawn = kb_field_body(&field, i);
        bodies[i] = make_box(generator, drawn.position, drawn.half_extents);
        bodies[i].shape = drawn.shape;
        bodies[i].radius = drawn.radius;
        bodies[i].rotation = drawn.rotation;
        if (bodies[i].type != KB_BODY_STATIC)
            bodies[i].velocity = drawn.velocity;
    }
    kb_free_field(&field);
    return true;
}

static void lay_wall(const kb_generator *generator, kb_body_def *bodies) {
    kb_vec3 half = generator->half_extents;
    for (uint32_t row = 0; row < generator->rows; row++) {
        for (uint32_t column = 0; column < generator->columns; column++) {
            float x = along_row(column, generator->columns, 2 * half.x + generator->gap);
            kb_vec3 offset = {row % 2 ? x + generator->shift : x, (float)(2 * row + 1) * half.y, 0};
            *bodies++ = make_box(generator, offset, half);
        }
    }
}

static void lay_curtain(const kb_generator *generator, kb_body_def *bodies, kb_rope_def *ropes) {
    kb_random random = {generator->seed};
    kb_vec3 centre = kb_local_centre(generator->body.def.geometry);
    for (uint32_t i = 0; i < generator->count; i++) {
        ropes[i] = generator->rope;
        ropes[i].body_anchor = centre;
        ropes[i].body = kb_draft_body(generator->first[KB_BODIES] + i);
        ropes[i].anchor = generator->position;
        ropes[i].anchor.x += along_row(i, generator->count, generator->spacing);

        float angle = kb_random_between(&random, -generator->swing, generator->swing);
        kb_vec3 hanging = {0, -kb_cos_degrees(angle), kb_sin_degrees(angle)};
        bodies[i] = generator->body.def;
        bodies[i].shape = KB_SHAPE_SPHERE;
        bodies[i].radius = generator->radius;
        bodies[i].position =
            kb_sub(kb_add_scaled(ropes[i].anchor, hanging, ropes[i].length), centre);
    }
}

// Each wall reaches halfway into its neighbours, so that the room has no seam.
static void lay_walls(const kb_generator *generator, kb_body_def *bodies) {
    float depth = generator->thickness / 2;
    kb_vec3 middle = kb_add(generator->half_extents, kb_v3(depth, depth, depth));
    for (int wall = 0; wall < KB_ROOM_WALLS; wall++) {
        float half[3] = {middle.x, middle.y, middle.z};
        float offset[3] = {0};
        offset[wall / 2] = wall % 2 ? half[wall / 2] : -half[wall / 2];
        half[wall / 2] = depth;
        bodies[wall] = make_box(generator, kb_v3(offset[0], offset[1], offset[2]),
                                kb_v3(half[0], half[1], half[2]));
    }
}

// Panels from floor to ceiling, narrower the more there are, so that beams can pass between them.
static void lay_mirrors(const kb_generator *generator, kb_body_def *bodies) {
    kb_vec3 room = generator->half_extents;
    float width = kb_min(room.x, room.z) / (2 * sqrtf((float)generator->mirrors + 1));
    kb_vec3 reach = {room.x - 1.1F * width, 0, room.z - 1.1F * width};
    kb_random random = {generator->seed};
    for (uint32_t i = 0; i < generator->mirrors; i++) {
        kb_vec3 offset = kb_random_point(&random, kb_scale(reach, -1), reach);
        bodies[i] = make_box(generator, offset, kb_v3(width, room.y, width / 20));
        bodies[i].rotation = kb_quat_from_axis(kb_v3(0, 1, 0), kb_random_between(&random, 0, 180));
    }
}

static void lay_spray(const kb_generator *generator, kb_emitter_def *beams) {
    kb_random random = {generator->seed};
    for (uint32_t i = 0; i < generator->count; i++) {
        kb_beam beam = generator->beam.beam;
        beam.direction = kb_random_direction(&random);
        beam.origin = kb_add_scaled(generator->position, beam.direction, generator->radius);
        beams[i] = (kb_emitter_def){.beam = beam};
    }
}

static bool place_items(const kb_generator *generator, kb_draft *draft) {
    kb_body_def *bodies = draft->bodies.at + generator->first[KB_BODIES];
    switch (generator->kind) {
    case KB_GENERATE_FIELD:
        return lay_field(generator, bodies);
    case KB_GENERATE_WALL:
        lay_wall(generator, bodies);
        break;
    case KB_GENERATE_CURTAIN:
        lay_curtain(generator, bodies, draft->ropes.at + generator->first[KB_ROPES]);
        break;
    case KB_GENERATE_ROOM:
        lay_walls(generator, bodies);
        lay_mirrors(generator, bodies + KB_ROOM_WALLS);
        break;
    case KB_GENERATE_SPRAY:
        lay_spray(generator, draft->beams.at + generator->first[KB_BEAMS]);
        break;
    }
    return true;
}

bool kb_lay_out(const kb_generator *generator, kb_draft *draft) {
    if (!place_items(generator, draft))
        return false;
    kb_convex shape = kb_shape_of_body(&generator->body.def);
    for (uint32_t i = 0; generator->body.has_shape && i < generator->made[KB_BODIES]; i++)
        kb_set_body_shape(&draft->bodies.at[generator->first[KB_BODIES] + i], &shape);
    return true;
}
