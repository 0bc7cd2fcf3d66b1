// The state file is written item by item, one to a line: as a jansson tree, a million bodies would
// take gigabytes. Each function with a `key` writes one member, after a comma.
#pragma once

#include "scene/contents.h"

typedef struct kb_writer {
    const kb_scene *scene;
    FILE *stream;
    kb_status status;            // the first failure
    size_t pair_queries, sweeps; // written so far
} kb_writer;

// Keeps the first failure, and returns `status == KB_OK`.
bool kb_note_status(kb_writer *out, kb_status status);

void kb_put(const kb_writer *out, const char *text);
void kb_put_separator(const kb_writer *out, size_t index);
void kb_put_key(const kb_writer *out, const char *key);

void kb_put_flag(const kb_writer *out, const char *key, bool flag);
void kb_put_count(const kb_writer *out, const char *key, uint64_t count);
void kb_put_float(const kb_writer *out, const char *key, float value);
void kb_put_vector(const kb_writer *out, const char *key, kb_vec3 vector);
void kb_put_rotation(const kb_writer *out, const char *key, kb_quat rotation);
void kb_put_text(kb_writer *out, const char *key, const char *text);
void kb_put_body(kb_writer *out, const char *key, kb_body_id body);

// The members "hit", "distance", "point", "normal" and "triangle".
void kb_put_sweep_hit(kb_writer *out, const kb_sweep_hit *hit);

// The member "paths", with those from `first` up to `end`.
void kb_put_paths(kb_writer *out, const kb_paths *paths, uint32_t first, uint32_t end);

// An item's name, or else its index.
void kb_put_name(kb_writer *out, kb_scene_list list, uint32_t index);

// A list of the names of `count` bodies, from bodies[first] on.
void kb_put_bodies(kb_writer *out, const uint32_t *bodies, size_t first, size_t count);

// Opens the item of a list that is number `order` in the output, and gives its name.
void kb_open_item(kb_writer *out, size_t order, kb_scene_list list, uint32_t index);

// Writes an item's members after its name.
typedef void kb_members_fn(kb_writer *out, uint32_t index);
void kb_put_list(kb_writer *out, const char *key, kb_scene_list list, size_t count,
                 kb_members_fn *put_members);

// The members of a body that is a block, and the top level's members that the rules own.
void kb_put_block(kb_writer *out, kb_body_id body);
void kb_put_rules(kb_writer *out);
