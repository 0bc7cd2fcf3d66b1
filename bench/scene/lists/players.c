#include "scene/draft.h"

typedef struct player_entry {
    kb_player_def def;
    const char *name;
} player_entry;

#define FIELD(member) .offset = offsetof(player_entry, member)

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"body", kb_read_body_reference, FIELD(def.body), .required = true},
    {"health", kb_read_float, FIELD(def.health), .sign = KB_POSITIVE},
    {"team", kb_read_count, FIELD(def.team)},
    {0},
};

bool kb_read_player(kb_reader *reader, json_t *object, uint32_t index) {
    player_entry entry = {.def = kb_default_player_def()};
    if (!kb_read_object(reader, object, keys, &entry))
        return false;
    uint8_t *roles = kb_roles_of(reader, entry.def.body);
    if (*roles & KB_ROLE_BLOCK)
        return kb_refuse(reader, "body", "that body has \"hp\", and a block cannot be a player");
    if (*roles & KB_ROLE_PLAYER)
        return kb_refuse(reader, "body", "that body is a player already");
    *roles |= KB_ROLE_PLAYER;
    return KB_ADD_ITEM(reader, reader->draft->players, &entry.def) &&
           kb_name_item(reader, KB_PLAYERS, index, entry.name);
}
