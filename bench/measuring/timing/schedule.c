#include "measuring/timing/schedule.h"

#include <stdbool.h>
#include <stddef.h>

static double total_with_one_more(const kb_share *share) {
    return share->cost * (share->planned + 1);
}

static bool comes_before(const kb_share *a, const kb_share *b) {
    bool a_lacks = a->planned < a->needed, b_lacks = b->planned < b->needed;
    return a_lacks != b_lacks ? a_lacks : total_with_one_more(a) < total_with_one_more(b);
}

void kb_share_time(kb_share *shares, uint32_t count, double seconds) {
    for (uint32_t i = 0; i < count; i++)
        shares[i].planned = shares[i].done;
    for (;;) {
        kb_share *next = NULL;
        for (kb_share *share = shares; share < shares + count; share++)
            if (share->planned < share->wanted && share->cost <= seconds &&
                (!next || comes_before(share, next)))
                next = share;
        if (!next)
            return;
        next->planned++;
        seconds -= next->cost;
    }
}
