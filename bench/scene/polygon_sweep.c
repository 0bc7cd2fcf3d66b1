// A line moves over the corners in the order of x, then y. The edges that it cuts are kept from
// bottom to top in a treap, and the gaps between them are outside and inside in turn.
//
// Each inside gap has a chain: the corners that still lack triangles, from the start of its lower
// edge to the start of its upper one. A new corner joins one end of the chain, and cuts off the
// triangles that it can see from there.
//
// All the corners at one position are a single event, so a bridge to a hole needs no special case.
#include "scene/polygon_sweep.h"

#include <kinebench/math.h>
#include <stdlib.h>

// Each event visits every edge that runs through it, so a deeper pile counts as crossing.
#define MAX_OVERLAPPING_EDGES 16

enum {
    DOWN,
    UP
};

typedef struct link {
    uint32_t corner;
    uint32_t next[2]; // down and up; 0 for none
} link;

typedef struct chain {
    uint32_t ends[2]; // links
    uint32_t newest;  // 0 for a gap that is outside
} chain;

typedef struct edge {
    kb_flat_point from, to; // in the order of the sweep
    uint32_t priority;
    struct edge *children[2];
    chain above;
} edge;

typedef struct event {
    kb_flat_point at;
    uint32_t corner;
} event;

typedef struct sweep {
    const kb_runtime *memory;
    const kb_flat_point *outline;
    uint32_t count;
    event now;
    edge *root;
    KB_ARRAY(event) events;
    KB_ARRAY(edge) edges; // edge i joins corners i and i + 1
    KB_ARRAY(edge *) leaving;
    KB_ARRAY(link) links;
    kb_u32_array *triangles;
    bool crosses, out_of_memory;
} sweep;

// The sign of a sum, by Shewchuk's Grow-Expansion ("Adaptive precision floating-point arithmetic",
// 1997). It replaces the terms with ones that do not overlap, so the largest decides.
static int exact_sign(double *terms, int count) {
    for (int i = 1; i < count; i++) {
        for (int j = 0; j < i; j++) {
            double sum = terms[i] + terms[j], part = sum - terms[i];
            terms[j] = (terms[i] - (sum - part)) + (terms[j] - part);
            terms[i] = sum;
        }
    }
    while (count > 1 && terms[count - 1] == 0)
        count--;
    return (terms[count - 1] > 0) - (terms[count - 1] < 0);
}

// 1 when c is to the left of the line from a to b, -1 to the right, and 0 on it. It is exact, since
// one wrong answer would break the order of the edges. A product of two floats fits in a double.
static int turn(kb_flat_point a, kb_flat_point b, kb_flat_point c) {
    double left = ((double)b.x - a.x) * ((double)c.y - a.y);
    double right = ((double)b.y - a.y) * ((double)c.x - a.x);
    if (fabs(left - right) > 1e-15 * (fabs(left) + fabs(right)))
        return left > right ? 1 : -1;
    double terms[] = {(double)a.x * b.y,  -(double)a.y * b.x, (double)b.x * c.y,
                      -(double)b.y * c.x, (double)c.x * a.y,  -(double)c.y * a.x};
    return exact_sign(terms, 6);
}

static int sweep_order(kb_flat_point a, kb_flat_point b) {
    return a.x != b.x ? (a.x > b.x) - (a.x < b.x) : (a.y > b.y) - (a.y < b.y);
}

static int by_position(const void *first, const void *second) {
    const event *a = first, *b = second;
    int order = sweep_order(a->at, b->at);
    return order ? order : (a->corner > b->corner) - (a->corner < b->corner);
}

// For edges that leave one point: the lowest first.
static int by_slope(const void *first, const void *second) {
    const edge *a = *(edge *const *)first, *b = *(edge *const *)second;
    int order = -turn(a->from, a->to, b->to);
    return order ? order : (a > b) - (a < b);
}

