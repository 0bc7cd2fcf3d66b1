// Pairs, and the bodies that queries find, are compared as sets. A member is a 64-bit key: two
// bodies with the lower first, or a query and a body.
#include "variants/checks/checks.h"

#include "base/array.h"
#include "geometry/bounds.h"

#include <stdlib.h>

#define MALFORMED 1 // the fingerprint of an answer that cannot be read

typedef KB_ARRAY(uint64_t) key_list;

// Says whether a member that only one side has is a mismatch, and if so describes it.
typedef bool dispute_fn(const kb_trial *trial, uint32_t first, uint32_t second, bool is_missing);

static uint64_t key_of(uint32_t first, uint32_t second) {
    return (uint64_t)first << 32 | second;
}

static uint64_t key_of_pair(kb_pair pair) {
    return key_of(kb_min_u32(pair.a, pair.b), kb_max_u32(pair.a, pair.b));
}

// The sum of these is a hash of a set.
static uint64_t hash_key(uint64_t key) {
    key = (key + 1) * 0x9E3779B97F4A7C15U;
    key = (key ^ (key >> 32)) * 0x9E3779B97F4A7C15U;
    return key ^ (key >> 29);
}

static int by_value(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

// `ours` is sorted already.
static void find_mismatch(const kb_trial *trial, const key_list *ours, key_list *theirs,
                          dispute_fn *dispute) {
    qsort(theirs->at, theirs->count, sizeof *theirs->at, by_value);
    for (size_t i = 0, j = 0; i < ours->count || j < theirs->count;) {
        bool has_ours = i < ours->count && (j == theirs->count || ours->at[i] <= theirs->at[j]);
        uint64_t key = has_ours ? ours->at[i++] : theirs->at[j];
        bool has_theirs = false;
        for (; j < theirs->count && theirs->at[j] == key; j++)
            has_theirs = true;
        if (has_ours != has_theirs && dispute(trial, key >> 32, (uint32_t)key, has_ours))
            return;
    }
}

static kb_status compare_sets(const kb_trial *trial,
                              kb_status (*list)(const kb_runtime *, const kb_task *, key_list *),
                              dispute_fn *dispute) {
    key_list ours = {0}, theirs = {0};
    kb_status status = list(trial->runtime, trial->ours, &ours);
    if (status == KB_OK)
        status = list(trial->runtime, trial->theirs, &theirs);
    if (status == KB_OK)
        find_mismatch(trial, &ours, &theirs, dispute);
    KB_FREE_ARRAY(trial->runtime, ours);
    KB_FREE_ARRAY(trial->runtime, theirs);
    return status;
}

static kb_aabb aabb_at(const kb_boxes *boxes, uint32_t body) {
    return kb_make_aabb(kb_view_vector(boxes->low, body), kb_view_vector(boxes->high, body));
}

// Of the largest coordinate that decides whether the two touch.
static float rounding_between(const kb_aabb *a, const kb_aabb *b) {
    kb_vec3 low = kb_highest(kb_aabb_low(a), kb_aabb_low(b));
    kb_vec3 high = kb_lowest(kb_aabb_high(a), kb_aabb_high(b));
    return KB_ROUNDING * kb_max(kb_magnitude(low), kb_magnitude(high));
}

// The shortest move along an axis that makes them just touch; negative when they overlap.
static float separation_between(const kb_aabb *a, const kb_aabb *b) {
    float most = -INFINITY;
    for (int axis = 0; axis < 3; axis++)
        most = kb_max(most, kb_max(a->low[axis] - b->high[axis], b->low[axis] - a->high[axis]));
    return most;
}

static uint64_t fingerprint_pairs(const kb_task *input, const kb_task *answer) {
    (void)input;
    if (answer->pairs.count > 0 && !answer->pairs.pairs)
        return MALFORMED;
    uint64_t sum = 0;
    for (size_t i = 0; i < answer->pairs.count; i++)
        sum += hash_key(key_of_pair(answer->pairs.pairs[i]));
    return sum;
}

static kb_status list_pairs(const kb_runtime *runtime, const kb_task *answer, key_list *keys) {
    KB_TRY(KB_RESERVE(runtime, *keys, answer->pairs.count));
    for (size_t i = 0; i < answer->pairs.count; i++)
        KB_PUSH(*keys) = key_of_pair(answer->pairs.pairs[i]);
    return KB_OK;
}

static bool dispute_pair(const kb_trial *trial, uint32_t first, uint32_t second, bool is_missing) {
    const kb_boxes *boxes = &trial->bodies->boxes;
    if (first == second || second >= boxes->count) {
        kb_describe_error(trial->mismatch, "the pair %u, %u is not two of the %u bodies", first,
                          second, boxes->count);
        return true;
    }
    kb_aabb a = aabb_at(boxes, first), b = aabb_at(boxes, second);
    float separation = separation_between(&a, &b);
    if (!trial->is_exact && fabsf(separation) <= rounding_between(&a, &b))
        return false;
    kb_describe_error(
        trial->mismatch, "the pair %u, %u is %s %.3g m: %s to %s, and %s to %s", first, second,
        is_missing ? "missing, but the AABBs overlap by" : "listed, but the AABBs are apart by",
        fabsf(separation), kb_write_point(kb_aabb_low(&a)).text,
        kb_write_point(kb_aabb_high(&a)).text, kb_write_point(kb_aabb_low(&b)).text,
        kb_write_point(kb_aabb_high(&b)).text);
    return true;
}

static kb_status compare_pairs(const kb_trial *trial) {
    const kb_pairs *pairs = &trial->theirs->pairs;
    if (pairs->pairs || pairs->count == 0)
        return compare_sets(trial, list_pairs, dispute_pair);
    kb_describe_error(trial->mismatch, "it counts %zu pairs, and points at none", pairs->count);
    return KB_OK;
}

const kb_check kb_pair_check = {fingerprint_pairs, compare_pairs};

static bool is_well_formed(const kb_overlaps *overlaps, uint32_t queries) {
    if (overlaps->count != queries || (queries > 0 && !overlaps->first))
        return false;
    for (uint32_t i = 0; i < queries; i++)
        if (overlaps->first[i] > overlaps->first[i + 1] ||
            (overlaps->first[i] < overlaps->first[i + 1] && !overlaps->bodies))
            return false;
    return true;
}

static uint64_t fingerprint_overlaps(const kb_task *input, const kb_task *answer) {
    const kb_overlaps *overlaps = &answer->overlaps;
    if (!is_well_formed(overlaps, input->query_count))
        return MALFORMED;
    uint64_t sum = 0;
    for (uint32_t query = 0; query < overlaps->count; query++)
        for (uint32_t i = overlaps->first[query]; i < overlaps->first[query + 1]; i++)
            sum += hash_key(key_of(query, overlaps->bodies[i]));
    return sum;
}

static kb_status list_overlaps(const kb_runtime *runtime, const kb_task *answer, key_list *keys) {
    const kb_overlaps *overlaps = &answer->overlaps;
    KB_TRY(KB_RESERVE(runtime, *keys, overlaps->count ? overlaps->first[overlaps->count] : 0));
    for (uint32_t query = 0; query < overlaps->count; query++)
        for (uint32_t i = overlaps->first[query]; i < overlaps->first[query + 1]; i++)
            KB_PUSH(*keys) = key_of(query, overlaps->bodies[i]);
    return KB_OK;
}

// Only captures have box queries, and there every shape is its own AABB.
static float separation_of_query(const kb_query *query, const kb_checked_solid *solid,
                                 const kb_aabb *aabb) {
    if (query->shape == KB_SHAPE_SPHERE)
        return kb_signed_distance(solid, query->position) - query->radius;
    kb_aabb box = kb_make_aabb(kb_sub(query->position, query->half_extents),
                               kb_add(query->position, query->half_extents));
    return separation_between(&box, aabb);
}

static bool dispute_overlap(const kb_trial *trial, uint32_t index, uint32_t body, bool is_missing) {
    if (body >= trial->bodies->boxes.count) {
        kb_describe_error(trial->mismatch, "query %u lists body %u, and there are only %u", index,
                          body, trial->bodies->boxes.count);
        return true;
    }
    const kb_query *query = &trial->ours->queries[index];
    kb_checked_solid solid = kb_solid_at(&trial->bodies->shapes, body);
    kb_aabb aabb = aabb_at(&trial->bodies->boxes, body);
    float separation = separation_of_query(query, &solid, &aabb);
    float reach = kb_max(kb_magnitude(query->position),
                         kb_magnitude(solid.centre) + kb_magnitude(solid.half));
    if (!trial->is_exact && fabsf(separation) <= KB_TOLERANCE + KB_ROUNDING * reach)
        return false;
    kb_describe_error(trial->mismatch, "query %u, a %s at %s, %s body %u, a %s at %s, %s %.3g m",
                      index, query->shape == KB_SHAPE_SPHERE ? "sphere" : "box",
                      kb_write_point(query->position).text, is_missing ? "misses" : "lists", body,
                      solid.is_sphere ? "sphere" : "box", kb_write_point(solid.centre).text,
                      is_missing ? "which it overlaps by" : "whose shape is away by",
                      fabsf(separation));
    return true;
}

static kb_status compare_overlaps(const kb_trial *trial) {
    if (is_well_formed(&trial->theirs->overlaps, trial->ours->query_count))
        return compare_sets(trial, list_overlaps, dispute_overlap);
    kb_describe_error(trial->mismatch,
                      "its kb_overlaps needs a count of %u, a `first` that ascends, and `bodies`",
                      trial->ours->query_count);
    return KB_OK;
}

const kb_check kb_query_check = {fingerprint_overlaps, compare_overlaps};
