#include "scene/draft.h"

typedef struct jumper_entry {
    const char *name;
    float ground;
} jumper_entry;

#define FIELD(member) .offset = offsetof(jumper_entry, member)

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"ground", kb_read_float, FIELD(ground), .limit = KB_MAX_COORDINATE},
    {0},
};

bool kb_read_jumper(kb_reader *reader, json_t *object, uint32_t index) {
    jumper_entry entry = {0};
    return kb_read_object(reader, object, keys, &entry) &&
           KB_ADD_ITEM(reader, reader->draft->grounds, &entry.ground) &&
           kb_name_item(reader, KB_JUMPERS, index, entry.name);
}
