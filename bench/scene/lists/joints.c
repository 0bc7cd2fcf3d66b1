#include "scene/shapes.h"

typedef struct joint_entry {
    kb_joint_def def;
    float limits[2];
    kb_vec3 body_anchor;
    const char *name;
} joint_entry;

#define FIELD(member) .offset = offsetof(joint_entry, member)
#define FOR(...) .only = {"kind", {__VA_ARGS__}}
#define MOVING FOR("ball", "hinge", "slider", "distance")

const char *const kb_joint_kind_words[] = {"ball", "hinge", "slider", "fixed", "distance", NULL};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"kind", kb_read_word, FIELD(def.kind), .required = true, .words = kb_joint_kind_words},
    {"body", kb_read_body_reference, FIELD(def.body), .required = true},
    {"other", kb_read_body_reference, FIELD(def.other)},
    {"anchor", kb_read_vector, FIELD(def.anchor), .limit = KB_MAX_COORDINATE},
    {"body_anchor", kb_read_vector, FIELD(body_anchor), .limit = KB_MAX_COORDINATE,
     FOR("distance")},
    {"axis", kb_read_direction, FIELD(def.axis), FOR("ball", "hinge", "slider")},
    {"limits", kb_read_floats, FIELD(limits), .count = 2, .limit = KB_MAX_COORDINATE, MOVING},
    {"cone", kb_read_float, FIELD(def.cone), .sign = KB_NOT_NEGATIVE, .limit = 180, FOR("ball")},
    {"motor_speed", kb_read_float, FIELD(def.motor_speed), MOVING},
    {"motor_torque", kb_read_float, FIELD(def.motor_force), .sign = KB_NOT_NEGATIVE,
     FOR("ball", "hinge")},
    {"motor_force", kb_read_float, FIELD(def.motor_force), .sign = KB_NOT_NEGATIVE,
     FOR("slider", "distance")},
    {"collide", kb_read_flag, FIELD(def.collide)},
    {0},
};

static bool has(const json_t *object, const char *key) {
    return json_object_get(object, key) != NULL;
}

static bool turns(const kb_joint_def *def) {
    return def->kind == KB_JOINT_BALL || def->kind == KB_JOINT_HINGE;
}

static bool check_bodies(const kb_reader *reader, const kb_joint_def *def) {
    const kb_draft *draft = reader->draft;
    bool has_other = def->other.generation > 0;
    if (has_other && def->other.index == def->body.index)
        return kb_refuse(reader, "other", "a joint cannot join a body to itself");
    if (kb_can_be_dynamic(draft, def->body.index) ||
        (has_other && kb_can_be_dynamic(draft, def->other.index)))
        return true;
    const char *type = kb_body_type_words[draft->bodies.at[def->body.index].type];
    if (!has_other)
        return kb_refuse(reader, "body",
                         "a joint needs a dynamic body, but this one is %s and there is no "
                         "\"other\"",
                         type);
    return kb_refuse(reader, "other",
                     "a joint needs a dynamic body, but this one is %s and \"body\" is %s",
                     kb_body_type_words[draft->bodies.at[def->other.index].type], type);
}

static bool check_required(const kb_reader *reader, const json_t *object, const kb_joint_def *def) {
    if (!has(object, "anchor") && turns(def))
        return kb_refuse(reader, "anchor", "this key is required");
    if (!has(object, "anchor") && !has(object, "other") && def->kind == KB_JOINT_DISTANCE)
        return kb_refuse(reader, "anchor", "this key is required without \"other\"");
    if (!has(object, "axis") && (def->kind == KB_JOINT_HINGE || def->kind == KB_JOINT_SLIDER))
        return kb_refuse(reader, "axis", "this key is required");
    const char *strength = turns(def) ? "motor_torque" : "motor_force";
    return !has(object, "motor_speed") || has(object, strength) ||
           kb_refuse(reader, strength, "this key is required with \"motor_speed\"");
}

static kb_vec3 in_world(const kb_body_def *body, kb_vec3 local) {
    return kb_add(body->position, kb_rotate(kb_quat_normalize(body->rotation), local));
}

static kb_vec3 centre_of(const kb_body_def *body) {
    return in_world(body, kb_local_centre(body->geometry));
}

// In a file, as for a rope, `anchor` is the far end, and `body_anchor` is local to the body.
static bool place_rod(const kb_reader *reader, const json_t *object, joint_entry *entry) {
    const kb_body_def *bodies = reader->draft->bodies.at;
    kb_joint_def *def = &entry->def;
    const kb_body_def *body = &bodies[def->body.index];
    def->other_anchor = has(object, "anchor") ? def->anchor : centre_of(&bodies[def->other.index]);
    def->anchor = has(object, "body_anchor") ? in_world(body, entry->body_anchor) : centre_of(body);
    return kb_magnitude(def->anchor) <= KB_MAX_COORDINATE ||
           kb_refuse(reader, "body_anchor", "is past the coordinate limit of 1,000,000");
}

static bool place_joint(const kb_reader *reader, const json_t *object, joint_entry *entry) {
    kb_joint_def *def = &entry->def;
    if (def->kind == KB_JOINT_DISTANCE)
        return place_rod(reader, object, entry);
    kb_vec3 centre = centre_of(&reader->draft->bodies.at[def->body.index]);
    if (!has(object, "anchor"))
        def->anchor = centre;
    kb_vec3 limb = kb_sub(centre, def->anchor);
    if (!has(object, "axis") && kb_magnitude(limb) > 0)
        def->axis = limb;
    return true;
}

static bool take_limits(const kb_reader *reader, joint_entry *entry) {
    kb_joint_def *def = &entry->def;
    def->low = entry->limits[0];
    def->high = entry->limits[1];
    if (def->low > def->high)
        return kb_refuse(reader, "limits", "must be [low, high], but %g is above %g",
                         (double)def->low, (double)def->high);
    if (def->kind == KB_JOINT_BALL && (def->low >= 180 || def->high <= -180))
        return kb_refuse(reader, "limits", "must allow a twist between -180 and 180 degrees");
    float length = kb_length(kb_sub(def->anchor, def->other_anchor));
    return def->kind != KB_JOINT_DISTANCE || length + def->high >= 0 ||
           kb_refuse(reader, "limits", "%g m from the starting %g m is a negative length",
                     (double)def->high, (double)length);
}

bool kb_read_joint(kb_reader *reader, json_t *object, uint32_t index) {
    joint_entry entry = {.def = kb_default_joint_def()};
    return kb_read_object(reader, object, keys, &entry) && check_bodies(reader, &entry.def) &&
           check_required(reader, object, &entry.def) && place_joint(reader, object, &entry) &&
           (!has(object, "limits") || take_limits(reader, &entry)) &&
           KB_ADD_ITEM(reader, reader->draft->scene->joints, &entry.def) &&
           kb_name_item(reader, KB_JOINTS, index, entry.name);
}
