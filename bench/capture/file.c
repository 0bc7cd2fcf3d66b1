// The records are read twice: once to check and count them, and once to fill arrays of those sizes.
#include "capture/file.h"

#include "capture/records.h"
#include "common/input.h"
#include "common/text.h"

#include <stdlib.h>

enum {
    BOX_COLUMNS = 6,
    RAY_COLUMNS = 7,
    MOST_FLOATS = 7, // in the record of an item
};

#define LONGEST_RANGE (4 * KB_MAX_COORDINATE) // no two points within the limit are as far apart

static const char far_or_nan[] = "a number is NaN, or past the limit of 1,000,000";

typedef struct reader {
    kb_capture_file *file;
    kb_capture_extent extent;
    kb_capture_frame frame; // the one that is being filled
    size_t left_out;        // items that cannot be used
    kb_error first_left_out;
    kb_error *error;
} reader;

static void read_floats(const uint8_t *bytes, size_t count, float *values) {
    for (size_t i = 0; i < count; i++)
        memcpy(&values[i], &(uint32_t){kb_word_at(bytes, i)}, sizeof(float));
}

static bool are_within_limit(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(values[i]) <= KB_MAX_COORDINATE))
            return false;
    return true;
}

static bool read_mesh(reader *r, const uint8_t *record, size_t mesh) {
    kb_capture_file *file = r->file;
    uint32_t base = (uint32_t)file->vertices.count;
    size_t vertices = kb_word_at(record, 1), corners = (size_t)3 * kb_word_at(record, 2);
    for (size_t i = 0; i < vertices; i++) {
        float at[3];
        read_floats(record + 12 * (1 + i), 3, at);
        if (!are_within_limit(at, 3))
            return kb_fail(r->error, "mesh %zu: vertex %zu: %s", mesh, i, far_or_nan);
        KB_PUSH(file->vertices) = kb_v3(at[0], at[1], at[2]);
    }
    for (size_t i = 0; i < corners; i++) {
        uint32_t index = kb_word_at(record + 12 * (1 + vertices), i);
        if (index >= vertices)
            return kb_fail(r->error, "mesh %zu: triangle %zu: there is no vertex %u among its %zu",
                           mesh, i / 3, index, vertices);
        KB_PUSH(file->indices) = base + index;
    }
    return true;
}

// The next three give NULL, or why the item cannot be used. The `count` of an array of columns is
// that of its rows so far.

static const char *add_box(reader *r, const uint8_t *record) {
    kb_capture_file *file = r->file;
    float values[BOX_COLUMNS];
    read_floats(record + 8, BOX_COLUMNS, values);
    if (!are_within_limit(values, BOX_COLUMNS))
        return far_or_nan;
    if (values[0] > values[3] || values[1] > values[4] || values[2] > values[5])
        return "its low corner is above its high one";
    float *row = &KB_PUSH(file->boxes);
    for (size_t column = 0; column < BOX_COLUMNS; column++)
        row[column * r->extent.records[KB_CAPTURE_BOX]] = values[column];
    KB_PUSH(file->ids) = kb_word_at(record, 1);
    r->frame.boxes.count++;
    return NULL;
}

static const char *add_ray(reader *r, uint32_t tag, float values[RAY_COLUMNS]) {
    if (!are_within_limit(values, 3))
        return far_or_nan;
    double x = values[3], y = values[4], z = values[5], length = sqrt(x * x + y * y + z * z);
    if (!(length > 0) || isinf(length))
        return "its direction is zero, or not finite";
    if (!(values[6] >= 0))
        return "its range is negative or NaN";
    for (int i = 3; i < 6; i++)
        values[i] = (float)(values[i] / length);
    values[6] = kb_min(values[6], LONGEST_RANGE);
    bool is_sight = tag == KB_CAPTURE_SIGHT_RAY;
    float *row = is_sight ? &KB_PUSH(r->file->sight_rays) : &KB_PUSH(r->file->rays);
    for (size_t column = 0; column < RAY_COLUMNS; column++)
        row[column * r->extent.records[tag]] = values[column];
    (is_sight ? &r->frame.sight_rays : &r->frame.rays)->count++;
    return NULL;
}

static const char *add_query(reader *r, uint32_t tag, const float values[MOST_FLOATS]) {
    if (!are_within_limit(values, MOST_FLOATS))
        return far_or_nan;
    if (values[3] < 0 || values[4] < 0 || values[5] < 0)
        return "its size is negative";
    kb_vec3 centre = {values[0], values[1], values[2]}, size = {values[3], values[4], values[5]};
    KB_PUSH(r->file->queries) = tag == KB_CAPTURE_SPHERE_QUERY
                                    ? kb_sphere_query(centre, size.x)
                                    : kb_box_query(centre, size, kb_no_rotation());
    r->frame.query_count++;
    return NULL;
}

