// The two sides take turns of a few milliseconds. Other load changes a core's speed for a tenth of
// a second or longer, so two adjacent turns meet the same conditions. The ratio of their times is
// then steady, even when the times are not.
//
// A pair of times covers whole iterations. Parts differ in their work, and a median over single
// parts would overlook a slowdown that only a few of them have. Only a long iteration of very many
// parts gives several pairs: its turns are divided round-robin into subsets, and each subset is a
// fair sample of the whole.
#include "measuring/comparing/ab_run.h"

#include "common/clock.h"

#include <math.h>

#define TURN_SECONDS 0.002            // when parts allow a choice
#define SHORT_ITERATION_SECONDS 0.004 // below this, refilling the caches would count for much
#define LONG_ITERATION_SECONDS 0.1
#define LEAST_SUBSET_TURNS 16
#define MAX_SUBSETS 8
#define LEAST_TIMED_SECONDS 0.0005
#define MAX_TURN_ITERATIONS 100
#define MAX_PARTS 1000000
#define CLOCK_TICK 1e-9

// How one pair of times is taken.
typedef struct turn_plan {
    uint32_t parts[KB_SIDES]; // of one iteration
    double items[KB_SIDES];
    bool warms;          // each turn starts with an untimed iteration
    uint32_t iterations; // timed, in one turn
    uint32_t turns;      // that one iteration is cut into
    uint32_t subsets;    // pairs that those turns give
} turn_plan;

static bool fail_on_side(const kb_ab_run *ab_run, int side, kb_error *error) {
    return kb_fail(error, "%s: in %s: %s", ab_run->programs[side].path, ab_run->row->name,
                   error->text);
}

static bool open_case(kb_ab_run *ab_run, int side, turn_plan *p, kb_error *error) {
    kb_side *program = &ab_run->programs[side];
    if (!kb_ask_side(program, json_incref(ab_run->opening), error))
        return fail_on_side(ab_run, side, error);
    double parts = kb_number_member(program->reply, "parts");
    const char *checksum = kb_text_member(program->reply, "checksum");
    if (parts < 1 || parts > MAX_PARTS || !checksum) {
        kb_describe_error(error, "its answer lacks the parts or the checksum");
        return fail_on_side(ab_run, side, error);
    }
    p->parts[side] = (uint32_t)parts;
    p->items[side] = fmax(kb_number_member(program->reply, "items"), 1);
    kb_figure *figure = &ab_run->row->sides[side];
    kb_copy_printable(figure->checksum, sizeof figure->checksum, checksum);
    figure->items = p->items[side];
    return true;
}

// Adds the time to `seconds`.
static bool run_parts(kb_ab_run *ab_run, int side, uint32_t count, double *seconds,
                      kb_error *error) {
    kb_side *program = &ab_run->programs[side];
    if (!kb_ask_side(program, json_pack("{si}", "run", count), error))
        return fail_on_side(ab_run, side, error);
    const char *fault = kb_text_member(program->reply, "wrong");
    kb_figure *figure = &ab_run->row->sides[side];
    if (fault) {
        kb_copy_printable(figure->fault, sizeof figure->fault, fault);
        figure->checksum[0] = '\0';
    } else if (!json_is_number(json_object_get(program->reply, "seconds"))) {
        kb_describe_error(error, "its answer lacks the seconds");
        return fail_on_side(ab_run, side, error);
    }
    *seconds += fmax(kb_number_member(program->reply, "seconds"), CLOCK_TICK);
    return true;
}

// The first iteration allocates and touches memory, so its time is used only to plan the turns.
// That extra work hardly matters in a long iteration, so this one is skipped once it is known to be
// long.
static bool plan_turns(kb_ab_run *ab_run, turn_plan *p, kb_error *error) {
    bool is_skipped = ab_run->iteration_seconds > LONG_ITERATION_SECONDS;
    double both = 0;
    for (int order = 0; order < KB_SIDES; order++) {
        int side = ab_run->first_side ^ order;
        if (!open_case(ab_run, side, p, error) ||
            !(is_skipped || run_parts(ab_run, side, p->parts[side], &both, error)))
            return false;
    }
    if (!is_skipped)
        ab_run->iteration_seconds = both / KB_SIDES;
    double seconds = ab_run->iteration_seconds;
    p->warms = seconds < SHORT_ITERATION_SECONDS;
    p->iterations = (uint32_t)fmin(ceil(LEAST_TIMED_SECONDS / seconds), MAX_TURN_ITERATIONS);
    double most_turns = fmin(p->parts[KB_OLD], p->parts[KB_NEW]);
    p->turns = p->warms ? 1 : (uint32_t)fmin(seconds / TURN_SECONDS, most_turns);
    double subsets =
        fmin(floor((double)p->turns / LEAST_SUBSET_TURNS), fmin(ab_run->least_pairs, MAX_SUBSETS));
    p->subsets = seconds > LONG_ITERATION_SECONDS ? (uint32_t)fmax(subsets, 1) : 1;
    return true;
}

static bool take_turn(kb_ab_run *ab_run, const turn_plan *p, int side, uint64_t turn,
                      double *seconds, kb_error *error) {
    uint64_t parts = (uint64_t)p->parts[side] * p->iterations;
    uint32_t count = (uint32_t)(parts * (turn + 1) / p->turns - parts * turn / p->turns);
    return (!p->warms || run_parts(ab_run, side, p->parts[side], &(double){0}, error)) &&
           run_parts(ab_run, side, count, seconds, error);
}

static bool time_pair(kb_ab_run *ab_run, const turn_plan *p, kb_error *error) {
    // Swapping the order gives one side two turns in a row, and so warm caches. That is fair only
    // when every turn starts with a warm-up. Otherwise the order changes only from one A/B run to
    // the next.
    int first_side = ab_run->first_side ^ (p->warms && ab_run->pair_count % 2);
    double seconds[MAX_SUBSETS][KB_SIDES] = {0};
    for (uint32_t turn = 0, subset = 0; turn < p->turns; turn++) {
        double *sums = seconds[subset];
        if (!take_turn(ab_run, p, first_side, turn, &sums[first_side], error) ||
            !take_turn(ab_run, p, !first_side, turn, &sums[!first_side], error))
            return false;
        subset = subset + 1 < p->subsets ? subset + 1 : 0;
    }
    double old_seconds = 0;
    for (uint32_t subset = 0; subset < p->subsets; subset++)
        old_seconds += seconds[subset][KB_OLD];
    for (uint32_t subset = 0; subset < p->subsets; subset++, ab_run->pair_count++) {
        double iterations = p->iterations * seconds[subset][KB_OLD] / old_seconds;
        for (int side = 0; side < KB_SIDES; side++)
            ab_run->times[side][ab_run->pair_count] =
                seconds[subset][side] / (iterations * p->items[side]);
    }
    return true;
}

bool kb_time_ab_run(kb_ab_run *ab_run, kb_error *error) {
    turn_plan p = {0};
    if (!plan_turns(ab_run, &p, error))
        return false;
    if (!kb_row_is_wrong(ab_run->row))
        kb_check_same_work(ab_run->comparison, ab_run->row);
    double end = kb_wall_seconds() + ab_run->seconds;
    while (!kb_row_is_wrong(ab_run->row) && !ab_run->row->not_compared &&
           ab_run->pair_count + p.subsets <= KB_MAX_AB_PAIRS &&
           (ab_run->pair_count < ab_run->least_pairs || kb_wall_seconds() < end))
        if (!time_pair(ab_run, &p, error))
            return false;
    return true;
}
