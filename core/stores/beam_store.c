#include "stores/beam_store.h"

_Static_assert(KB_MAX_REFLECTIONS <= UINT8_MAX && KB_MAX_RAYS <= UINT8_MAX &&
                   KB_MAX_REWIND <= UINT16_MAX,
               "the narrow columns hold every valid value");

static const kb_column beam_layout[] = {
    KB_COLUMNS(kb_beam_store, origin, float, 3),
    KB_COLUMNS(kb_beam_store, direction, float, 3),
    KB_COLUMN(kb_beam_store, range, float),
    KB_COLUMN(kb_beam_store, reflections, uint8_t),
    KB_COLUMN(kb_beam_store, radius, float),
    KB_COLUMN(kb_beam_store, rays, uint8_t),
    KB_COLUMN(kb_beam_store, pattern, uint8_t),
    KB_COLUMN(kb_beam_store, members, uint32_t),
    KB_COLUMN(kb_beam_store, spread, float),
    KB_COLUMN(kb_beam_store, width, float),
    KB_COLUMN(kb_beam_store, layers, uint32_t),
    KB_COLUMN(kb_beam_store, skip, uint32_t),
    KB_COLUMN(kb_beam_store, rewind, uint16_t),
    KB_COLUMN(kb_beam_store, carrier_index, uint32_t),
    KB_COLUMN(kb_beam_store, carrier_generation, uint32_t),
    {0},
};

kb_status kb_beams_reserve(const kb_runtime *runtime, kb_beam_store *beams, uint32_t limit) {
    return kb_table_reserve(runtime, &beams->table, beam_layout, limit);
}

kb_status kb_beams_copy(const kb_runtime *runtime, kb_beam_store *to, const kb_beam_store *from,
                        uint32_t count) {
    return kb_table_copy(runtime, &to->table, &from->table, beam_layout, count);
}

void kb_store_beam(kb_beam_store *beams, uint32_t index, const kb_emitter_def *def) {
    const kb_beam *beam = &def->beam;
    KB_ASSERT(index < beams->table.capacity);
    KB_ASSERT(beam->reflections <= KB_MAX_REFLECTIONS && beam->rays <= KB_MAX_RAYS &&
              beam->rewind <= KB_MAX_REWIND);
    kb_put3(beams->origin, index, beam->origin);
    kb_put3(beams->direction, index, beam->direction);
    beams->range[index] = beam->range;
    beams->reflections[index] = (uint8_t)beam->reflections;
    beams->radius[index] = beam->radius;
    beams->rays[index] = (uint8_t)beam->rays;
    beams->pattern[index] = (uint8_t)beam->pattern;
    beams->members[index] = beam->count;
    beams->spread[index] = beam->spread;
    beams->width[index] = beam->width;
    beams->layers[index] = beam->layers;
    beams->skip[index] = beam->skip;
    beams->rewind[index] = (uint16_t)beam->rewind;
    beams->carrier_index[index] = def->body.index;
    beams->carrier_generation[index] = def->body.generation;
}
