#include "output/replay/recorder.h"

#include <string.h>

enum {
    MAX_TEXT_BYTES = 120,
    // A file lists its own items before those of its generators, so these are the ones that matter
    // most. They keep their names, and are in every sample.
    FIRST_ITEMS = 256,
};

// Rows of a frame: bodies, points of ropes, points of paths, jumpers, triangles, joints and sweeps.
// With these, a first and a last frame always fit in the page.
static const uint64_t row_limits[KB_SAMPLE_COUNT] = {25000,  40000, 40000, 2500,
                                                     100000, 10000, 1000};

double kb_replay_text(kb_replay *replay, const char *text) {
    if (!text)
        return 0;
    size_t size = strnlen(text, MAX_TEXT_BYTES);
    while (size > 0 && (text[size] & 0xC0) == 0x80) // not in the middle of a character
        size--;
    const json_t *known = json_object_getn(replay->text_indices, text, size);
    if (known)
        return json_number_value(known);
    double index = (double)json_array_size(replay->texts);
    replay->failed |= json_array_append_new(replay->texts, json_stringn(text, size)) != 0 ||
                      json_object_setn_new(replay->text_indices, text, size, json_real(index)) != 0;
    return index;
}

double kb_replay_name(kb_replay *replay, kb_scene_list list, uint32_t index) {
    if (index >= FIRST_ITEMS)
        return 0;
    return kb_replay_text(replay, kb_scene_name(replay->scene, list, index));
}

void kb_fit_sample(kb_replay *replay, kb_sample sample, uint64_t rows) {
    uint64_t one_in = (rows + row_limits[sample] - 1) / row_limits[sample];
    if (one_in > replay->one_in[sample])
        replay->one_in[sample] = one_in;
}

bool kb_in_sample(const kb_replay *replay, kb_sample sample, uint32_t index) {
    // 256 ropes may have more points than a frame can hold.
    bool first = index < FIRST_ITEMS && sample != KB_SAMPLE_ROPES;
    return first || index % replay->one_in[sample] == 0;
}