// A game's data has the odd ray of no length, or a box for an infinite plane. That should not cost
// the whole recording, so such an item is left out, with a warning.
static void read_item(reader *r, const uint8_t *record) {
    uint32_t tag = kb_word_at(record, 0);
    bool is_box = tag == KB_CAPTURE_BOX;
    bool is_ray = tag == KB_CAPTURE_RAY || tag == KB_CAPTURE_SIGHT_RAY;
    float values[MOST_FLOATS] = {0};
    read_floats(record + 4, kb_record_bytes(record) / 4 - 1, values);
    const char *cause = is_box   ? add_box(r, record)
                        : is_ray ? add_ray(r, tag, values)
                                 : add_query(r, tag, values);
    if (!cause || r->left_out++ > 0)
        return;
    kb_error item;
    if (is_box)
        kb_describe_error(&item, "the box with the id %u", kb_word_at(record, 1));
    else
        kb_describe_error(&item, "a %s", is_ray ? "ray" : "query");
    kb_describe_error(&r->first_left_out, "%s in frame %zu: %s", item.text, r->file->frames.count,
                      cause);
}

static kb_rays start_rays(const float *row, size_t stride) {
    return (kb_rays){.origin = {row, row + stride, row + 2 * stride},
                     .direction = {row + 3 * stride, row + 4 * stride, row + 5 * stride},
                     .range = row + 6 * stride,
                     .parallel = true};
}

static void start_frame(reader *r) {
    const kb_capture_file *file = r->file;
    const size_t *totals = r->extent.records;
    r->frame = (kb_capture_frame){
        .ids = file->ids.at + file->ids.count,
        .rays = start_rays(file->rays.at + file->rays.count, totals[KB_CAPTURE_RAY]),
        .sight_rays =
            start_rays(file->sight_rays.at + file->sight_rays.count, totals[KB_CAPTURE_SIGHT_RAY]),
        .queries = file->queries.at + file->queries.count};
    const float *row = file->boxes.at + file->boxes.count;
    for (size_t axis = 0; axis < 3; axis++) {
        r->frame.boxes.low[axis] = row + axis * totals[KB_CAPTURE_BOX];
        r->frame.boxes.high[axis] = row + (3 + axis) * totals[KB_CAPTURE_BOX];
    }
}

static bool end_frame(reader *r) {
    kb_capture *capture = &r->file->capture;
    const kb_capture_frame *frame = &r->frame;
    capture->most_boxes = kb_max_u32(capture->most_boxes, frame->boxes.count);
    capture->most_rays = kb_max_u32(capture->most_rays, frame->rays.count);
    capture->most_sight_rays = kb_max_u32(capture->most_sight_rays, frame->sight_rays.count);
    capture->most_queries = kb_max_u32(capture->most_queries, frame->query_count);
    if (frame->boxes.count > KB_MAX_ITEMS || frame->query_count > KB_MAX_ITEMS ||
        kb_max_u32(frame->rays.count, frame->sight_rays.count) > KB_MAX_ITEMS)
        return kb_fail(r->error, "frame %zu: more boxes, rays or queries than the limit of %s",
                       r->file->frames.count, kb_count_text(KB_MAX_ITEMS).text);
    KB_PUSH(r->file->frames) = *frame;
    start_frame(r);
    return true;
}

static bool read_records(reader *r, const uint8_t *bytes) {
    start_frame(r);
    size_t meshes = 0;
    bool fine = true;
    for (const uint8_t *record = bytes + KB_CAPTURE_HEADER_BYTES;
         fine && record < bytes + r->extent.bytes; record += kb_record_bytes(record)) {
        if (kb_word_at(record, 0) == KB_CAPTURE_MESH)
            fine = read_mesh(r, record, meshes++);
        else if (kb_word_at(record, 0) == KB_CAPTURE_END_OF_FRAME)
            fine = end_frame(r);
        else
            read_item(r, record);
    }
    return fine;
}

static bool check_extent(const kb_capture_extent *extent, kb_error *error) {
    size_t frames = extent->records[KB_CAPTURE_END_OF_FRAME];
    if (frames == 0)
        return kb_fail(error, extent->is_closed ? "the capture has no frame"
                                                : "truncated: the file ends before its first frame "
                                                  "does");
    if (frames > KB_MAX_CAPTURE_FRAMES)
        return kb_fail(error, "more frames than the limit of %s",
                       kb_count_text(KB_MAX_CAPTURE_FRAMES).text);
    return extent->triangles <= KB_MAX_ITEMS ||
           kb_fail(error, "more triangles than the limit of %s", kb_count_text(KB_MAX_ITEMS).text);
}

