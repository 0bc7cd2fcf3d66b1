// Attached hooks are watched a chunk at a time. One loop gathers them into columns, and the next,
// which the compiler turns into vector code, does the arithmetic.
#include "play/hooks.h"

#define CHUNK 64U

typedef float vector_column[3][CHUNK];

typedef struct chunk {
    vector_column apart; // the hook's body, from the anchor's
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

// Of the hook's body, relative to the anchor's.
static inline kb_vec3 relative(const float *const columns[3], const kb_grip *grip) {
    return kb_sub(kb_vector_at(columns, grip->body), kb_vector_at(columns, grip->anchor_body));
}

static inline void gather(chunk *c, size_t i, const kb_shapes *shapes, const kb_grip *grip) {
    put(c->apart, i, relative(shapes->position, grip));
    put(c->anchor, i, grip->anchor);
    put(c->axis, i, kb_vector_at(shapes->rotation, grip->anchor_body));
    c->w[i] = shapes->rotation[3][grip->anchor_body];
    c->threshold[i] = grip->threshold;
}

// From the anchor's body to the anchor. Two cross products are half the work of a matrix.
static inline kb_vec3 arm_of(chunk *c, size_t i) {
    kb_vec3 axis = get(c->axis, i), anchor = get(c->anchor, i);
    kb_vec3 turn = kb_cross(axis, kb_add_scaled(kb_cross(axis, anchor), anchor, c->w[i]));
    return kb_add(anchor, kb_add(turn, turn));
}

// An instant hook swings while its rope is taut.
void kb_watch_instant(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_watch self = *(const kb_watch *)context;
    const kb_grip *grips = self.play->lists.grips.at;
    for (uint32_t first = begin; first < end; first += CHUNK) {
        const size_t count = kb_min_u32(end - first, CHUNK);
        bool *restrict swinging = self.play->scratch.swinging.at + first;
        chunk c;
        for (size_t i = 0; i < count; i++)
            gather(&c, i, &self.bodies.shapes, &grips[self.rows[first + i]]);
        for (size_t i = 0; i < count; i++) {
            kb_vec3 d = kb_sub(get(c.apart, i), arm_of(&c, i));
            swinging[i] = kb_dot(d, d) > c.threshold[i] * c.threshold[i];
        }
    }
}

// An aimed one swings while it moves across its rope fast enough, and steers across it too.
void kb_watch_aimed(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_watch self = *(const kb_watch *)context;
    const kb_grip *grips = self.play->lists.grips.at;
    for (uint32_t first = begin; first < end; first += CHUNK) {
        const size_t count = kb_min_u32(end - first, CHUNK);
        bool *restrict swinging = self.play->scratch.swinging.at + first;
        chunk c;
        vector_column velocity, spin, steering;
        for (size_t i = 0; i < count; i++) {
            uint32_t row = self.rows[first + i];
            gather(&c, i, &self.bodies.shapes, &grips[row]);
            put(velocity, i, relative(self.bodies.velocity, &grips[row]));
            put(spin, i, kb_vector_at(self.bodies.angular_velocity, grips[row].anchor_body));
            put(steering, i, self.play->lists.steering.at[row]);
        }
        for (size_t i = 0; i < count; i++) {
            kb_vec3 arm = arm_of(&c, i), d = kb_sub(get(c.apart, i), arm);
            kb_vec3 v = kb_sub(get(velocity, i), kb_cross(get(spin, i), arm));
            float inverse = -1 / (kb_dot(d, d) + FLT_MIN);
            kb_vec3 across = kb_add_scaled(v, d, kb_dot(v, d) * inverse), push = get(steering, i);
            swinging[i] = kb_dot(across, across) > c.threshold[i] * c.threshold[i];
            put(steering, i, kb_add_scaled(push, d, kb_dot(push, d) * inverse));
        }
        for (size_t i = 0; i < count; i++)
            self.play->scratch.vectors.at[first + i] = get(steering, i);
    }
}
