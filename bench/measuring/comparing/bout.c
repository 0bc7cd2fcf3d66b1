// A neighbour on the core changes its speed for a tenth of a second or longer, so turns of a few
// milliseconds meet the same conditions, and the ratio of two of them is steady when neither is.
//
// A pair of times covers whole iterations. Parts differ in their work, and a median over single
// parts would overlook a slowdown that only a few of them have. Only a long iteration of very many
// parts gives several pairs: its turns are dealt into strands, each a fair sample of the whole.
#include "measuring/comparing/bout.h"

#include "common/clock.h"

#include <math.h>

#define TURN_SECONDS 0.002            // when parts allow a choice
#define SHORT_ITERATION_SECONDS 0.004 // below this, refilling the caches would count for much
#define LONG_ITERATION_SECONDS 0.1
#define LEAST_STRAND_TURNS 16
#define MAX_STRANDS 8
#define LEAST_TIMED_SECONDS 0.0005
#define MAX_TURN_ITERATIONS 100
#define MAX_PARTS 1000000
#define CLOCK_TICK 1e-9

// How one pair of times is taken.
typedef struct pace {
    uint32_t parts[KB_SIDES]; // of one iteration
    double items[KB_SIDES];
    bool warms;          // each turn starts with an untimed iteration
    uint32_t iterations; // timed, in one turn
    uint32_t turns;      // that one iteration is cut into
    uint32_t strands;    // pairs that those turns give
} pace;

static bool blame(const kb_bout *bout, int side, kb_error *error) {
    return kb_fail(error, "%s: in %s: %s", bout->contestants[side].path, bout->row->name,
                   error->text);
}

static bool open_case(kb_bout *bout, int side, pace *p, kb_error *error) {
    kb_contestant *contestant = &bout->contestants[side];
    if (!kb_ask_contestant(contestant, json_incref(bout->opening), error))
        return blame(bout, side, error);
    double parts = kb_number_member(contestant->reply, "parts");
    const char *checksum = kb_text_member(contestant->reply, "checksum");
    if (parts < 1 || parts > MAX_PARTS || !checksum) {
        kb_describe_error(error, "its answer lacks the parts or the checksum");
        return blame(bout, side, error);
    }
    p->parts[side] = (uint32_t)parts;
    p->items[side] = fmax(kb_number_member(contestant->reply, "items"), 1);
    kb_figure *figure = &bout->row->sides[side];
    kb_copy_printable(figure->checksum, sizeof figure->checksum, checksum);
    return true;
}

// Adds the time to `seconds`.
static bool run_parts(kb_bout *bout, int side, uint32_t count, double *seconds, kb_error *error) {
    kb_contestant *contestant = &bout->contestants[side];
    if (!kb_ask_contestant(contestant, json_pack("{si}", "run", count), error))
        return blame(bout, side, error);
    const char *fault = kb_text_member(contestant->reply, "wrong");
    kb_figure *figure = &bout->row->sides[side];
    if (fault) {
        kb_copy_printable(figure->fault, sizeof figure->fault, fault);
        figure->checksum[0] = '\0';
    } else if (!json_is_number(json_object_get(contestant->reply, "seconds"))) {
        kb_describe_error(error, "its answer lacks the seconds");
        return blame(bout, side, error);
    }
    *seconds += fmax(kb_number_member(contestant->reply, "seconds"), CLOCK_TICK);
    return true;
}

// The first iteration allocates and touches memory, so it only sets the pace. In a long one that
// counts for little, and it is spared once the pace is known.
static bool set_pace(kb_bout *bout, pace *p, kb_error *error) {
    bool is_spared = bout->iteration_seconds > LONG_ITERATION_SECONDS;
    double both = 0;
    for (int place = 0; place < KB_SIDES; place++) {
        int side = bout->leader ^ place;
        if (!open_case(bout, side, p, error) ||
            !(is_spared || run_parts(bout, side, p->parts[side], &both, error)))
            return false;
    }
    if (!is_spared)
        bout->iteration_seconds = both / KB_SIDES;
    double seconds = bout->iteration_seconds;
    p->warms = seconds < SHORT_ITERATION_SECONDS;
    p->iterations = (uint32_t)fmin(ceil(LEAST_TIMED_SECONDS / seconds), MAX_TURN_ITERATIONS);
    double most_turns = fmin(p->parts[KB_OLD], p->parts[KB_NEW]);
    p->turns = p->warms ? 1 : (uint32_t)fmin(seconds / TURN_SECONDS, most_turns);
    double strands =
        fmin(floor((double)p->turns / LEAST_STRAND_TURNS), fmin(bout->least_pairs, MAX_STRANDS));
    p->strands = seconds > LONG_ITERATION_SECONDS ? (uint32_t)fmax(strands, 1) : 1;
    return true;
}

static bool take_turn(kb_bout *bout, const pace *p, int side, uint64_t turn, double *seconds,
                      kb_error *error) {
    uint64_t parts = (uint64_t)p->parts[side] * p->iterations;
    uint32_t count = (uint32_t)(parts * (turn + 1) / p->turns - parts * turn / p->turns);
    return (!p->warms || run_parts(bout, side, p->parts[side], &(double){0}, error)) &&
           run_parts(bout, side, count, seconds, error);
}

static bool time_pair(kb_bout *bout, const pace *p, kb_error *error) {
    // Changing the order gives one side two turns running, and so warm caches. Where turns do not
    // warm them anyway, it therefore changes only from one bout to the next.
    int leader = bout->leader ^ (p->warms && bout->pair_count % 2);
    double seconds[MAX_STRANDS][KB_SIDES] = {0};
    for (uint32_t turn = 0, strand = 0; turn < p->turns; turn++) {
        double *sums = seconds[strand];
        if (!take_turn(bout, p, leader, turn, &sums[leader], error) ||
            !take_turn(bout, p, !leader, turn, &sums[!leader], error))
            return false;
        strand = strand + 1 < p->strands ? strand + 1 : 0;
    }
    double old_seconds = 0;
    for (uint32_t strand = 0; strand < p->strands; strand++)
        old_seconds += seconds[strand][KB_OLD];
    for (uint32_t strand = 0; strand < p->strands; strand++, bout->pair_count++) {
        double iterations = p->iterations * seconds[strand][KB_OLD] / old_seconds;
        for (int side = 0; side < KB_SIDES; side++)
            bout->times[side][bout->pair_count] =
                seconds[strand][side] / (iterations * p->items[side]);
    }
    return true;
}

bool kb_run_bout(kb_bout *bout, kb_error *error) {
    pace p = {0};
    if (!set_pace(bout, &p, error))
        return false;
    double end = kb_wall_seconds() + bout->seconds;
    while (!kb_row_is_wrong(bout->row) && bout->pair_count + p.strands <= KB_MAX_BOUT_PAIRS &&
           (bout->pair_count < bout->least_pairs || kb_wall_seconds() < end))
        if (!time_pair(bout, &p, error))
            return false;
    return true;
}
