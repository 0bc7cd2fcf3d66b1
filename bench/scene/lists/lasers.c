#include "scene/shapes.h"

typedef struct laser_entry {
    kb_beam_plan plan; // first, for kb_beam_traits
    kb_laser_def def;
    const char *name;
} laser_entry;

#define FIELD(member) .offset = offsetof(laser_entry, member)

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"body", kb_read_body_reference, FIELD(def.body), .required = true},
    {"origin", kb_read_vector, FIELD(plan.beam.origin), .limit = KB_MAX_COORDINATE},
    {"direction", kb_read_direction, FIELD(plan.beam.direction)},
    {"fire_rate", kb_read_float, FIELD(def.fire_rate), .sign = KB_POSITIVE},
    {"ammunition", kb_read_count, FIELD(def.ammunition)},
    {"muzzle", kb_read_vector, FIELD(def.muzzle), .limit = KB_MAX_COORDINATE},
    {"draw_offset", kb_read_float, FIELD(def.draw_offset), .sign = KB_NOT_NEGATIVE},
    {"reflects_off_players", kb_read_flag, FIELD(def.reflects_off_players)},
    {"friendly_fire", kb_read_flag, FIELD(def.friendly_fire)},
    {"damage_tag", kb_read_count, FIELD(def.damage_tag)},
    {.keys = kb_beam_traits},
};

bool kb_read_laser(kb_reader *reader, json_t *object, uint32_t index) {
    kb_laser_def usual = kb_default_laser_def();
    laser_entry entry = {.plan = {usual.beam, usual.damage}, .def = usual};
    if (!kb_read_object(reader, object, keys, &entry))
        return false;
    entry.def.beam = entry.plan.beam;
    kb_vec3 centre = kb_centre_of_body(reader, entry.def.body);
    if (!json_object_get(object, "origin"))
        entry.def.beam.origin = centre;
    if (!json_object_get(object, "muzzle"))
        entry.def.muzzle = centre;
    entry.def.damage = entry.plan.damage;
    uint8_t *roles = kb_roles_of(reader, entry.def.body);
    if (!(*roles & KB_ROLE_PLAYER))
        return kb_refuse(reader, "body", "only a player carries a laser; list it in \"players\"");
    if (*roles & KB_ROLE_LASER)
        return kb_refuse(reader, "body", "that body has a laser already");
    *roles |= KB_ROLE_LASER;
    return KB_ADD_ITEM(reader, reader->draft->lasers, &entry.def) &&
           kb_name_item(reader, KB_LASERS, index, entry.name);
}
