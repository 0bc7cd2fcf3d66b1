// The kernels of tubes.h, one body or two entries at a time.
#include "broadphase/tubes.h"

static void measure(const kb_aabb_columns *items, uint32_t count, kb_spans *spans,
                    kb_census *census) {
    kb_census sum = *census;
    for (uint32_t i = 0; i < count; i++) {
        bool present = !isnan(items->column[KB_LOW][i]);
        for (int axis = 0; axis < 3; axis++) {
            float low = spans[i].axis[axis][0] = items->column[KB_LOW + axis][i];
            float high = spans[i].axis[axis][1] = items->column[KB_HIGH + axis][i];
            if (!present)
                continue;
            sum.low[axis] = kb_min(sum.low[axis], low + high);
            sum.high[axis] = kb_max(sum.high[axis], low + high);
            sum.size[axis] += high - low;
        }
        sum.count += present;
    }
    *census = sum;
}

typedef struct steps {
    uint32_t low, high;
} steps;

static steps steps_of(const kb_spans *spans, kb_ruler ruler) {
    const float *span = spans->axis[ruler.axis];
    return (steps){(uint32_t)kb_clamp((span[0] - ruler.origin) * ruler.scale, 0, ruler.last),
                   (uint32_t)kb_clamp((span[1] - ruler.origin) * ruler.scale, 0, ruler.last)};
}

// What of a body lies in the tube that starts at step `start`.
static uint32_t part_across(uint32_t side, steps body, uint32_t start) {
    uint32_t low = kb_max_u32(body.low, start) - start;
    uint32_t high = kb_min_u32(body.high - start, KB_LAST_STEP_ACROSS);
    return KB_ACROSS_PART(side, low, high, (uint32_t)(body.low < start));
}

static uint32_t enter(const kb_tube_grid *grid, const kb_spans *spans, uint32_t count,
                      kb_entry_list list) {
    const uint32_t bits = KB_TUBE_STEP_BITS;
    uint32_t listed = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (isnan(spans[i].axis[0][0]))
            continue;
        steps along = steps_of(&spans[i], grid->along);
        steps u = steps_of(&spans[i], grid->across[0]), v = steps_of(&spans[i], grid->across[1]);
        for (uint32_t row = v.low >> bits; row <= v.high >> bits; row++) {
            for (uint32_t file = u.low >> bits; file <= u.high >> bits; file++, listed++) {
                if (listed == list.room)
                    return listed + 1;
                list.along[listed] = along.low << 16 | along.high;
                list.across[listed] =
                    part_across(0, u, file << bits) | part_across(1, v, row << bits);
                list.tag[listed] = (row * grid->tubes[0] + file) << KB_TAG_SHIFT | i;
            }
        }
    }
    return listed;
}

// By a whole step on every axis, which rounding cannot have made up.
static bool surely_touch(const kb_entry *a, const kb_entry *b) {
    return (((KB_EXCHANGED(a->across) + b->across + KB_ACROSS_ONES) & KB_ACROSS_CARRIES) == 0) &
           (a->along >> 16 < (b->along & 0xFFFF)) & (b->along >> 16 < (a->along & 0xFFFF));
}

static bool spans_touch(const kb_spans *a, const kb_spans *b) {
    bool touch = true;
    for (int axis = 0; axis < 3; axis++)
        touch &= (a->axis[axis][0] <= b->axis[axis][1]) & (b->axis[axis][0] <= a->axis[axis][1]);
    return touch;
}

static bool sweep(const kb_tube *tube, kb_sweep_scratch *scratch, kb_account *account,
                  kb_pair_batch *found) {
    (void)scratch;
    long long balance = 0;
    for (const kb_entry *a = tube->entries; a < tube->entries + tube->count; a++) {
        uint32_t end = a->along << 16 | 0xFFFF, last = end | ((1U << tube->unsorted) - 1);
        uint32_t exchanged = KB_EXCHANGED(a->across);
        const kb_entry *b = a + 1;
        for (; b->along < last; b++) {
            if ((exchanged + b->across) & KB_ACROSS_CARRIES || b->along > end)
                continue;
            if (!surely_touch(a, b)) {
                balance -= KB_COST_OF_DOUBT;
                if (!spans_touch(&tube->spans[a->body], &tube->spans[b->body]))
                    continue;
            }
            balance += KB_CREDIT_FOR_PAIR;
            found->a[found->count] = kb_min_u32(a->body, b->body);
            found->b[found->count++] = kb_max_u32(a->body, b->body);
            if (!kb_flush_many_pairs(found))
                return false;
        }
        balance += KB_CREDIT_FOR_ENTRY - (b - a);
        if (!kb_settle(account, &balance))
            return false;
    }
    return true;
}

const kb_tube_kernels KB_KERNELS(kb_tube_kernels) = {measure, enter, sweep};
