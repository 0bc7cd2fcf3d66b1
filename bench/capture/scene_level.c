// The surfaces of a scene's static bodies, as triangles.
#include "capture/of_scene.h"

#include "common/text.h"

enum {
    MERIDIANS = 12,
    PARALLELS = 8, // from pole to pole; a capsule's straight part is between the middle two
};

typedef struct level_writer {
    kb_capture_writer *writer;
    KB_ARRAY(kb_vec3) placed; // the vertices of one mesh
    uint64_t triangles;
    bool has_memory;
} level_writer;

typedef struct placement {
    kb_vec3 position;
    kb_axes axes;
} placement;

static placement place_within(placement outer, kb_vec3 position, kb_quat rotation) {
    kb_axes inner = kb_quat_axes(kb_quat_normalize(rotation));
    return (placement){kb_add(outer.position, kb_to_world(outer.axes, position)),
                       {kb_to_world(outer.axes, inner.x), kb_to_world(outer.axes, inner.y),
                        kb_to_world(outer.axes, inner.z)}};
}

// A static body may reach past the limit on coordinates, and a level may not.
static void add_mesh(level_writer *level, kb_mesh mesh, placement place) {
    const kb_vec3 limit = {KB_MAX_COORDINATE, KB_MAX_COORDINATE, KB_MAX_COORDINATE};
    level->has_memory &= KB_RESET(&kb_heap, level->placed, mesh.vertex_count) == KB_OK;
    if (!level->has_memory)
        return;
    for (uint32_t i = 0; i < mesh.vertex_count; i++) {
        kb_vec3 vertex = kb_add(place.position, kb_to_world(place.axes, mesh.vertices[i]));
        KB_PUSH(level->placed) = kb_highest(kb_lowest(vertex, limit), kb_scale(limit, -1));
    }
    kb_capture_mesh(level->writer, &level->placed.at->x, mesh.vertex_count, mesh.indices,
                    mesh.triangle_count);
    level->triangles += mesh.triangle_count;
}

static void add_box(level_writer *level, kb_vec3 half, placement place) {
    static const uint32_t indices[] = {0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4,
                                       2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6};
    kb_vec3 corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] =
            kb_v3(i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z);
    add_mesh(level, (kb_mesh){corners, 8, indices, 12}, place);
}

// In steps of 30 degrees. A sphere is a capsule with no straight part.
static void add_capsule(level_writer *level, float radius, float half_height, placement place) {
    static const float sines[MERIDIANS] = {0, 0.5F,  0.8660254F,  1,  0.8660254F,  0.5F,
                                           0, -0.5F, -0.8660254F, -1, -0.8660254F, -0.5F};
    kb_vec3 vertices[PARALLELS * MERIDIANS];
    uint32_t indices[PARALLELS * MERIDIANS * 6], count = 0;
    for (uint32_t i = 0; i < PARALLELS * MERIDIANS; i++) {
        uint32_t parallel = i / MERIDIANS, meridian = i % MERIDIANS;
        bool is_upper = parallel < PARALLELS / 2;
        uint32_t from_pole = is_upper ? parallel : parallel - 1;
        float across = radius * sines[from_pole];
        float y = radius * sines[from_pole + 3] + (is_upper ? half_height : -half_height);
        vertices[i] =
            kb_v3(across * sines[(meridian + 3) % MERIDIANS], y, across * sines[meridian]);

        uint32_t next = parallel * MERIDIANS + (meridian + 1) % MERIDIANS;
        const uint32_t quad[6] = {i, next, next + MERIDIANS, i, next + MERIDIANS, i + MERIDIANS};
        if (parallel == PARALLELS - 1 || (parallel == PARALLELS / 2 - 1 && half_height == 0))
            continue;
        // At a pole, one triangle of each quad has no area.
        for (int corner = parallel == 0 ? 3 : 0; corner < (parallel == PARALLELS - 2 ? 3 : 6);
             corner++)
            indices[count++] = quad[corner];
    }
    add_mesh(level, (kb_mesh){vertices, PARALLELS * MERIDIANS, indices, count / 3}, place);
}

static void add_convex(level_writer *level, const kb_convex *convex, placement place) {
    kb_geometry_info hull;
    if (convex->shape == KB_SHAPE_BOX)
        add_box(level, convex->half_extents, place);
    else if (convex->shape != KB_SHAPE_HULL)
        add_capsule(level, convex->radius,
                    convex->shape == KB_SHAPE_CAPSULE ? convex->half_height : 0, place);
    else if (kb_geometry_get_info(convex->hull, &hull) == KB_OK)
        add_mesh(level, hull.surface, place);
}

static void add_body(level_writer *level, const kb_scene *scene, const kb_body_columns *columns,
                     uint32_t body, kb_pose pose) {
    placement place = {pose.position, kb_quat_axes(kb_quat_normalize(pose.rotation))};
    const float *const *size = columns->shapes.size;
    kb_shape shape = columns->shapes.shape[body];
    kb_geometry_info compound;
    if (shape == KB_SHAPE_MESH) {
        add_mesh(level, kb_scene_mesh(scene, body), place);
    } else if (shape != KB_SHAPE_COMPOUND) {
        kb_convex convex = {.shape = shape,
                            .radius = size[0][body],
                            .half_height = size[1][body] - size[0][body],
                            .half_extents = {size[0][body], size[1][body], size[2][body]},
                            .hull = shape == KB_SHAPE_HULL ? columns->geometry[body] : NULL};
        add_convex(level, &convex, place);
    } else if (kb_geometry_get_info(columns->geometry[body], &compound) == KB_OK) {
        for (const kb_convex *part = compound.parts; part < compound.parts + compound.part_count;
             part++)
            add_convex(level, part, place_within(place, part->position, part->rotation));
    }
}

bool kb_capture_scene_level(const kb_scene *scene, kb_capture_writer *writer, kb_error *error) {
    kb_scene_view view = kb_view_scene(scene);
    kb_body_columns columns = kb_world_body_columns(view.world);
    level_writer level = {.writer = writer, .has_memory = true};
    for (uint32_t body = 0; body < columns.shapes.count && level.triangles <= KB_MAX_ITEMS;
         body++) {
        kb_body_id id = kb_world_body_at(view.world, body);
        kb_body_state state;
        if (columns.shapes.shape[body] != KB_SHAPE_NONE &&
            kb_world_get_bodies(view.world, &id, 1, &state) == KB_OK &&
            state.type == KB_BODY_STATIC)
            add_body(&level, scene, &columns, body, state.pose);
    }
    KB_FREE_ARRAY(&kb_heap, level.placed);
    if (!level.has_memory)
        return kb_fail(error, "%s: out of memory", view.path);
    return level.triangles <= KB_MAX_ITEMS ||
           kb_fail(error, "%s: the static bodies make more triangles than a capture's limit of %s",
                   view.path, kb_count_text(KB_MAX_ITEMS).text);
}
