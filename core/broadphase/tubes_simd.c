// Measures and enters a vector of bodies at a time.
#include "broadphase/span_lanes.h"

static const uint32_t spans_in_a_row[KB_MAX_LANES] = {0,  6,  12, 18, 24, 30, 36, 42,
                                                      48, 54, 60, 66, 72, 78, 84, 90};

KB_INLINE kb_mask present_lanes(kb_floats low_x, uint32_t room) {
    return kb_and(kb_equal(low_x, low_x), kb_first_lanes(room));
}

static void measure(const kb_aabb_columns *items, uint32_t count, kb_spans *spans,
                    kb_census *census) {
    kb_floats lows[3], highs[3], sizes[3];
    for (int axis = 0; axis < 3; axis++) {
        lows[axis] = kb_splat(census->low[axis]);
        highs[axis] = kb_splat(census->high[axis]);
        sizes[axis] = kb_splat(0);
    }
    const kb_aabb_columns from = *items;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_mask present = present_lanes(kb_load(from.column[KB_LOW] + i), count - i);
        kb_floats ends[KB_SPAN_FLOATS];
        for (size_t axis = 0; axis < 3; axis++) {
            kb_floats low = ends[2 * axis] = kb_load(from.column[KB_LOW + axis] + i);
            kb_floats high = ends[2 * axis + 1] = kb_load(from.column[KB_HIGH + axis] + i);
            lows[axis] = kb_select(present, kb_lanes_min(low + high, lows[axis]), lows[axis]);
            highs[axis] = kb_select(present, kb_lanes_max(low + high, highs[axis]), highs[axis]);
            sizes[axis] = kb_select(present, sizes[axis] + (high - low), sizes[axis]);
        }
        kb_store_rows((float *)(spans + i), spans_in_a_row, ends);
        kb_store_rows((float *)(spans + i) + 2, spans_in_a_row, ends + 2);
        census->count += kb_count(present);
    }
    for (int axis = 0; axis < 3; axis++) {
        census->low[axis] = kb_lowest_lane(lows[axis]);
        census->high[axis] = kb_highest_lane(highs[axis]);
        for (uint32_t lane = 0; lane < KB_LANES; lane++)
            census->size[axis] += sizes[axis][lane];
    }
}

typedef struct steps {
    kb_ints low, high;
} steps;

// The maximum also turns a NaN into 0.
KB_INLINE kb_ints step_of(kb_floats coordinate, kb_ruler ruler) {
    kb_floats step = kb_lanes_max((coordinate - ruler.origin) * ruler.scale, kb_splat(0));
    return kb_truncate(kb_lanes_min(step, kb_splat(ruler.last)));
}

KB_INLINE steps steps_of(const kb_wide_spans *spans, kb_ruler ruler) {
    return (steps){step_of(spans->axis[ruler.axis][0], ruler),
                   step_of(spans->axis[ruler.axis][1], ruler)};
}

// The tubes that bodies reach on one axis, one after another.
typedef struct reach {
    kb_ints tube;
    kb_ints rest; // the body's high step, from the start of that tube
    kb_ints part; // of `across`
} reach;

KB_INLINE kb_ints within_tube(kb_ints step) {
    const kb_ints last = kb_splat_int(KB_LAST_STEP_ACROSS);
    return kb_select_ints(kb_ints_less(last, step), last, step);
}

KB_INLINE reach first_tube(uint32_t side, steps body) {
    kb_ints low = body.low & (uint32_t)KB_LAST_STEP_ACROSS, rest = body.high - (body.low - low);
    return (reach){body.low >> KB_TUBE_STEP_BITS, rest,
                   KB_ACROSS_PART(side, low, within_tube(rest), 0U)};
}

// Returns which of the lanes that were in the last tube go on into the next.
KB_INLINE kb_mask next_tube(uint32_t side, reach *r, kb_mask lanes) {
    lanes = kb_and(lanes, kb_ints_less(kb_splat_int(KB_LAST_STEP_ACROSS), r->rest));
    r->tube += 1;
    r->rest -= 1U << KB_TUBE_STEP_BITS;
    r->part = KB_ACROSS_PART(side, 0U, within_tube(r->rest), 1U);
    return lanes;
}

// Two tubes on each axis are listed without asking whether any lane needs them: one mostly does.
static uint32_t enter(const kb_tube_grid *given, const kb_spans *spans, uint32_t count,
                      kb_entry_list list) {
    const kb_tube_grid grid = *given;
    size_t listed = 0;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_wide_spans bounds = kb_load_spans(spans + i, spans_in_a_row);
        steps length = steps_of(&bounds, grid.along);
        kb_ints along = length.low << 16 | length.high;
        reach first = first_tube(0, steps_of(&bounds, grid.across[0]));
        reach v = first_tube(1, steps_of(&bounds, grid.across[1]));
        kb_mask in_row = present_lanes(bounds.axis[0][0], count - i);
        for (uint32_t row = 0; row < 2 || kb_any(in_row); row++) {
            kb_ints tag = (v.tube * grid.tubes[0]) << KB_TAG_SHIFT | (kb_lane_numbers() + i);
            reach u = first;
            kb_mask in_tube = in_row;
            for (uint32_t file = 0; file < 2 || kb_any(in_tube); file++) {
                kb_append(list.along + listed, in_tube, along);
                kb_append(list.across + listed, in_tube, u.part | v.part);
                kb_append(list.tag + listed, in_tube, tag + (u.tube << KB_TAG_SHIFT));
                listed += kb_count(in_tube);
                if (listed > list.room)
                    return (uint32_t)listed;
                in_tube = next_tube(0, &u, in_tube);
            }
            in_row = next_tube(1, &v, in_row);
        }
    }
    return (uint32_t)listed;
}

const kb_tube_kernels KB_KERNELS(kb_tube_kernels) = {measure, enter, KB_KERNELS(kb_sweep_tube)};
