#include "measuring/timing/schedule.h"

#include <stdbool.h>
#include <stddef.h>

static double total_with_one_more(const kb_allotment *allotment) {
    return allotment->cost * (allotment->planned + 1);
}

static bool comes_before(const kb_allotment *a, const kb_allotment *b) {
    bool a_lacks = a->planned < a->needed, b_lacks = b->planned < b->needed;
    return a_lacks != b_lacks ? a_lacks : total_with_one_more(a) < total_with_one_more(b);
}

void kb_allot_time(kb_allotment *allotments, uint32_t count, double seconds) {
    for (uint32_t i = 0; i < count; i++)
        allotments[i].planned = allotments[i].done;
    for (;;) {
        kb_allotment *next = NULL;
        for (kb_allotment *allotment = allotments; allotment < allotments + count; allotment++)
            if (allotment->planned < allotment->wanted && allotment->cost <= seconds &&
                (!next || comes_before(allotment, next)))
                next = allotment;
        if (!next)
            return;
        next->planned++;
        seconds -= next->cost;
    }
}
