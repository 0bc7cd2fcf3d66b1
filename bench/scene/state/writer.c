#include "scene/state/writer.h"

#include "scene/decimal.h"

#include <inttypes.h>
#include <jansson.h>

bool kb_note_status(kb_writer *out, kb_status status) {
    if (out->status == KB_OK)
        out->status = status;
    return status == KB_OK;
}

void kb_put(const kb_writer *out, const char *text) {
    for (; *text; text++)
        putc_unlocked(*text, out->stream);
}

void kb_put_separator(const kb_writer *out, size_t index) {
    if (index > 0)
        kb_put(out, ", ");
}

void kb_put_key(const kb_writer *out, const char *key) {
    kb_put(out, ", \"");
    kb_put(out, key);
    kb_put(out, "\": ");
}

static void put_number(const kb_writer *out, float value) {
    char text[KB_DECIMAL_SIZE];
    kb_format_float(value, text);
    kb_put(out, text);
}

static void put_numbers(const kb_writer *out, const float *values, size_t count) {
    kb_put(out, "[");
    for (size_t i = 0; i < count; i++) {
        kb_put_separator(out, i);
        put_number(out, values[i]);
    }
    kb_put(out, "]");
}

static void put_point(const kb_writer *out, kb_vec3 v) {
    put_numbers(out, (const float[]){v.x, v.y, v.z}, 3);
}

static void put_string(kb_writer *out, const char *text) {
    json_t *string = json_string_nocheck(text);
    if (json_dumpf(string, out->stream, JSON_ENCODE_ANY) != 0 && !ferror(out->stream))
        kb_note_status(out, KB_OUT_OF_MEMORY);
    json_decref(string);
}

void kb_put_name(kb_writer *out, kb_scene_list list, uint32_t index) {
    const char *name = kb_scene_name(out->scene, list, index);
    if (name)
        put_string(out, name);
    else
        fprintf(out->stream, "%u", index);
}

void kb_put_flag(const kb_writer *out, const char *key, bool flag) {
    kb_put_key(out, key);
    kb_put(out, flag ? "true" : "false");
}

void kb_put_count(const kb_writer *out, const char *key, uint64_t count) {
    kb_put_key(out, key);
    fprintf(out->stream, "%" PRIu64, count);
}

void kb_put_float(const kb_writer *out, const char *key, float value) {
    kb_put_key(out, key);
    put_number(out, value);
}

void kb_put_vector(const kb_writer *out, const char *key, kb_vec3 vector) {
    kb_put_key(out, key);
    put_point(out, vector);
}

void kb_put_rotation(const kb_writer *out, const char *key, kb_quat rotation) {
    kb_put_key(out, key);
    put_numbers(out, (const float[]){rotation.x, rotation.y, rotation.z, rotation.w}, 4);
}

void kb_put_text(kb_writer *out, const char *key, const char *text) {
    kb_put_key(out, key);
    put_string(out, text);
}

void kb_put_body(kb_writer *out, const char *key, kb_body_id body) {
    kb_put_key(out, key);
    kb_put_name(out, KB_BODIES, body.index);
}

void kb_put_bodies(kb_writer *out, const uint32_t *bodies, size_t first, size_t count) {
    kb_put(out, "[");
    for (size_t i = 0; i < count; i++) {
        kb_put_separator(out, i);
        kb_put_name(out, KB_BODIES, bodies[first + i]);
    }
    kb_put(out, "]");
}

static void put_triangle(const kb_writer *out, uint32_t triangle) {
    if (triangle == KB_NO_TRIANGLE)
        kb_put(out, "null");
    else
        fprintf(out->stream, "%u", triangle);
}

void kb_put_sweep_hit(kb_writer *out, const kb_sweep_hit *hit) {
    if (hit->body == KB_NO_BODY) {
        kb_put(out, ", \"hit\": null");
        kb_put_float(out, "distance", hit->distance);
        kb_put(out, ", \"point\": null, \"normal\": null, \"triangle\": null");
        return;
    }
    kb_put_body(out, "hit", (kb_body_id){.index = hit->body});
    kb_put_float(out, "distance", hit->distance);
    kb_put_vector(out, "point", hit->point);
    kb_put_vector(out, "normal", hit->normal);
    kb_put_key(out, "triangle");
    put_triangle(out, hit->triangle);
}

static void put_path(kb_writer *out, const kb_paths *paths, kb_path path) {
    kb_put(out, "{\"points\": [");
    for (uint32_t i = 0; i < path.point_count; i++) {
        kb_put_separator(out, i);
        put_point(out, paths->points[path.first + i]);
    }
    kb_put(out, "], \"hits\": ");
    kb_put_bodies(out, paths->bodies, (size_t)path.first + 1, path.hit_count);
    kb_put(out, ", \"normals\": [");
    for (uint32_t i = 0; i < path.hit_count; i++) {
        kb_put_separator(out, i);
        put_point(out, paths->normals[path.first + 1 + i]);
    }
    kb_put(out, "], \"triangles\": [");
    for (uint32_t i = 0; i < path.hit_count; i++) {
        kb_put_separator(out, i);
        put_triangle(out, paths->triangles[path.first + 1 + i]);
    }
    kb_put(out, "]}");
}

void kb_put_paths(kb_writer *out, const kb_paths *paths, uint32_t first, uint32_t end) {
    kb_put(out, ", \"paths\": [");
    for (uint32_t i = first; i < end; i++) {
        kb_put_separator(out, i - first);
        put_path(out, paths, paths->paths[i]);
    }
    kb_put(out, "]");
}

void kb_open_item(kb_writer *out, size_t order, kb_scene_list list, uint32_t index) {
    kb_put(out, order > 0 ? ",\n  {\"name\": " : "\n  {\"name\": ");
    kb_put_name(out, list, index);
}

void kb_put_list(kb_writer *out, const char *key, kb_scene_list list, size_t count,
                 kb_members_fn *put_members) {
    fprintf(out->stream, ",\n \"%s\": [", key);
    for (uint32_t i = 0; i < count && !ferror(out->stream); i++) {
        kb_open_item(out, i, list, i);
        put_members(out, i);
        kb_put(out, "}");
    }
    kb_put(out, "]");
}