static kb_status reserve(const kb_capture_extent *extent, const kb_runtime *memory,
                         kb_capture_file *file) {
    const size_t *totals = extent->records;
    KB_TRY(KB_RESERVE(memory, file->frames, totals[KB_CAPTURE_END_OF_FRAME]));
    KB_TRY(KB_RESERVE(memory, file->vertices, extent->vertices));
    KB_TRY(KB_RESERVE(memory, file->indices, 3 * extent->triangles));
    KB_TRY(KB_RESERVE(memory, file->ids, totals[KB_CAPTURE_BOX]));
    KB_TRY(KB_RESERVE(memory, file->boxes, BOX_COLUMNS * totals[KB_CAPTURE_BOX]));
    KB_TRY(KB_RESERVE(memory, file->rays, RAY_COLUMNS * totals[KB_CAPTURE_RAY]));
    KB_TRY(KB_RESERVE(memory, file->sight_rays, RAY_COLUMNS * totals[KB_CAPTURE_SIGHT_RAY]));
    return KB_RESERVE(memory, file->queries,
                      totals[KB_CAPTURE_SPHERE_QUERY] + totals[KB_CAPTURE_BOX_QUERY]);
}

static void warn(const reader *r, const char *path) {
    const kb_capture *capture = &r->file->capture;
    kb_scene_warnings *warnings = &r->file->warnings;
    if (!r->extent.is_closed)
        kb_describe_error(&warnings->lines[warnings->count++],
                          "warning: %s: the capture was never closed, as after a crash; using its "
                          "%s whole frame%s",
                          path, kb_count_text(capture->frame_count).text,
                          capture->frame_count == 1 ? "" : "s");
    if (r->left_out > 0)
        kb_describe_error(&warnings->lines[warnings->count++],
                          "warning: %s: left out %s unusable item%s %s", path,
                          kb_count_text(r->left_out).text,
                          r->left_out == 1 ? "," : "s; the first is", r->first_left_out.text);
    if (capture->most_rays + capture->most_sight_rays > 0 && capture->level.triangle_count == 0)
        kb_describe_error(&warnings->lines[warnings->count++],
                          "warning: %s: the rays are not timed, as there is no level to hit", path);
    if (capture->most_queries > 0 && capture->most_boxes == 0)
        kb_describe_error(&warnings->lines[warnings->count++],
                          "warning: %s: the queries are not timed, as there is no box to find",
                          path);
}

static bool read_capture(reader *r, const uint8_t *bytes, size_t size, const kb_runtime *memory) {
    kb_capture_file *file = r->file;
    if (!kb_scan_capture(bytes, size, &r->extent, r->error) || !check_extent(&r->extent, r->error))
        return false;
    if (reserve(&r->extent, memory, file) != KB_OK)
        return kb_fail(r->error, "out of memory");
    if (!read_records(r, bytes))
        return false;
    kb_capture *capture = &file->capture;
    capture->frames = file->frames.at;
    capture->frame_count = (uint32_t)file->frames.count;
    capture->level = (kb_mesh){file->vertices.at, (uint32_t)file->vertices.count, file->indices.at,
                               (uint32_t)r->extent.triangles};
    return true;
}

bool kb_parse_capture(const char *path, const void *bytes, size_t size, const kb_runtime *memory,
                      kb_capture_file *file, kb_error *error) {
    *file = (kb_capture_file){0};
    reader r = {.file = file, .error = error};
    if (!read_capture(&r, bytes, size, memory)) {
        kb_free_capture(memory, file);
        return kb_fail(error, "%s: %s", path, error->text);
    }
    kb_name_input(path, file->capture.name, sizeof file->capture.name);
    warn(&r, path);
    return true;
}

// The file's bytes are in memory together with the arrays, which are about as large.
static bool check_start(const void *start, uint64_t size, kb_error *error) {
    kb_budget budget = {.limit = kb_available_memory()};
    return kb_check_capture_header(start, size, error) &&
           kb_budget_admits(&budget, 2 * size, error);
}

bool kb_load_capture(const char *path, kb_capture_file *file, kb_error *error) {
    *file = (kb_capture_file){0};
    kb_file_text input;
    if (!kb_read_checked_input(path, KB_CAPTURE_MAX_BYTES, check_start, &input, error))
        return false;
    bool done = kb_parse_capture(path, input.bytes, input.size, &kb_heap, file, error);
    free(input.bytes);
    return done;
}

void kb_free_capture(const kb_runtime *memory, kb_capture_file *file) {
    KB_FREE_ARRAY(memory, file->frames);
    KB_FREE_ARRAY(memory, file->vertices);
    KB_FREE_ARRAY(memory, file->indices);
    KB_FREE_ARRAY(memory, file->ids);
    KB_FREE_ARRAY(memory, file->boxes);
    KB_FREE_ARRAY(memory, file->rays);
    KB_FREE_ARRAY(memory, file->sight_rays);
    KB_FREE_ARRAY(memory, file->queries);
    *file = (kb_capture_file){0};
}
