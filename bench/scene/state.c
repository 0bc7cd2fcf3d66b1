// The state file. It is written item by item, one to a line: as a jansson tree, a million bodies
// would take gigabytes.
#include "scene/contents.h"
#include "scene/decimal.h"

#include <inttypes.h>
#include <jansson.h>

typedef struct writer {
    const kb_scene *scene;
    FILE *stream;
    kb_status status;    // the first failure
    size_t pair_queries; // written so far
} writer;

// Writes an item's members after its name.
typedef void item_fn(writer *out, uint32_t index);

static void put(const writer *out, const char *text) {
    fputs_unlocked(text, out->stream);
}

static void put_separator(const writer *out, size_t index) {
    if (index > 0)
        put(out, ", ");
}

static void put_key(const writer *out, const char *key) {
    put(out, ", \"");
    put(out, key);
    put(out, "\": ");
}

static void put_flag(const writer *out, const char *key, bool flag) {
    put_key(out, key);
    put(out, flag ? "true" : "false");
}

static void put_float(const writer *out, float value) {
    char text[KB_DECIMAL_SIZE];
    kb_format_float(value, text);
    put(out, text);
}

static void put_floats(const writer *out, const float *values, size_t count) {
    put(out, "[");
    for (size_t i = 0; i < count; i++) {
        put_separator(out, i);
        put_float(out, values[i]);
    }
    put(out, "]");
}

static void put_vector(const writer *out, kb_vec3 v) {
    put_floats(out, (const float[]){v.x, v.y, v.z}, 3);
}

static bool check(writer *out, kb_status status) {
    if (out->status == KB_OK)
        out->status = status;
    return status == KB_OK;
}

static void put_name(writer *out, kb_scene_list list, uint32_t index) {
    const char *name = kb_names_at(&out->scene->names[list], index);
    if (!name) {
        fprintf(out->stream, "%u", index);
        return;
    }
    json_t *string = json_string_nocheck(name);
    if (json_dumpf(string, out->stream, JSON_ENCODE_ANY) != 0 && !ferror(out->stream))
        check(out, KB_OUT_OF_MEMORY);
    json_decref(string);
}

static void put_bodies(writer *out, const uint32_t *bodies, size_t first, size_t count) {
    put(out, "[");
    for (size_t i = 0; i < count; i++) {
        put_separator(out, i);
        put_name(out, KB_BODIES, bodies[first + i]);
    }
    put(out, "]");
}

static void put_body(writer *out, uint32_t index) {
    const kb_body_id *ids = out->scene->body_ids.items;
    kb_body_state body;
    if (!check(out, kb_world_get_bodies(out->scene->world, ids + index, 1, &body)))
        return;
    put_key(out, "type");
    fprintf(out->stream, "\"%s\"", kb_body_type_words[body.type]);
    put_flag(out, "alive", body.alive);
    put_key(out, "position");
    put_vector(out, body.pose.position);
    kb_quat rotation = body.pose.rotation;
    put_key(out, "rotation");
    put_floats(out, (const float[]){rotation.x, rotation.y, rotation.z, rotation.w}, 4);
    put_key(out, "velocity");
    put_vector(out, body.motion.velocity);
    put_key(out, "angular_velocity");
    put_vector(out, body.motion.angular_velocity);
}

static void put_rope(writer *out, uint32_t index) {
    const kb_rope_id *ids = out->scene->rope_ids.items;
    kb_rope_state rope;
    if (!check(out, kb_world_get_ropes(out->scene->world, ids + index, 1, &rope)))
        return;
    put_flag(out, "attached", rope.attached);
    put_key(out, "distance");
    put_float(out, rope.distance);
    put_key(out, "tension");
    put_float(out, rope.tension);
    put_key(out, "centrifugal");
    put_float(out, rope.centrifugal);
}

static void put_path(writer *out, kb_path path) {
    const kb_paths *paths = &out->scene->paths;
    put(out, "{\"points\": [");
    for (uint32_t i = 0; i < path.point_count; i++) {
        put_separator(out, i);
        put_vector(out, paths->points[path.first + i]);
    }
    put(out, "], \"hits\": ");
    put_bodies(out, paths->bodies, (size_t)path.first + 1, path.hit_count);
    put(out, "}");
}

static void put_beam(writer *out, uint32_t index) {
    const kb_paths *paths = &out->scene->paths;
    put(out, ", \"paths\": [");
    for (uint32_t i = paths->first_path[index]; i < paths->first_path[index + 1]; i++) {
        put_separator(out, i - paths->first_path[index]);
        put_path(out, paths->paths[i]);
    }
    put(out, "]");
}

static void put_pairs(writer *out, kb_pairs found) {
    put(out, ", \"pairs\": [");
    for (size_t i = 0; i < found.count && !ferror(out->stream); i++) {
        put_separator(out, i);
        put_bodies(out, (const uint32_t[]){found.pairs[i].a, found.pairs[i].b}, 0, 2);
    }
    put(out, "]");
}

static void put_query(writer *out, uint32_t index) {
    const kb_scene *scene = out->scene;
    const kb_pair_query *pair_queries = scene->pair_queries.items;
    size_t next = out->pair_queries;
    if (next < scene->pair_queries.count && pair_queries[next].index == index) {
        put_pairs(out, pair_queries[out->pair_queries++].found);
        return;
    }
    const uint32_t *first = scene->overlaps.first + (index - next);
    put_key(out, "bodies");
    put_bodies(out, scene->overlaps.bodies, first[0], first[1] - first[0]);
}

static void put_list(writer *out, const char *key, kb_scene_list list, size_t count,
                     item_fn *put_item) {
    fprintf(out->stream, ",\n \"%s\": [", key);
    for (uint32_t i = 0; i < count && !ferror(out->stream); i++) {
        put(out, i > 0 ? ",\n  {\"name\": " : "\n  {\"name\": ");
        put_name(out, list, i);
        put_item(out, i);
        put(out, "}");
    }
    put(out, "]");
}

bool kb_scene_write_state(const kb_scene *scene, FILE *stream, kb_error *error) {
    writer out = {.scene = scene, .stream = stream};
    kb_scene_counts counts = kb_scene_count(scene);
    fprintf(stream,
            "{\"steps\": %" PRIu64 ", \"substeps\": %u, \"checksum\": \"%016" PRIx64
            "\", \"escaped\": %u",
            counts.steps, counts.substeps, kb_scene_checksum(scene), counts.escaped);
    put_list(&out, "bodies", KB_BODIES, counts.bodies, put_body);
    put_list(&out, "ropes", KB_ROPES, counts.ropes, put_rope);
    put_list(&out, "beams", KB_BEAMS, counts.beams, put_beam);
    put_list(&out, "queries", KB_QUERIES, counts.queries + counts.pair_queries, put_query);
    put(&out, ",\n \"jumpers\": []}\n");
    return kb_scene_check(scene, out.status, "the state", error);
}
