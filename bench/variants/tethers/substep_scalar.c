#include "variants/tethers/substep.h"

static kb_wide3 to_lane(kb_vec3 v) {
    return (kb_wide3){v.x, v.y, v.z};
}

static kb_vec3 from_lane(kb_wide3 v) {
    return kb_v3(v.x, v.y, v.z);
}

void kb_substep_structs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_tether_host *host = context;
    for (kb_tether *tether = host->tethers + begin; tether < host->tethers + end; tether++) {
        float scale = 1 / tether->mass * host->h;
        tether_lanes t = {.position = to_lane(tether->position),
                          .velocity = to_lane(tether->velocity),
                          .anchor = to_lane(tether->anchor),
                          .length = tether->length,
                          .stiffness = tether->stiffness * scale,
                          .damping = tether->damping * scale,
                          .drag = tether->tangential_damping * scale};
        take_substep(&t, host->h, host->fall);
        tether->position = from_lane(t.position);
        tether->velocity = from_lane(t.velocity);
    }
}
