// The SoA columns of the beams that a world stores: one column for each field of kb_emitter_def. A
// beam stays at the index of its id, and every column is padded with zeros to the table's capacity.
//
// Values are stored as they were given, so reading a beam back gives the same bits.
#pragma once

#include "stores/columns.h"
#include <kinebench/emitters.h>

typedef struct kb_beam_store {
    kb_table table;

    // The ray. For a carried beam, the origin and the direction are in the carrier's frame.
    float *origin[3], *direction[3];
    float *range;
    uint8_t *reflections;

    // Thickness.
    float *radius;
    uint8_t *rays;

    // The pattern.
    uint8_t *pattern;  // a kb_pattern
    uint32_t *members; // kb_beam's `count`, which may be anything for a single beam
    float *spread, *width;

    // What it can hit.
    uint32_t *layers, *skip;
    uint16_t *rewind;

    // The id of the carrier, or zeros.
    uint32_t *carrier_index, *carrier_generation;
} kb_beam_store;

// Makes room for the indices below `limit`. A failure leaves the store as it was.
kb_status kb_beams_reserve(const kb_runtime *runtime, kb_beam_store *beams, uint32_t limit);
// Copies the beams at the indices below `count`.
kb_status kb_beams_copy(const kb_runtime *runtime, kb_beam_store *to, const kb_beam_store *from,
                        uint32_t count);

// The beam must be within the limits of kinebench/beams.h.
void kb_store_beam(kb_beam_store *beams, uint32_t index, const kb_emitter_def *def);

// Writes in place, which spares the caller a copy of the record.
static inline void kb_load_beam(const kb_beam_store *beams, size_t index, kb_beam *beam) {
    beam->origin = kb_get3(beams->origin, index);
    beam->direction = kb_get3(beams->direction, index);
    beam->range = beams->range[index];
    beam->reflections = beams->reflections[index];
    beam->radius = beams->radius[index];
    beam->rays = beams->rays[index];
    beam->pattern = (kb_pattern)beams->pattern[index];
    beam->count = beams->members[index];
    beam->spread = beams->spread[index];
    beam->width = beams->width[index];
    beam->layers = beams->layers[index];
    beam->skip = beams->skip[index];
    beam->rewind = beams->rewind[index];
}

static inline kb_body_id kb_beam_carrier(const kb_beam_store *beams, size_t index) {
    return (kb_body_id){beams->carrier_index[index], beams->carrier_generation[index]};
}

static inline uint32_t kb_beam_path_count(const kb_beam_store *beams, size_t index) {
    return beams->pattern[index] == KB_PATTERN_SINGLE ? 1 : beams->members[index];
}
