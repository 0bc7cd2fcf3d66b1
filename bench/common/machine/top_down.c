#include "common/machine/top_down.h"

#include <math.h>
#include <string.h>

typedef struct recipe {
    const char *events[KB_SLOT_USE_COUNT];
    bool speculation_includes_retiring;
    bool (*suits)(const kb_machine *machine); // NULL where the unit names the events itself
} recipe;

// Family 25 has Zen 3 too, which lacks the events.
static bool is_zen_4_or_5(const kb_machine *machine) {
    uint32_t model = machine->model_number;
    bool is_zen_4 = (model >= 0x10 && model <= 0x1f) || (model >= 0x60 && model <= 0xaf);
    return !strcmp(machine->vendor, "AuthenticAMD") &&
           (machine->family == 26 || (machine->family == 25 && is_zen_4));
}

static const recipe recipes[] = {
    // Intel, from Ice Lake and Tremont.
    {{"topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"}, false, NULL},
    // Armv8.4.
    {{"op_retired", "op_spec", "stall_slot_frontend", "stall_slot_backend"}, true, NULL},
    // AMD's ex_ret_ops, de_src_op_disp.all, and two causes of de_no_dispatch_per_slot.
    {{"event=0xc1", "event=0xaa,umask=0x7", "event=0x1a0,umask=0x1", "event=0x1a0,umask=0x1e"},
     true,
     is_zen_4_or_5},
};

static bool open_recipe(kb_counters *counters, const char *root, const char *unit,
                        const recipe *chosen) {
    kb_event_code codes[KB_SLOT_USE_COUNT];
    for (kb_slot_use use = 0; use < KB_SLOT_USE_COUNT; use++)
        if (!kb_encode_event(root, unit, chosen->events[use], &codes[use]))
            return false;
    // Intel's large cores give the four as parts of "slots", and only in a group that it leads.
    kb_event_code slots;
    int leader = kb_encode_event(root, unit, "slots", &slots)
                     ? kb_open_counter(counters, KB_SLOTS_LEADER, &slots, -1)
                     : -1;
    for (kb_slot_use use = 0; use < KB_SLOT_USE_COUNT; use++)
        kb_open_counter(counters, KB_FIRST_SLOT_USE + use, &codes[use], leader);
    counters->speculation_includes_retiring = chosen->speculation_includes_retiring;
    return true;
}

void kb_open_top_down(kb_counters *counters, const char *root, const kb_machine *machine) {
    kb_counting_unit units[KB_MAX_COUNTING_UNITS];
    uint32_t count = kb_find_counting_units(root, units);
    for (uint32_t i = 0; i < count; i++)
        for (const recipe *r = recipes; r < recipes + sizeof recipes / sizeof *recipes; r++)
            if ((!r->suits || r->suits(machine)) && open_recipe(counters, root, units[i].name, r))
                break;
}

// The shares are of the four counts' sum, which leaves out the slots that an SMT sibling took.
void kb_top_down_shares(const kb_counters *counters, const kb_counts *before,
                        const kb_counts *after, double shares[KB_SLOT_USE_COUNT]) {
    for (kb_slot_use use = 0; use < KB_SLOT_USE_COUNT; use++)
        shares[use] = kb_count_between(before, after, KB_FIRST_SLOT_USE + use);
    if (counters->speculation_includes_retiring)
        shares[KB_SLOTS_BAD_SPECULATION] =
            fdim(shares[KB_SLOTS_BAD_SPECULATION], shares[KB_SLOTS_RETIRING]);
    double slots = 0;
    for (kb_slot_use use = 0; use < KB_SLOT_USE_COUNT; use++)
        slots += shares[use];
    for (kb_slot_use use = 0; use < KB_SLOT_USE_COUNT; use++)
        shares[use] = slots > 0 ? shares[use] / slots : NAN;
}

const char *kb_slot_share_name(kb_slot_use use) {
    static const char *const names[KB_SLOT_USE_COUNT] = {"retiring_share", "bad_speculation_share",
                                                         "front_end_share", "back_end_share"};
    return names[use];
}
