#include "scene/obj.h"
#include "scene/shapes.h"

typedef struct body_entry {
    kb_body_plan plan;
    kb_shape_entry shape;
    const char *name;
} body_entry;

#define FIELD(member) .offset = offsetof(body_entry, member)
#define AMOUNT(member) kb_read_float, FIELD(plan.def.member), .sign = KB_NOT_NEGATIVE
#define SHAPE offsetof(body_entry, shape)

// By kb_shape.
static const char *const shapes[] = {"",        "sphere", "box",      "mesh",
                                     "capsule", "hull",   "compound", NULL};
static const char *const generated_shapes[] = {"",        "sphere", "box",      "",
                                               "capsule", "hull",   "compound", NULL};
const char *const kb_body_type_words[] = {"dynamic", "kinematic", "static", NULL};

static bool read_other_layers(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    uint32_t listed = 0;
    bool read = kb_read_layers(reader, key, value, &listed);
    *(uint32_t *)field = ~listed;
    return read;
}

static const kb_key traits[] = {
    {"type", kb_read_word, FIELD(plan.def.type), .words = kb_body_type_words},
    {"mass", kb_read_float, FIELD(plan.def.mass), .sign = KB_POSITIVE},
    {"gravity_scale", kb_read_float, FIELD(plan.def.gravity_scale)},
    {"layer", kb_read_count, FIELD(plan.def.layer), .limit = 31},
    {"collides_with", read_other_layers, FIELD(plan.def.ignored_layers)},
    {"sensor", kb_read_flag, FIELD(plan.def.sensor)},
    {"friction", AMOUNT(friction)},
    {"restitution", AMOUNT(restitution), .limit = 1},
    {"rolling_resistance", AMOUNT(rolling_resistance)},
    {"linear_damping", AMOUNT(linear_damping)},
    {"angular_damping", AMOUNT(angular_damping)},
    {"lock_rotation", kb_read_flags, FIELD(plan.def.lock_rotation), .count = 3},
    {"planar", kb_read_flag, FIELD(plan.def.planar)},
    {"hp", kb_read_float, FIELD(plan.block.hp), .sign = KB_POSITIVE},
    {"core", kb_read_flag, FIELD(plan.block.core)},
    {"shield", kb_read_count, FIELD(plan.block.shield), .limit = KB_MAX_HYPE},
    {0},
};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"shape", kb_read_word, FIELD(shape.convex.shape), .required = true, .words = shapes},
    KB_SIZE_KEYS("shape", SHAPE, kb_first_shape_words),
    {"file", kb_read_text, FIELD(shape.file), .only = {"shape", {"mesh", "hull"}},
     .ignored_with = kb_first_shape_words},
    KB_PARTS_KEY(SHAPE),
    {"position", kb_read_vector, FIELD(shape.convex.position), .limit = KB_MAX_COORDINATE},
    {"rotation", kb_read_rotation, FIELD(shape.convex.rotation)},
    {"velocity", kb_read_vector, FIELD(plan.def.velocity)},
    {"angular_velocity", kb_read_vector, FIELD(plan.def.angular_velocity)},
    {.keys = traits},
};

static const kb_key generated_keys[] = {
    {"shape", kb_read_word, FIELD(shape.convex.shape), .words = generated_shapes},
    KB_SIZE_KEYS("shape", SHAPE, NULL),
    KB_HULL_FILE_KEY("shape", SHAPE),
    KB_PARTS_KEY(SHAPE),
    {.keys = traits},
};

static bool load_mesh(kb_reader *reader, const char *file, uint32_t *index) {
    kb_draft *draft = reader->draft;
    char path[PATH_MAX];
    if (!kb_resolve_file(reader, file, path))
        return false;
    kb_scene *scene = draft->scene;
    *index = (uint32_t)scene->meshes.count;
    if (!KB_ADD_ITEM(reader, scene->meshes, &(kb_triangles){0}) ||
        !kb_check_memory(reader, kb_names_add(&scene->memory, &draft->mesh_files, *index, file)))
        return false;
    return kb_load_triangles(path, &scene->memory, &scene->meshes.at[*index], reader->error) ||
           kb_refuse(reader, "file", "%s", reader->error->text);
}

