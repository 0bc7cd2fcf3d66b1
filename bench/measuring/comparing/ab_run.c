// The two sides take turns of about a millisecond, or of one part if that is longer. Other load
// changes a core's speed for much longer than that, so two adjacent turns meet the same conditions.
//
// A pass is a whole iteration of each side, or several short ones. Each turn of it has its median
// ratio over the passes, which ignores a stall. Those are then weighted by their times, because a
// median over the turns would overlook a slowdown that only a few parts have.
#include "measuring/comparing/ab_run.h"

#include "common/clock.h"

#include <math.h>

#define TURN_SECONDS 0.001
#define LONG_ITERATION_SECONDS 0.04
#define ENOUGH_SECONDS 0.1
#define MANY_TURNS 8   // in a pass with fewer, one stall would count for much
#define LEAST_PASSES 3 // of those
#define MAX_TURNS 128
#define MAX_PASSES 32
#define MAX_TURN_ITERATIONS 1000
#define MAX_PARTS 1000000
#define CLOCK_TICK 1e-9

typedef struct turn_plan {
    uint32_t parts[KB_SIDES]; // of one iteration
    uint32_t iterations;      // of a pass
    uint32_t turns;           // that each side's pass is cut into
} turn_plan;

typedef struct turn_log {
    double old_seconds[MAX_TURNS][MAX_PASSES], ratios[MAX_TURNS][MAX_PASSES];
    uint32_t passes;
} turn_log;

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
    kb_figure *figure = &ab_run->row->sides[side];
    kb_copy_printable(figure->checksum, sizeof figure->checksum, checksum);
    figure->items = fmax(kb_number_member(program->reply, "items"), 1);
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
    double seconds = ab_run->iteration_seconds > 0 ? ab_run->iteration_seconds : both / KB_SIDES;
    p->iterations = (uint32_t)fmin(ceil(TURN_SECONDS / seconds), MAX_TURN_ITERATIONS);
    double most_turns = fmin(fmin(p->parts[KB_OLD], p->parts[KB_NEW]), MAX_TURNS);
    p->turns = (uint32_t)fmax(fmin(seconds / TURN_SECONDS, most_turns), 1);
    return true;
}

// The order never changes within a run: two turns in a row would give one side warm caches.
static bool time_pass(kb_ab_run *ab_run, const turn_plan *p, turn_log *log, kb_error *error) {
    for (uint64_t turn = 0; turn < p->turns; turn++) {
        double seconds[KB_SIDES] = {0};
        for (int order = 0; order < KB_SIDES; order++) {
            int side = ab_run->first_side ^ order;
            uint64_t parts = (uint64_t)p->parts[side] * p->iterations;
            uint32_t count = (uint32_t)(parts * (turn + 1) / p->turns - parts * turn / p->turns);
            if (!run_parts(ab_run, side, count, &seconds[side], error))
                return false;
        }
        log->old_seconds[turn][log->passes] = seconds[KB_OLD];
        log->ratios[turn][log->passes] = seconds[KB_NEW] / seconds[KB_OLD];
    }
    log->passes++;
    return true;
}

static void conclude(kb_ab_run *ab_run, const turn_plan *p, turn_log *log) {
    double before = 0, after = 0;
    for (uint32_t turn = 0; turn < p->turns; turn++) {
        double seconds = kb_median_time(log->old_seconds[turn], log->passes);
        before += seconds;
        after += seconds * kb_median_time(log->ratios[turn], log->passes);
    }
    const kb_figure *sides = ab_run->row->sides;
    ab_run->iteration_seconds = before / p->iterations;
    ab_run->old_seconds = ab_run->iteration_seconds / sides[KB_OLD].items;
    ab_run->ratio = after / before * sides[KB_OLD].items / sides[KB_NEW].items;
}

bool kb_time_ab_run(kb_ab_run *ab_run, kb_error *error) {
    turn_plan p = {0};
    if (!plan_turns(ab_run, &p, error))
        return false;
    if (!kb_row_has_no_figure(ab_run->row))
        kb_check_same_work(ab_run->comparison, ab_run->row);
    // More passes cannot average out what is steady in these two processes, and only more runs can.
    // So the passes take about as long as it took to get here.
    double now = kb_wall_seconds(), end = now + fmin(now - ab_run->started, ENOUGH_SECONDS);
    uint32_t least_passes = p.turns < MANY_TURNS ? LEAST_PASSES : 1;
    turn_log log = {.passes = 0};
    while (!kb_row_has_no_figure(ab_run->row) && log.passes < MAX_PASSES &&
           (log.passes < least_passes || kb_wall_seconds() < end))
        if (!time_pass(ab_run, &p, &log, error))
            return false;
    if (!kb_row_has_no_figure(ab_run->row))
        conclude(ab_run, &p, &log);
    return true;
}
