// The keys of a shape, which bodies, parts, generators and queries share, and the hulls and
// compounds that they make.
#pragma once

#include "scene/draft.h"

typedef struct kb_shape_entry {
    kb_convex convex; // its `hull` may be a compound
    json_t *points, *parts;
    const char *file;
} kb_shape_entry;

// By kb_shape.
extern const char *const kb_convex_words[];

// The shapes and kinds of query that the first release had. See `ignored_with` in kb_key.
extern const char *const kb_first_shape_words[];

// clang-format off
#define KB_SHAPE_FIELD(entry, member) .offset = ((entry) + offsetof(kb_shape_entry, member))

// The rows of a convex shape's size, but for a hull's `file`. The key `decider` names the shape,
// and `entry` is the offset of a kb_shape_entry.
#define KB_SIZE_KEYS(decider, entry, ignored)                                                      \
    {"radius", kb_read_float, KB_SHAPE_FIELD(entry, convex.radius), .required = true,              \
     .sign = KB_POSITIVE, .limit = KB_MAX_COORDINATE, .only = {decider, {"sphere", "capsule"}},    \
     .ignored_with = (ignored)},                                                                   \
    {"half_extents", kb_read_vector, KB_SHAPE_FIELD(entry, convex.half_extents), .required = true, \
     .sign = KB_POSITIVE, .limit = KB_MAX_COORDINATE, .only = {decider, {"box"}},                  \
     .ignored_with = (ignored)},                                                                   \
    {"half_height", kb_read_float, KB_SHAPE_FIELD(entry, convex.half_height), .required = true,    \
     .sign = KB_NOT_NEGATIVE, .limit = KB_MAX_COORDINATE, .only = {decider, {"capsule"}}},         \
    {"points", kb_read_list, KB_SHAPE_FIELD(entry, points), .only = {decider, {"hull"}}}

#define KB_HULL_FILE_KEY(decider, entry)                                                           \
    {"file", kb_read_text, KB_SHAPE_FIELD(entry, file), .only = {decider, {"hull"}}}

#define KB_PARTS_KEY(entry)                                                                        \
    {"parts", kb_read_list, KB_SHAPE_FIELD(entry, parts), .required = true,                        \
     .only = {"shape", {"compound"}}}
// clang-format on

// `shape` and its size, `position` and `rotation`, into a kb_shape_entry.
extern const kb_key kb_convex_keys[];

// Once the keys are read: checks them together, and gives `entry` its hull or compound. The scene
// owns that, and makes one for all the entries that have the same points, file or parts.
bool kb_complete_shape(kb_reader *reader, kb_shape_entry *entry);

// Refuses a pose that puts the centre of a hull or a compound past the coordinate limit.
bool kb_check_centre(const kb_reader *reader, const kb_convex *convex);

// Both leave the pose out.
void kb_set_body_shape(kb_body_def *def, const kb_convex *convex);
kb_convex kb_shape_of_body(const kb_body_def *def);

// The centre of mass, local to the shape or the body: 0, unless it is a hull or a compound.
kb_vec3 kb_local_centre(const kb_geometry *geometry);
kb_vec3 kb_centre_of_body(const kb_reader *reader, kb_body_id drafted);
