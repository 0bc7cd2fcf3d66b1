#include "scene/draft.h"
#include "scene/obj.h"

typedef struct body_entry {
    kb_body_plan plan; // first, for kb_body_traits
    const char *name, *file;
} body_entry;

#define FIELD(member) .offset = offsetof(body_entry, member)

static const char *const shapes[] = {"", "sphere", "box", "mesh", NULL};
const char *const kb_body_type_words[] = {"dynamic", "kinematic", "static", NULL};

const kb_key kb_body_traits[] = {
    {"type", kb_read_word, FIELD(plan.def.type), .words = kb_body_type_words},
    {"mass", kb_read_float, FIELD(plan.def.mass), .sign = KB_POSITIVE},
    {"gravity_scale", kb_read_float, FIELD(plan.def.gravity_scale)},
    {"layer", kb_read_count, FIELD(plan.def.layer), .limit = 31},
    {"friction", kb_read_float, FIELD(plan.def.friction), .sign = KB_NOT_NEGATIVE},
    {"restitution", kb_read_float, FIELD(plan.def.restitution), .sign = KB_NOT_NEGATIVE,
     .limit = 1},
    {"planar", kb_read_flag, FIELD(plan.def.planar)},
    {"hp", kb_read_float, FIELD(plan.block.hp), .sign = KB_POSITIVE},
    {"core", kb_read_flag, FIELD(plan.block.core)},
    {"shield", kb_read_count, FIELD(plan.block.shield), .limit = KB_MAX_HYPE},
    {0},
};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"shape", kb_read_word, FIELD(plan.def.shape), .required = true, .words = shapes},
    {"radius", kb_read_float, FIELD(plan.def.radius), .required = true, .sign = KB_POSITIVE,
     .limit = KB_MAX_COORDINATE, KB_USED_WITH("shape", "sphere")},
    {"half_extents", kb_read_vector, FIELD(plan.def.half_extents), .required = true,
     .sign = KB_POSITIVE, .limit = KB_MAX_COORDINATE, KB_USED_WITH("shape", "box")},
    {"file", kb_read_text, FIELD(file), .required = true, KB_USED_WITH("shape", "mesh")},
    {"position", kb_read_vector, FIELD(plan.def.position), .limit = KB_MAX_COORDINATE},
    {"rotation", kb_read_rotation, FIELD(plan.def.rotation)},
    {"velocity", kb_read_vector, FIELD(plan.def.velocity)},
    {"angular_velocity", kb_read_vector, FIELD(plan.def.angular_velocity)},
    {.keys = kb_body_traits},
};

static bool load_mesh(kb_reader *reader, const char *file, uint32_t *index) {
    kb_draft *draft = reader->draft;
    char path[PATH_MAX];
    if (!kb_resolve_file(reader, file, path))
        return false;
    kb_scene *scene = draft->scene;
    *index = (uint32_t)scene->meshes.count;
    if (!KB_ADD_ITEM(reader, scene->meshes, &(kb_obj){0}) ||
        !kb_check_memory(reader, kb_names_add(&scene->memory, &draft->mesh_files, *index, file)))
        return false;
    return kb_obj_load(path, &scene->memory, &scene->meshes.at[*index], reader->error) ||
           kb_refuse(reader, "file", "%s", reader->error->text);
}

static bool attach_mesh(kb_reader *reader, body_entry *entry, uint32_t body) {
    kb_draft *draft = reader->draft;
    uint32_t index = kb_names_find(&draft->mesh_files, entry->file);
    if (index == KB_NO_NAME && !load_mesh(reader, entry->file, &index))
        return false;
    kb_mesh mesh = kb_obj_mesh(draft->scene->meshes.at + index);
    entry->plan.def.mesh = mesh;
    draft->scene->triangle_count += mesh.triangle_count;
    if (!kb_check_total(reader, "file", draft->scene->triangle_count, "triangles"))
        return false;
    kb_body_mesh placed = {body, mesh};
    if (!KB_ADD_ITEM(reader, draft->scene->body_meshes, &placed))
        return false;
    kb_axes axes = kb_quat_axes(kb_quat_normalize(entry->plan.def.rotation));
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        if (kb_magnitude(kb_add(entry->plan.def.position, kb_to_world(axes, mesh.vertices[i]))) >
            KB_MAX_COORDINATE)
            return kb_refuse(reader, NULL, "puts vertex %u past the coordinate limit of 1,000,000",
                             i + 1);
    return true;
}

static bool complete_block(const kb_reader *reader, const json_t *object, kb_body_plan *plan) {
    if (plan->block.core && plan->block.hp == 0)
        return kb_refuse(reader, "core", "a core is a block, so it needs \"hp\"");
    if (!plan->block.core && json_object_get(object, "shield"))
        return kb_refuse(reader, "shield", "applies only where \"core\" is true");
    if (plan->block.hp > 0 && plan->def.type == KB_BODY_DYNAMIC && !json_object_get(object, "type"))
        plan->def.type = KB_BODY_KINEMATIC;
    return true;
}

bool kb_read_body_plan(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)key;
    return kb_read_object(reader, value, kb_body_traits, field) &&
           complete_block(reader, value, field);
}

bool kb_draft_block(kb_reader *reader, const kb_body_plan *plan, uint32_t index) {
    if (plan->block.hp == 0)
        return true;
    kb_block_def block = plan->block;
    block.body = kb_draft_body(index);
    *kb_roles_of(reader, block.body) |= KB_ROLE_BLOCK;
    return KB_ADD_ITEM(reader, reader->draft->blocks, &block);
}

bool kb_read_body(kb_reader *reader, json_t *object, uint32_t index) {
    body_entry entry = {.plan.def = kb_default_body_def()};
    kb_body_def *def = &entry.plan.def;
    if (!kb_read_object(reader, object, keys, &entry) ||
        !complete_block(reader, object, &entry.plan))
        return false;
    if (def->shape == KB_SHAPE_MESH) {
        if (def->type != KB_BODY_STATIC && json_object_get(object, "type"))
            return kb_refuse(reader, "type", "a mesh is always static");
        def->type = KB_BODY_STATIC;
        if (!attach_mesh(reader, &entry, index))
            return false;
    }
    if (def->type == KB_BODY_STATIC)
        def->velocity = def->angular_velocity = (kb_vec3){0, 0, 0};
    reader->draft->bodies.at[index] = *def;
    return kb_draft_block(reader, &entry.plan, index) &&
           kb_name_item(reader, KB_BODIES, index, entry.name);
}
