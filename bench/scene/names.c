#include "scene/names.h"

#include <kinebench/math.h>
#include <string.h>

void kb_names_free(const kb_runtime *memory, kb_names *names) {
    KB_FREE_ARRAY(memory, names->text);
    KB_FREE_ARRAY(memory, names->starts);
    KB_FREE_ARRAY(memory, names->slots);
    names->count = 0;
}

const char *kb_names_at(const kb_names *names, uint32_t index) {
    const size_t *starts = names->starts.at;
    if (index >= names->starts.count || starts[index] == 0)
        return NULL;
    return names->text.at + starts[index] - 1;
}

// The slot that holds `name`, or the empty one where it belongs.
static uint32_t *slot_of(const kb_names *names, const char *name) {
    uint32_t *slots = names->slots.at;
    size_t mask = names->slots.count - 1;
    size_t at = kb_checksum(0, name, strlen(name)) & mask;
    while (slots[at] != 0 && strcmp(kb_names_at(names, slots[at] - 1), name) != 0)
        at = (at + 1) & mask;
    return &slots[at];
}

uint32_t kb_names_find(const kb_names *names, const char *name) {
    uint32_t slot = names->count > 0 ? *slot_of(names, name) : 0;
    return slot > 0 ? slot - 1 : KB_NO_NAME;
}

static bool grow_slots(const kb_runtime *memory, kb_names *names) {
    kb_u32_array old = names->slots, slots = {0};
    if (KB_RESIZE(memory, slots, old.count > 0 ? 4 * old.count : 16) != KB_OK)
        return false;
    names->slots = slots;
    for (size_t i = 0; i < old.count; i++)
        if (old.at[i] != 0)
            *slot_of(names, kb_names_at(names, old.at[i] - 1)) = old.at[i];
    KB_FREE_ARRAY(memory, old);
    return true;
}

bool kb_names_add(const kb_runtime *memory, kb_names *names, uint32_t index, const char *name) {
    if (names->count >= names->slots.count / 2 && !grow_slots(memory, names))
        return false;
    size_t start = names->text.count;
    if (KB_EXTEND_TO(memory, names->starts, (size_t)index + 1) != KB_OK ||
        KB_APPEND(memory, names->text, name, strlen(name) + 1) != KB_OK)
        return false;
    names->starts.at[index] = start + 1;
    *slot_of(names, name) = index + 1;
    names->count++;
    return true;
}
