#include "stores/joint_store.h"

static const kb_column joint_layout[] = {
    KB_COLUMN(kb_joint_store, record, kb_joint_record),
    KB_COLUMNS(kb_joint_store, frame, kb_joint_frame, 2),
    KB_COLUMN(kb_joint_store, settings, kb_joint_settings),
    KB_COLUMN(kb_joint_store, impulses, kb_joint_impulses),
    KB_COLUMN(kb_joint_store, outcome, kb_joint_outcome),
    {0},
};

kb_status kb_joints_reserve(const kb_runtime *runtime, kb_joint_store *joints, uint32_t more,
                            uint32_t body_limit) {
    KB_TRY(kb_slots_reserve(runtime, &joints->slots, more));
    KB_TRY(kb_table_reserve(runtime, &joints->table, joint_layout, joints->slots.used + more));
    KB_TRY(KB_RESERVE(runtime, joints->first_end, body_limit));
    while (joints->first_end.count < body_limit)
        KB_PUSH(joints->first_end) = KB_NO_INDEX;
    return KB_OK;
}

kb_status kb_joints_copy(const kb_runtime *runtime, kb_joint_store *to,
                         const kb_joint_store *from) {
    if (to->slots.count == 0 && from->slots.count == 0)
        return KB_OK;
    KB_TRY(kb_slots_copy(runtime, &to->slots, &from->slots));
    KB_TRY(kb_table_copy(runtime, &to->table, &from->table, joint_layout, from->slots.count));
    return KB_COPY_ARRAY(runtime, to->first_end, from->first_end);
}

void kb_joints_free(const kb_runtime *runtime, kb_joint_store *joints) {
    kb_table_free(runtime, &joints->table);
    kb_table_free(runtime, &joints->slots.table);
    KB_FREE_ARRAY(runtime, joints->first_end);
    *joints = (kb_joint_store){0};
}

uint64_t kb_joints_checksum(const kb_joint_store *joints, uint64_t checksum) {
    for (uint32_t i = 0; i < joints->slots.count; i++) {
        if (!(joints->slots.generation[i] & 1))
            continue;
        const struct {
            uint32_t body[2];
            kb_joint_settings settings;
            kb_joint_impulses impulses;
            kb_joint_outcome outcome;
        } state = {{joints->record[i].body[0], joints->record[i].body[1]},
                   joints->settings[i],
                   joints->impulses[i],
                   joints->outcome[i]};
        checksum = kb_checksum(checksum, &state, sizeof state);
    }
    return checksum;
}

void kb_link_joint(kb_joint_store *joints, uint32_t joint) {
    kb_joint_record *record = &joints->record[joint];
    for (uint32_t side = 0; side < 2; side++) {
        if (record->body[side] == KB_NO_INDEX)
            continue;
        uint32_t *first = &joints->first_end.at[record->body[side]];
        record->next_end[side] = *first;
        record->previous_end[side] = KB_NO_INDEX;
        if (*first != KB_NO_INDEX)
            joints->record[*first / 2].previous_end[*first % 2] = 2 * joint + side;
        *first = 2 * joint + side;
    }
}

void kb_unlink_joint(kb_joint_store *joints, uint32_t joint) {
    kb_joint_record *record = &joints->record[joint];
    for (uint32_t side = 0; side < 2; side++) {
        if (record->body[side] == KB_NO_INDEX)
            continue;
        uint32_t next = record->next_end[side], previous = record->previous_end[side];
        if (next != KB_NO_INDEX)
            joints->record[next / 2].previous_end[next % 2] = previous;
        if (previous != KB_NO_INDEX)
            joints->record[previous / 2].next_end[previous % 2] = next;
        else
            joints->first_end.at[record->body[side]] = next;
        record->body[side] = KB_NO_INDEX;
    }
}
