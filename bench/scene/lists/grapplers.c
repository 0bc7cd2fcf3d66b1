#include "scene/draft.h"

#include <string.h>

typedef struct grappler_entry {
    kb_hook_def def;
    uint32_t style; // only checked: it has chosen the defaults by then
    const char *name;
} grappler_entry;

#define FIELD(member) .offset = offsetof(grappler_entry, member)
#define AMOUNT(member) kb_read_float, FIELD(def.member), .sign = KB_NOT_NEGATIVE
#define INSTANT .only = {"style", {"instant", "playable"}}
#define AIMED .only = {"style", {"aimed"}}

static const char *const styles[] = {"instant", "aimed", "playable", NULL};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"body", kb_read_body_reference, FIELD(def.body), .required = true},
    {"style", kb_read_word, FIELD(style), .required = true, .words = styles},
    {"reach", kb_read_float, FIELD(def.reach), .sign = KB_POSITIVE},
    {"layers", kb_read_layers, FIELD(def.layers)},
    {"prediction", AMOUNT(prediction)},
    {"length", AMOUNT(length)},
    {"length_from_hit", kb_read_flag, FIELD(def.length_from_hit)},
    {"stiffness", AMOUNT(stiffness)},
    {"damping", AMOUNT(damping)},
    {"tangential_damping", AMOUNT(tangential_damping)},
    {"max_force", AMOUNT(max_force)},
    {"break_length", AMOUNT(break_length)},
    {"clamps", kb_read_flag, FIELD(def.clamps)},
    {"pushes", kb_read_flag, FIELD(def.pushes)},
    {"centrifugal_gain", kb_read_float, FIELD(def.centrifugal_gain)},
    {"aim_timeout", AMOUNT(aim_timeout), INSTANT},
    {"retract_speed", AMOUNT(retract_speed), INSTANT},
    {"retract_length", AMOUNT(retract_length), INSTANT},
    {"rest_speed", AMOUNT(rest_speed), INSTANT},
    {"steering", AMOUNT(steering), AIMED},
    {"cooldown", AMOUNT(cooldown), AIMED},
    {"swing_speed", AMOUNT(swing_speed), AIMED},
    {"ground_slope", AMOUNT(ground_slope), .limit = 180, AIMED},
    {0},
};

static kb_hook_def default_hook(const char *style) {
    if (style && strcmp(style, "aimed") == 0)
        return kb_aimed_hook_def();
    if (style && strcmp(style, "playable") == 0)
        return kb_playable_hook_def();
    return kb_instant_hook_def();
}

bool kb_read_grappler(kb_reader *reader, json_t *object, uint32_t index) {
    grappler_entry entry = {.def =
                                default_hook(json_string_value(json_object_get(object, "style")))};
    if (!kb_read_object(reader, object, keys, &entry))
        return false;
    if (entry.def.length_from_hit && json_object_get(object, "length"))
        return kb_refuse(reader, "length", "applies only where \"length_from_hit\" is false");
    if (entry.def.clamps && isinf(entry.def.break_length))
        return kb_refuse(reader, "clamps", "needs a \"break_length\" to hold the rope at");
    uint8_t *roles = kb_roles_of(reader, entry.def.body);
    if (*roles & KB_ROLE_HOOK)
        return kb_refuse(reader, "body", "that body has a grappler already");
    *roles |= entry.def.style == KB_HOOK_AIMED ? KB_ROLE_AIMED_HOOK : KB_ROLE_INSTANT_HOOK;
    return KB_ADD_ITEM(reader, reader->draft->hooks, &entry.def) &&
           kb_name_item(reader, KB_GRAPPLERS, index, entry.name);
}