// Takes out of `*tree`, and returns, the edges that have `point` at least `least_turn` above them.
static edge *take_below(edge **tree, kb_flat_point point, int least_turn) {
    edge *below = NULL, **low = &below, **high = tree;
    for (edge *e = *tree; e;) {
        bool is_below = turn(e->from, e->to, point) >= least_turn;
        edge ***open = is_below ? &low : &high;
        **open = e;
        *open = &e->children[is_below ? UP : DOWN];
        e = **open;
    }
    *low = *high = NULL;
    return below;
}

static edge *join(edge *below, edge *above) {
    edge *root = NULL, **open = &root;
    while (below && above) {
        bool is_below = below->priority > above->priority;
        edge **top = is_below ? &below : &above;
        *open = *top;
        open = &(*top)->children[is_below ? UP : DOWN];
        *top = *open;
    }
    *open = below ? below : above;
    return root;
}

static edge *outermost(edge *tree, int way) {
    while (tree && tree->children[way])
        tree = tree->children[way];
    return tree;
}

static edge *take_lowest(edge **tree) {
    while ((*tree)->children[DOWN])
        tree = &(*tree)->children[DOWN];
    edge *lowest = *tree;
    *tree = lowest->children[UP];
    return lowest;
}

static void check_neighbours(sweep *s, const edge *a, const edge *b) {
    s->crosses |= a && b && turn(a->from, a->to, b->from) * turn(a->from, a->to, b->to) < 0 &&
                  turn(b->from, b->to, a->from) * turn(b->from, b->to, a->to) < 0;
}

static uint32_t new_link(sweep *s, uint32_t corner) {
    KB_PUSH(s->links) = (link){.corner = corner};
    return (uint32_t)s->links.count - 1;
}

// Cuts off the triangles that the event sees from one end of the chain.
static void cut_triangles(sweep *s, chain *c, int end) {
    const link *links = s->links.at;
    for (const link *last = &links[c->ends[end]]; last->next[!end]; last = &links[c->ends[end]]) {
        uint32_t pair[2];
        pair[end] = last->corner;
        pair[!end] = links[last->next[!end]].corner;
        if (turn(s->now.at, s->outline[pair[UP]], s->outline[pair[DOWN]]) <= 0)
            break;
        uint32_t triangle[] = {s->now.corner, pair[UP], pair[DOWN]};
        s->out_of_memory |= KB_APPEND(s->memory, *s->triangles, triangle, 3) != KB_OK;
        c->ends[end] = last->next[!end];
    }
}

// Adds the event's corner at one end of the chain.
static void extend(sweep *s, chain *c, int end) {
    cut_triangles(s, c, end);
    c->newest = new_link(s, s->now.corner);
    s->links.at[c->newest].next[!end] = c->ends[end];
    s->links.at[c->ends[end]].next[end] = c->newest;
    c->ends[end] = c->newest;
}

// The event lies inside the gap, and sees its newest corner. Returns the part above that diagonal.
static chain divide(sweep *s, chain *c) {
    link *links = s->links.at;
    uint32_t copy = new_link(s, links[c->newest].corner), next = links[c->newest].next[UP];
    chain upper = {{copy, next ? c->ends[UP] : copy}, copy};
    links[copy].next[UP] = next;
    if (next)
        links[next].next[DOWN] = copy;
    links[c->newest].next[UP] = 0;
    c->ends[UP] = c->newest;
    return upper;
}

// Both chains end at the event.
static void unite(sweep *s, chain *lower, const chain *upper) {
    link *links = s->links.at;
    uint32_t next = links[upper->ends[DOWN]].next[UP];
    links[lower->ends[UP]].next[UP] = next;
    links[next].next[DOWN] = lower->ends[UP];
    lower->ends[UP] = upper->ends[UP];
}

// Closes the gaps between the edges that arrive at the event, and returns the chain above them.
static chain end_edges(sweep *s, edge *arriving) {
    chain above = {0};
    for (uint32_t passing = 0; arriving;) {
        if (above.newest)
            cut_triangles(s, &above, UP);
        edge *e = take_lowest(&arriving);
        above = e->above;
        if (sweep_order(e->to, s->now.at) == 0)
            continue;
        s->crosses |= ++passing > MAX_OVERLAPPING_EDGES;
        KB_PUSH(s->leaving) = e;
    }
    return above;
}

