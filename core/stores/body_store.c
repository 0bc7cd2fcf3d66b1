#include "stores/body_store.h"

static const kb_column body_layout[] = {
    KB_COLUMN(kb_body_store, flags, uint32_t),
    KB_COLUMNS(kb_body_store, position, float, 3),
    KB_COLUMNS(kb_body_store, velocity, float, 3),
    KB_COLUMN(kb_body_store, inverse_mass, float),
    KB_COLUMN(kb_body_store, gravity_scale, float),
    KB_COLUMNS(kb_body_store, damping, float, 2),
    KB_COLUMNS(kb_body_store, tether, float, sizeof(kb_tether_columns) / sizeof(float *)),
    KB_COLUMNS(kb_body_store, rotation, float, 4),
    KB_COLUMNS(kb_body_store, angular_velocity, float, 3),
    KB_COLUMNS(kb_body_store, inverse_inertia, float, 3),
    KB_COLUMNS(kb_body_store, moment_ratio, float, 3),
    KB_COLUMNS(kb_body_store, residual, float, 3),
    KB_COLUMNS(kb_body_store, force, float, 3),
    KB_COLUMNS(kb_body_store, torque, float, 3),
    KB_COLUMNS(kb_body_store, chain_force, float, 3),
    KB_COLUMNS(kb_body_store, size, float, 3),
    KB_COLUMN(kb_body_store, geometry, const kb_geometry *),
    KB_COLUMN(kb_body_store, shape, uint8_t),
    KB_COLUMN(kb_body_store, layer, uint8_t),
    KB_COLUMN(kb_body_store, ignored_layers, uint32_t),
    KB_COLUMN(kb_body_store, record, kb_body_record),
    {0},
};

kb_status kb_bodies_reserve(const kb_runtime *runtime, kb_body_store *bodies, uint32_t limit) {
    KB_TRY(kb_bitset_reserve(runtime, &bodies->awake, limit));
    KB_TRY(kb_bitset_reserve(runtime, &bodies->unindexed, limit));
    return kb_table_reserve(runtime, &bodies->table, body_layout, limit);
}

kb_status kb_bodies_copy(const kb_runtime *runtime, kb_body_store *to, const kb_body_store *from) {
    KB_TRY(kb_bitset_copy(runtime, &to->awake, &from->awake));
    KB_TRY(kb_bitset_copy(runtime, &to->unindexed, &from->unindexed));
    KB_TRY(kb_table_copy(runtime, &to->table, &from->table, body_layout, from->count));
    to->count = from->count;
    to->used_flags = from->used_flags;
    to->used_layers = from->used_layers;
    return KB_OK;
}

kb_status kb_list_on_layers(const kb_runtime *runtime, const kb_body_store *bodies,
                            const kb_bitset *set, uint32_t layers, kb_u32_array *list) {
    KB_TRY(kb_bitset_list(runtime, set, list));
    if (!(bodies->used_layers & ~layers))
        return KB_OK;
    const uint8_t *layer_of = bodies->layer;
    uint32_t *kept = list->at;
    for (const uint32_t *body = list->at, *end = body + list->count; body < end; body++) {
        uint32_t on_layers = layers >> layer_of[*body] & 1;
        *kept = *body;
        kept += on_layers;
    }
    list->count = (size_t)(kept - list->at);
    return KB_OK;
}

void kb_bodies_free(const kb_runtime *runtime, kb_body_store *bodies) {
    kb_table_free(runtime, &bodies->table);
    kb_bitset_free(runtime, &bodies->awake);
    kb_bitset_free(runtime, &bodies->unindexed);
    *bodies = (kb_body_store){0};
}
