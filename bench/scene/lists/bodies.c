#include "common/text.h"
#include "scene/draft.h"
#include "scene/obj.h"

#include <limits.h>
#include <string.h>

#define MAX_SUGGESTED 100000 // names compared with an unknown one

typedef struct body_entry {
    kb_body_def def; // first, for kb_body_traits
    const char *name, *file;
} body_entry;

#define FIELD(member) .offset = offsetof(body_entry, member)

static const char *const shapes[] = {"", "sphere", "box", "mesh", NULL};
const char *const kb_body_type_words[] = {"dynamic", "kinematic", "static", NULL};

const kb_key kb_body_traits[] = {
    {"type", kb_read_word, FIELD(def.type), .words = kb_body_type_words},
    {"mass", kb_read_float, FIELD(def.mass), .sign = KB_POSITIVE},
    {"gravity_scale", kb_read_float, FIELD(def.gravity_scale)},
    {"layer", kb_read_count, FIELD(def.layer), .limit = 31},
    {"friction", kb_read_float, FIELD(def.friction), .sign = KB_NOT_NEGATIVE},
    {"restitution", kb_read_float, FIELD(def.restitution), .sign = KB_NOT_NEGATIVE, .limit = 1},
    {"planar", kb_read_flag, FIELD(def.planar)},
    {"hp", .read = kb_not_supported},
    {0},
};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"shape", kb_read_word, FIELD(def.shape), .required = true, .words = shapes},
    {"radius", kb_read_float, FIELD(def.radius), .required = true, .sign = KB_POSITIVE,
     .limit = KB_MAX_COORDINATE, .only = {"shape", {"sphere"}}},
    {"half_extents", kb_read_vector, FIELD(def.half_extents), .required = true, .sign = KB_POSITIVE,
     .limit = KB_MAX_COORDINATE, .only = {"shape", {"box"}}},
    {"file", kb_read_text, FIELD(file), .required = true, .only = {"shape", {"mesh"}}},
    {"position", kb_read_vector, FIELD(def.position), .limit = KB_MAX_COORDINATE},
    {"rotation", kb_read_rotation, FIELD(def.rotation)},
    {"velocity", kb_read_vector, FIELD(def.velocity)},
    {"angular_velocity", kb_read_vector, FIELD(def.angular_velocity)},
    {.keys = kb_body_traits},
};

static bool load_mesh(kb_reader *reader, const char *file, uint32_t *index) {
    kb_draft *draft = reader->draft;
    const char *slash = strrchr(reader->path, '/');
    int folder = slash && file[0] != '/' ? (int)(slash + 1 - reader->path) : 0;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", folder, reader->path, file) >= (int)sizeof path)
        return kb_refuse(reader, "file", "the path is too long");
    *index = (uint32_t)draft->scene->meshes.count;
    kb_obj *obj = kb_array_extend(&draft->scene->meshes, 1);
    if (!kb_check_memory(reader, obj && kb_names_add(&draft->mesh_files, *index, file)))
        return false;
    return kb_obj_load(path, draft->scene->meshes.allocator, obj, reader->error) ||
           kb_refuse(reader, "file", "%s", reader->error->text);
}

static bool attach_mesh(kb_reader *reader, body_entry *entry, uint32_t body) {
    kb_draft *draft = reader->draft;
    uint32_t index = kb_names_find(&draft->mesh_files, entry->file);
    if (index == KB_NO_NAME && !load_mesh(reader, entry->file, &index))
        return false;
    kb_mesh mesh = kb_obj_mesh((const kb_obj *)draft->scene->meshes.items + index);
    entry->def.mesh = mesh;
    draft->scene->triangle_count += mesh.triangle_count;
    if (!kb_check_total(reader, "file", draft->scene->triangle_count, "triangles"))
        return false;
    if (!kb_check_memory(
            reader, kb_array_append(&draft->scene->body_meshes, &(kb_body_mesh){body, mesh}, 1)))
        return false;
    kb_axes axes = kb_quat_axes(kb_quat_normalize(entry->def.rotation));
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        if (kb_magnitude(kb_add(entry->def.position, kb_to_world(axes, mesh.vertices[i]))) >
            KB_MAX_COORDINATE)
            return kb_refuse(reader, NULL, "puts vertex %u past the coordinate limit of 1,000,000",
                             i + 1);
    return true;
}

static bool check_at_rest(const kb_reader *reader, const char *key, kb_vec3 velocity) {
    return kb_magnitude(velocity) == 0 || kb_refuse(reader, key, "a static body cannot move");
}

bool kb_read_body(kb_reader *reader, json_t *object, uint32_t index) {
    body_entry entry = {.def = kb_default_body_def()};
    kb_body_def *def = &entry.def;
    if (!kb_read_object(reader, object, keys, &entry))
        return false;
    if (def->shape == KB_SHAPE_MESH) {
        if (def->type != KB_BODY_STATIC && json_object_get(object, "type"))
            return kb_refuse(reader, "type", "a mesh is always static");
        def->type = KB_BODY_STATIC;
        if (!attach_mesh(reader, &entry, index))
            return false;
    }
    if (def->type == KB_BODY_STATIC &&
        !(check_at_rest(reader, "velocity", def->velocity) &&
          check_at_rest(reader, "angular_velocity", def->angular_velocity)))
        return false;
    ((kb_body_def *)reader->draft->bodies.items)[index] = *def;
    return kb_name_item(reader, KB_BODIES, index, entry.name);
}

static bool refuse_unknown(const kb_reader *reader, const char *name) {
    const kb_names *names = &reader->draft->scene->names[KB_BODIES];
    const char *rivals[2] = {NULL};
    for (uint32_t i = 0; i < names->starts.count && i < MAX_SUGGESTED; i++) {
        rivals[1] = kb_names_at(names, i);
        if (rivals[1])
            rivals[0] = rivals[0] ? kb_nearest_word(name, rivals, 2) : rivals[1];
    }
    if (!rivals[0])
        return kb_refuse(reader, NULL, "no body is named \"%.60s\"", name);
    return kb_refuse(reader, NULL, "no body is named \"%.60s\"; did you mean \"%.60s\"?", name,
                     rivals[0]);
}

bool kb_read_body_reference(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    uint32_t index = 0;
    if (json_is_string(value)) {
        index = kb_names_find(&reader->draft->scene->names[KB_BODIES], json_string_value(value));
        if (index == KB_NO_NAME)
            return refuse_unknown(reader, json_string_value(value));
    } else if (!json_is_number(value)) {
        return kb_refuse_type(reader, value, "a body's name or index");
    } else if (!kb_read_count(reader, key, value, &index)) {
        return false;
    } else if (index >= reader->draft->bodies.count) {
        return kb_refuse(reader, NULL,
                         "no body has the index %u: the scene has %zu, counted from 0", index,
                         reader->draft->bodies.count);
    }
    *(kb_body_id *)field = kb_draft_body(index);
    return true;
}