// Opens the gaps between the edges that leave the event, and returns their tree.
static edge *start_edges(sweep *s, bool is_inside_below) {
    qsort((void *)s->leaving.at, s->leaving.count, sizeof(edge *), by_slope);
    edge *tree = NULL;
    for (size_t i = 0; i < s->leaving.count; i++) {
        edge *e = s->leaving.at[i];
        bool is_inside = is_inside_below == (i % 2 == 1) && i + 1 < s->leaving.count;
        uint32_t only = is_inside ? new_link(s, s->now.corner) : 0;
        e->above = (chain){{only, only}, only};
        e->children[DOWN] = e->children[UP] = NULL;
        tree = join(tree, e);
    }
    return tree;
}

// `leaving` holds the edges that start at the event.
static void pass_event(sweep *s) {
    edge *below = take_below(&s->root, s->now.at, 1);
    edge *arriving = take_below(&s->root, s->now.at, 0);
    edge *floor = outermost(below, UP), *ceiling = outermost(s->root, DOWN);
    chain *lower = floor && floor->above.newest ? &floor->above : NULL;
    chain upper = !arriving && lower ? divide(s, lower) : end_edges(s, arriving);
    if (lower)
        extend(s, lower, UP);
    if (upper.newest)
        extend(s, &upper, DOWN);
    edge *leaving = start_edges(s, lower != NULL);
    if (leaving)
        outermost(leaving, UP)->above = upper;
    else if (lower && upper.newest)
        unite(s, lower, &upper);
    check_neighbours(s, floor, leaving ? outermost(leaving, DOWN) : ceiling);
    check_neighbours(s, outermost(leaving, UP), ceiling);
    s->root = join(join(below, leaving), s->root);
}

static void list_leaving(sweep *s, uint32_t corner) {
    edge *both[] = {&s->edges.at[corner], &s->edges.at[(corner > 0 ? corner : s->count) - 1]};
    for (int i = 0; i < 2; i++)
        if (sweep_order(both[i]->to, s->now.at) > 0)
            KB_PUSH(s->leaving) = both[i];
}

static kb_status run(sweep *s) {
    const kb_runtime *memory = s->memory;
    size_t count = s->count;
    KB_TRY(KB_RESERVE(memory, s->events, count));
    KB_TRY(KB_RESERVE(memory, s->edges, count));
    KB_TRY(KB_RESERVE(memory, s->leaving, count));
    KB_TRY(KB_RESIZE(memory, s->links, 1));
    kb_random random = {1};
    for (uint32_t i = 0; i < count; i++) {
        kb_flat_point a = s->outline[i], b = s->outline[i + 1 < count ? i + 1 : 0];
        bool is_forward = sweep_order(a, b) < 0;
        KB_PUSH(s->events) = (event){a, i};
        KB_PUSH(s->edges) = (edge){is_forward ? a : b, is_forward ? b : a,
                                   .priority = kb_random_below(&random, UINT32_MAX)};
    }
    qsort(s->events.at, count, sizeof(event), by_position);
    for (size_t i = 0; i < count && !s->crosses;) {
        s->now = s->events.at[i];
        s->leaving.count = 0;
        for (; i < count && sweep_order(s->events.at[i].at, s->now.at) == 0; i++)
            list_leaving(s, s->events.at[i].corner);
        KB_TRY(KB_RESERVE_MORE(memory, s->links, 3 + count)); // and one for each new gap
        pass_event(s);
    }
    return s->out_of_memory ? KB_OUT_OF_MEMORY : KB_OK;
}

kb_status kb_sweep_polygon(const kb_runtime *memory, const kb_flat_point *outline, uint32_t count,
                           kb_u32_array *triangles, bool *crosses) {
    sweep s = {.memory = memory, .outline = outline, .count = count, .triangles = triangles};
    kb_status status = run(&s);
    *crosses = s.crosses;
    KB_FREE_ARRAY(memory, s.events);
    KB_FREE_ARRAY(memory, s.edges);
    KB_FREE_ARRAY(memory, s.leaving);
    KB_FREE_ARRAY(memory, s.links);
    return status;
}
