#include "scene/names.h"

#include <kinebench/math.h>
#include <string.h>

kb_names kb_make_names(kb_allocator allocator) {
    return (kb_names){.text = kb_make_array(allocator, 1),
                      .starts = kb_make_array(allocator, sizeof(size_t)),
                      .slots = kb_make_array(allocator, sizeof(uint32_t))};
}

void kb_names_free(kb_names *names) {
    kb_array_free(&names->text);
    kb_array_free(&names->starts);
    kb_array_free(&names->slots);
    names->count = 0;
}

const char *kb_names_at(const kb_names *names, uint32_t index) {
    const size_t *starts = names->starts.items;
    if (index >= names->starts.count || starts[index] == 0)
        return NULL;
    return (const char *)names->text.items + starts[index] - 1;
}

// The slot that holds `name`, or the empty one where it belongs.
static uint32_t *slot_of(const kb_names *names, const char *name) {
    uint32_t *slots = names->slots.items;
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

static bool grow_slots(kb_names *names) {
    kb_array old = names->slots;
    kb_array slots = kb_make_array(old.allocator, old.item_size);
    if (!kb_array_extend(&slots, old.count > 0 ? 4 * old.count : 16))
        return false;
    names->slots = slots;
    const uint32_t *old_slots = old.items;
    for (size_t i = 0; i < old.count; i++)
        if (old_slots[i] != 0)
            *slot_of(names, kb_names_at(names, old_slots[i] - 1)) = old_slots[i];
    kb_array_free(&old);
    return true;
}

bool kb_names_add(kb_names *names, uint32_t index, const char *name) {
    if (names->count >= names->slots.count / 2 && !grow_slots(names))
        return false;
    if (index >= names->starts.count &&
        !kb_array_extend(&names->starts, index + 1 - names->starts.count))
        return false;
    size_t start = names->text.count;
    if (!kb_array_append(&names->text, name, strlen(name) + 1))
        return false;
    ((size_t *)names->starts.items)[index] = start + 1;
    *slot_of(names, name) = index + 1;
    names->count++;
    return true;
}
