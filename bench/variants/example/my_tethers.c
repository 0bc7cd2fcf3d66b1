#include "variants/tethers/host.h"

static void take_substep(kb_tether *t, float h, kb_vec3 fall) {
    float scale = 1 / t->mass * h, drag = t->tangential_damping * scale;
    kb_vec3 offset = kb_sub(t->position, t->anchor);
    float distance = kb_length(offset), inverse = 1 / distance;
    float speed = kb_dot(offset, t->velocity) * inverse, tension = 0;
    if (distance > t->length)
        tension = t->stiffness * scale * (distance - t->length) + t->damping * scale * speed;
    kb_vec3 pull = kb_scale(offset, (kb_max(tension, 0) - drag * speed) * inverse);
    t->velocity = kb_sub(kb_add(t->velocity, fall), kb_add_scaled(pull, t->velocity, drag));
    t->position = kb_add_scaled(t->position, t->velocity, h);
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    kb_tether_host *host = state;
    for (int step = 0; step < KB_WORKLOAD_STEPS; step++)
        for (uint32_t i = 0; i < host->count; i++)
            for (int n = 0; n < KB_WORKLOAD_SUBSTEPS; n++)
                take_substep(&host->tethers[i], host->h, host->fall);
    return KB_OK;
}

const kb_variant my_tethers = {
    .name = "mine",
    .why = "Each body takes its four substeps in a row, and a slack rope skips the spring.",
    .beside = &kb_springs_tether,
    .workload = &(const kb_workload){KB_TETHER_STRUCTS, .run = run},
};
