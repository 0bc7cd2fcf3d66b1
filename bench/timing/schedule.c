#include "timing/schedule.h"

#include <stddef.h>

static double total_with_one_more(const kb_share *share) {
    return share->cost * (share->planned + 1);
}

void kb_share_time(kb_share *shares, uint32_t count, double seconds) {
    for (uint32_t i = 0; i < count; i++)
        shares[i].planned = shares[i].done;
    for (;;) {
        kb_share *next = NULL;
        for (kb_share *share = shares; share < shares + count; share++)
            if (share->planned < share->wanted && share->cost <= seconds &&
                (!next || total_with_one_more(share) < total_with_one_more(next)))
                next = share;
        if (!next)
            return;
        next->planned++;
        seconds -= next->cost;
    }
}