static bool attach_mesh(kb_reader *reader, body_entry *entry, uint32_t body) {
    kb_draft *draft = reader->draft;
    uint32_t index = kb_names_find(&draft->mesh_files, entry->shape.file);
    if (index == KB_NO_NAME && !load_mesh(reader, entry->shape.file, &index))
        return false;
    kb_mesh mesh = kb_mesh_of(draft->scene->meshes.at + index);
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

static bool read_entry(kb_reader *reader, json_t *object, const kb_key *table, body_entry *entry) {
    entry->shape.convex = kb_default_convex();
    if (!kb_read_object(reader, object, table, entry) ||
        !complete_block(reader, object, &entry->plan) || !kb_complete_shape(reader, &entry->shape))
        return false;
    kb_set_body_shape(&entry->plan.def, &entry->shape.convex);
    return true;
}

bool kb_read_body_plan(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)key;
    kb_body_plan *plan = field;
    body_entry entry = {.plan = *plan};
    if (!read_entry(reader, value, generated_keys, &entry))
        return false;
    *plan = entry.plan;
    plan->has_shape = json_object_get(value, "shape") != NULL;
    return true;
}

bool kb_draft_block(kb_reader *reader, const kb_body_plan *plan, uint32_t index) {
    if (plan->block.hp == 0)
        return true;
    kb_block_def block = plan->block;
    block.body = kb_draft_body(index);
    *kb_roles_of(reader, block.body) |= KB_ROLE_BLOCK;
    return KB_ADD_ITEM(reader, reader->draft->blocks, &block);
}

// A mesh is static unless it says otherwise, so a velocity there has probably lost its type.
static void warn_of_motion(const kb_reader *reader, const kb_body_def *def) {
    static const kb_key velocity = {"velocity", .only = {"type", {"kinematic"}}};
    static const kb_key angular_velocity = {"angular_velocity", .only = {"type", {"kinematic"}}};
    if (kb_magnitude(def->velocity) > 0)
        kb_ignore_key(reader, &velocity);
    if (kb_magnitude(def->angular_velocity) > 0)
        kb_ignore_key(reader, &angular_velocity);
}

static bool complete_mesh(kb_reader *reader, const json_t *object, body_entry *entry,
                          uint32_t index) {
    static const char *const of_dynamic_bodies[] = {"linear_damping", "angular_damping",
                                                    "lock_rotation"};
    kb_body_def *def = &entry->plan.def;
    if (!json_object_get(object, "type"))
        def->type = KB_BODY_STATIC;
    if (def->type == KB_BODY_DYNAMIC)
        return kb_refuse(reader, "type", "a mesh is always static or kinematic");
    if (def->type == KB_BODY_KINEMATIC && entry->plan.block.hp > 0)
        return kb_refuse(reader, "hp", "a kinematic block becomes dynamic, and a mesh cannot");
    for (size_t i = 0; i < sizeof of_dynamic_bodies / sizeof *of_dynamic_bodies; i++)
        if (json_object_get(object, of_dynamic_bodies[i]))
            return kb_refuse(reader, of_dynamic_bodies[i],
                             "does not apply to a mesh, which is never dynamic");
    if (!entry->shape.file)
        return kb_refuse(reader, "file", "this key is required");
    if (def->type == KB_BODY_STATIC)
        warn_of_motion(reader, def);
    return attach_mesh(reader, entry, index);
}

bool kb_read_body(kb_reader *reader, json_t *object, uint32_t index) {
    body_entry entry = {.plan.def = kb_default_body_def()};
    kb_body_def *def = &entry.plan.def;
    if (!read_entry(reader, object, keys, &entry) || !kb_check_centre(reader, &entry.shape.convex))
        return false;
    def->position = entry.shape.convex.position;
    def->rotation = entry.shape.convex.rotation;
    if (def->shape == KB_SHAPE_MESH && !complete_mesh(reader, object, &entry, index))
        return false;
    if (def->type == KB_BODY_STATIC)
        def->velocity = def->angular_velocity = (kb_vec3){0, 0, 0};
    reader->draft->bodies.at[index] = *def;
    reader->draft->scene->listed_bodies = index + 1;
    return kb_draft_block(reader, &entry.plan, index) &&
           kb_name_item(reader, KB_BODIES, index, entry.name);
}
