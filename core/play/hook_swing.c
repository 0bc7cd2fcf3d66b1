// Tests whether attached hooks are swinging, a chunk at a time. One loop gathers the hooks into SoA
// columns, and a second loop, which the compiler vectorises, does the arithmetic.
#include "play/hooks.h"

#define CHUNK 64U

typedef float vector_column[3][CHUNK];

typedef struct chunk {
    vector_column offset; // from the anchor's body to the hook's body
    vector_column anchor;
    vector_column axis; // with w, the rotation of the anchor's body
    float w[CHUNK], threshold[CHUNK];
} chunk;

static inline void put(vector_column column, size_t i, kb_vec3 v) {
    column[0][i] = v.x;
    column[1][i] = v.y;
    column[2][i] = v.z;
}

static inline kb_vec3 get(vector_column column, size_t i) {
    return kb_v3(column[0][i], column[1][i], column[2][i]);
}

// The position or velocity of the hook's body, relative to that of the anchor's body.
static inline kb_vec3 relative(const float *const columns[3], const kb_attachment *attachment) {
    return kb_sub(kb_vector_at(columns, attachment->body),
                  kb_vector_at(columns, attachment->anchor_body));
}

static inline void gather(chunk *c, size_t i, const kb_shapes *shapes,
                          const kb_attachment *attachment) {
    put(c->offset, i, relative(shapes->position, attachment));
    put(c->anchor, i, attachment->anchor);
    put(c->axis, i, kb_vector_at(shapes->rotation, attachment->anchor_body));
    c->w[i] = shapes->rotation[3][attachment->anchor_body];
    c->threshold[i] = attachment->threshold;
}

// The vector from the anchor's body to the anchor. It rotates v by the quaternion (q, w) as
// v + 2 q × (q × v + w v), which is half the work of building a matrix.
static inline kb_vec3 arm_of(chunk *c, size_t i) {
    kb_vec3 axis = get(c->axis, i), anchor = get(c->anchor, i);
    kb_vec3 turn = kb_cross(axis, kb_add_scaled(kb_cross(axis, anchor), anchor, c->w[i]));
    return kb_add(anchor, kb_add(turn, turn));
}

// An instant hook swings while its rope is taut.
void kb_test_instant_hooks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_swing_test self = *(const kb_swing_test *)context;
    const kb_attachment *attachments = self.play->arrays.attachments.at;
    for (uint32_t first = begin; first < end; first += CHUNK) {
        const size_t count = kb_min_u32(end - first, CHUNK);
        bool *restrict swinging = self.play->scratch.swinging.at + first;
        chunk c;
        for (size_t i = 0; i < count; i++)
            gather(&c, i, &self.bodies.shapes, &attachments[self.indices[first + i]]);
        for (size_t i = 0; i < count; i++) {
            kb_vec3 d = kb_sub(get(c.offset, i), arm_of(&c, i));
            swinging[i] = kb_dot(d, d) > c.threshold[i] * c.threshold[i];
        }
    }
}

// An aimed hook swings while its speed across the rope is high enough. Its steering force is also
// projected on the plane across the rope.
void kb_test_aimed_hooks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_swing_test self = *(const kb_swing_test *)context;
    const kb_attachment *attachments = self.play->arrays.attachments.at;
    for (uint32_t first = begin; first < end; first += CHUNK) {
        const size_t count = kb_min_u32(end - first, CHUNK);
        bool *restrict swinging = self.play->scratch.swinging.at + first;
        chunk c;
        vector_column velocity, angular_velocity, steering;
        for (size_t i = 0; i < count; i++) {
            uint32_t index = self.indices[first + i];
            gather(&c, i, &self.bodies.shapes, &attachments[index]);
            put(velocity, i, relative(self.bodies.velocity, &attachments[index]));
            put(angular_velocity, i,
                kb_vector_at(self.bodies.angular_velocity, attachments[index].anchor_body));
            put(steering, i, self.play->arrays.steering.at[index]);
        }
        for (size_t i = 0; i < count; i++) {
            kb_vec3 arm = arm_of(&c, i), d = kb_sub(get(c.offset, i), arm);
            kb_vec3 v = kb_sub(get(velocity, i), kb_cross(get(angular_velocity, i), arm));
            float inverse = -1 / (kb_dot(d, d) + FLT_MIN);
            kb_vec3 across = kb_add_scaled(v, d, kb_dot(v, d) * inverse), push = get(steering, i);
            swinging[i] = kb_dot(across, across) > c.threshold[i] * c.threshold[i];
            put(steering, i, kb_add_scaled(push, d, kb_dot(push, d) * inverse));
        }
        for (size_t i = 0; i < count; i++)
            self.play->scratch.vectors.at[first + i] = get(steering, i);
    }
}
