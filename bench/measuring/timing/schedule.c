#include "measuring/timing/schedule.h"

#include <stddef.h>

#define FEWEST_REPETITIONS 3

static double total_with_one_more(const kb_allotment *allotment) {
    return allotment->cost * (allotment->planned + 1);
}

void kb_note_cost(kb_allotment *allotment, double seconds) {
    if (allotment->cost == 0 || seconds < allotment->cost)
        allotment->cost = seconds;
}

bool kb_is_owed(const kb_allotment *allotment, double quick_cost) {
    return allotment->cost <= quick_cost && allotment->done < FEWEST_REPETITIONS &&
           allotment->done < allotment->wanted;
}

void kb_allot_time(kb_allotment *allotments, uint32_t count, double seconds, double quick_cost) {
    for (kb_allotment *allotment = allotments; allotment < allotments + count; allotment++) {
        bool is_owed = kb_is_owed(allotment, quick_cost);
        allotment->planned = allotment->done + is_owed;
        seconds -= is_owed ? allotment->cost : 0;
    }
    for (;;) {
        kb_allotment *next = NULL;
        for (kb_allotment *allotment = allotments; allotment < allotments + count; allotment++)
            if (allotment->planned < allotment->wanted && allotment->cost <= seconds &&
                (!next || total_with_one_more(allotment) < total_with_one_more(next)))
                next = allotment;
        if (!next)
            return;
        next->planned++;
        seconds -= next->cost;
    }
}
