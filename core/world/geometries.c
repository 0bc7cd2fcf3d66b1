#include "world/geometries.h"

#include "geometry/geometry.h"
#include <string.h>

void kb_set_geometry(const kb_body_store *bodies, uint32_t body, const kb_geometry *geometry) {
    if (bodies->geometry[body] == geometry)
        return;
    kb_retain_geometry(geometry);
    kb_drop_geometry(bodies->geometry[body]);
    bodies->geometry[body] = geometry;
}

void kb_drop_geometries(const kb_body_store *bodies, uint32_t first) {
    for (uint32_t body = first; body < bodies->count; body++)
        kb_set_geometry(bodies, body, NULL);
}

// A snapshot mostly has the geometries of its world already, which then costs one comparison.
kb_status kb_copy_bodies_and_geometries(const kb_runtime *runtime, kb_body_store *to,
                                        const kb_body_store *from) {
    KB_TRY(kb_bodies_reserve(runtime, to, from->count));
    kb_drop_geometries(to, from->count);
    to->count = from->count;
    if (from->count && memcmp((const void *)to->geometry, (const void *)from->geometry,
                              from->count * sizeof(const kb_geometry *)) != 0)
        for (uint32_t body = 0; body < from->count; body++)
            kb_set_geometry(to, body, from->geometry[body]);
    return kb_bodies_copy(runtime, to, from);
}
