#include "capture/of_scene.h"

#include "common/text.h"

#include <stdlib.h>

// A reflected ray starts this far off its surface, or more where floats are coarse. Otherwise it
// would be a matter of rounding whether it hits that surface again.
#define LEAST_LIFT 1e-3F
#define RELATIVE_LIFT 4e-5F

static void write_boxes(const kb_scene_view *view, kb_capture_writer *writer) {
    kb_shapes shapes = kb_world_body_columns(view->world).shapes;
    for (uint32_t body = 0; body < shapes.count; body++) {
        kb_body_id id = kb_world_body_at(view->world, body);
        kb_body_state state;
        if (shapes.shape[body] == KB_SHAPE_NONE ||
            kb_world_get_bodies(view->world, &id, 1, &state) != KB_OK ||
            (shapes.shape[body] == KB_SHAPE_MESH && state.type == KB_BODY_STATIC))
            continue;
        kb_capture_box(writer, body, (float[]){state.low.x, state.low.y, state.low.z},
                       (float[]){state.high.x, state.high.y, state.high.z});
    }
}

static void write_path(const kb_paths *paths, kb_path path, float range,
                       kb_capture_writer *writer) {
    for (uint32_t i = path.first; i + 1 < path.first + path.point_count; i++) {
        kb_vec3 point = paths->points[i], along = kb_sub(paths->points[i + 1], point);
        float lift = kb_max(LEAST_LIFT, RELATIVE_LIFT * kb_magnitude(point));
        kb_vec3 origin = kb_add_scaled(point, paths->normals[i], lift); // no normal at the start
        if (kb_magnitude(along) > 0)
            kb_capture_ray(writer, (float[]){origin.x, origin.y, origin.z},
                           (float[]){along.x, along.y, along.z}, range);
        range = kb_max(0, range - kb_length(along));
    }
}

static void write_rays(const kb_scene_view *view, uint32_t beams, kb_capture_writer *writer) {
    const kb_paths *paths = &view->paths;
    for (uint32_t beam = 0; beam < beams; beam++) {
        kb_emitter_def def;
        if (kb_world_get_beams(view->world, &view->beams[beam], 1, &def) != KB_OK)
            continue;
        for (uint32_t i = paths->first_path[beam]; i < paths->first_path[beam + 1]; i++)
            write_path(paths, paths->paths[i], def.beam.range, writer);
    }
}

// Any shape but a sphere becomes its AABB.
static void write_query(const kb_query *query, kb_capture_writer *writer) {
    kb_vec3 centre = query->position, half = {0};
    if (query->shape == KB_SHAPE_SPHERE) {
        kb_capture_sphere_query(writer, (float[]){centre.x, centre.y, centre.z}, query->radius);
        return;
    }
    kb_axes axes = kb_quat_axes(kb_quat_normalize(query->rotation));
    kb_geometry_info hull;
    if (query->shape == KB_SHAPE_BOX) {
        half = kb_to_world((kb_axes){kb_abs(axes.x), kb_abs(axes.y), kb_abs(axes.z)},
                           query->half_extents);
    } else if (query->shape == KB_SHAPE_CAPSULE) {
        half = kb_add_scaled(kb_v3(query->radius, query->radius, query->radius), kb_abs(axes.y),
                             query->half_height);
    } else if (kb_geometry_get_info(query->hull, &hull) == KB_OK) {
        kb_vec3 low = kb_to_world(axes, hull.surface.vertices[0]), high = low;
        for (uint32_t i = 1; i < hull.surface.vertex_count; i++) {
            low = kb_lowest(low, kb_to_world(axes, hull.surface.vertices[i]));
            high = kb_highest(high, kb_to_world(axes, hull.surface.vertices[i]));
        }
        half = kb_scale(kb_sub(high, low), 0.5F);
        centre = kb_add(centre, kb_add(low, half));
    }
    kb_capture_box_query(writer, (float[]){centre.x, centre.y, centre.z},
                         (float[]){half.x, half.y, half.z});
}

bool kb_capture_scene_frame(kb_scene *scene, kb_capture_writer *writer, kb_error *error) {
    if (!kb_scene_observe(scene, error))
        return false;
    kb_scene_view view = kb_view_scene(scene);
    kb_scene_counts counts = kb_scene_count(scene);
    write_boxes(&view, writer);
    write_rays(&view, counts.beams, writer);
    for (uint32_t i = 0; i < counts.queries; i++)
        write_query(&view.queries[i], writer);
    bool written = kb_capture_end_frame(writer);
    return (counts.steps <= KB_MAX_CAPTURE_FRAMES && (written || ferror(writer->stream))) ||
           kb_fail(error,
                   "%s: step %s: the capture is past its limit of 1 GiB or 1,000,000 frames; take "
                   "fewer --steps",
                   view.path, kb_count_text(counts.steps).text);
}

// The stream's buffer doubles as it grows, and the arrays are made from it.
static bool record_steps(kb_scene *scene, uint32_t steps, const kb_budget *budget, FILE *stream,
                         kb_error *error) {
    const char *path = kb_view_scene(scene).path;
    kb_capture_writer writer;
    kb_capture_open_stream(&writer, stream);
    if (!kb_capture_scene_level(scene, &writer, error))
        return false;
    for (uint32_t step = 0; step < steps; step++) {
        if (!kb_scene_step(scene, error) || !kb_capture_scene_frame(scene, &writer, error))
            return false;
        if (!kb_budget_admits(budget, (uint64_t)3 * writer.bytes, error))
            return kb_fail(error, "%s: recording step %u %s", path, step + 1, error->text);
    }
    return kb_capture_close(&writer) || kb_fail(error, "%s: out of memory", path);
}

bool kb_record_scene(const char *path, uint32_t steps, kb_capture_file *file, kb_error *error) {
    *file = (kb_capture_file){0};
    kb_budget budget = {.limit = kb_available_memory()};
    kb_scene *scene = NULL;
    if (!kb_scene_load(path, &(kb_runtime){0}, &budget, &scene, error))
        return false;
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    bool done = stream ? record_steps(scene, steps, &budget, stream, error)
                       : kb_fail(error, "%s: out of memory", path);
    if (stream && fclose(stream) != 0 && done)
        done = kb_fail(error, "%s: out of memory", path);
    done = done && kb_parse_capture(path, bytes, size, &kb_heap, file, error);
    const kb_scene_warnings *own = kb_warnings_of_scene(scene);
    for (uint32_t i = 0; i < own->count && file->warnings.count < KB_MAX_SCENE_WARNINGS; i++)
        file->warnings.lines[file->warnings.count++] = own->lines[i];
    free(bytes);
    kb_scene_destroy(scene);
    return done;
}
