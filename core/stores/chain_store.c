#include "stores/chain_store.h"

// The columns that every substep reads are adjacent, which spreads them evenly over the cache sets.
static const kb_column point_layout[] = {
    KB_COLUMN(kb_point_store, flags, uint32_t),
    KB_COLUMNS(kb_point_store, position, float, 3),
    KB_COLUMNS(kb_point_store, velocity, float, 3),
    KB_COLUMN(kb_point_store, inverse_mass, float),
    KB_COLUMNS(kb_point_store, pull, float, 3),
    KB_COLUMNS(kb_point_store, segment, float, sizeof(kb_spring_columns) / sizeof(float *)),
    KB_COLUMNS(kb_point_store, residual, float, 3),
    {0},
};

kb_status kb_chains_reserve(const kb_runtime *runtime, kb_chain_store *chains, uint32_t count,
                            uint32_t points) {
    if (count == 0)
        return KB_OK;
    KB_TRY(KB_RESERVE_MORE(runtime, chains->list, count));
    KB_TRY(kb_bitset_reserve(runtime, &chains->awake, (uint32_t)chains->list.count + count));
    // Kernels load whole vectors of flags, so the points need a vector of padding.
    return kb_table_reserve(runtime, &chains->points.table, point_layout,
                            chains->point_count + points + KB_MAX_LANES);
}

uint32_t kb_put_spring(const kb_spring_columns *springs, uint32_t at, const kb_rope_def *def) {
    float n = (float)def->segments;
    springs->length[at] = def->length / n;
    springs->stiffness[at] = kb_min(def->stiffness * n, FLT_MAX);
    springs->damping[at] = kb_min(def->damping * n, FLT_MAX);
    springs->tangential_damping[at] = kb_min(def->tangential_damping * n, FLT_MAX);
    springs->max_force[at] = def->max_force;
    if (def->pushes)
        return KB_FLAG_SPRING_OPTIONS | KB_FLAG_PUSHES;
    return def->max_force < INFINITY ? KB_FLAG_SPRING_OPTIONS : 0;
}

static kb_vec3 between(kb_vec3 from, kb_vec3 to, float fraction) {
    return kb_without_minus_zero(kb_add_scaled(from, kb_sub(to, from), fraction));
}

uint32_t kb_chains_add(kb_chain_store *chains, uint32_t rope, const kb_rope_def *def,
                       float body_mass, kb_point anchor, kb_point end) {
    const kb_point_store *points = &chains->points;
    uint32_t first = chains->point_count, n = def->segments;
    for (uint32_t i = 0; i <= n; i++) {
        bool node = i > 0 && i < n;
        float fraction = (float)i / (float)n;
        kb_put3(points->position, first + i, between(anchor.position, end.position, fraction));
        kb_vec3 along = kb_scale(kb_sub(end.position, anchor.position), fraction);
        kb_put3(points->residual, first + i,
                node && kb_is_far(end.position) ? kb_sum_residual(anchor.position, along)
                                                : kb_v3(0, 0, 0));
        kb_put3(points->velocity, first + i,
                node ? between(anchor.velocity, end.velocity, fraction) : kb_v3(0, 0, 0));
        points->inverse_mass[first + i] = node ? kb_min((float)(n - 1) / def->mass, FLT_MAX) : 0;
        points->flags[first + i] = node ? KB_FLAG_NODE : 0;
        // The last point's segment leads to the next chain. Nothing reads its force.
        points->flags[first + i] |= kb_put_spring(&points->segment, first + i, def);
    }
    bool off_centre = !kb_is_zero(def->body_anchor);
    bool has_arm = off_centre || (def->anchor_body.generation != 0 && !kb_is_zero(def->anchor));
    kb_bitset_add(&chains->awake, (uint32_t)chains->list.count);
    KB_PUSH(chains->list) = (kb_chain){.first = first,
                                       .segments = n,
                                       .body = def->body.index,
                                       .anchor_body = KB_NO_INDEX,
                                       .anchor = def->anchor,
                                       .body_anchor = def->body_anchor,
                                       .off_centre = off_centre,
                                       .has_arm = has_arm,
                                       .sleeps_with = KB_NO_INDEX,
                                       .centrifugal_gain = def->centrifugal_gain,
                                       .body_mass = body_mass,
                                       .damping = points->segment.damping[first],
                                       .max_length = def->max_length,
                                       .rope = rope,
                                       .breaks = def->at_max == KB_AT_MAX_BREAK};
    chains->point_count += n + 1;
    chains->with_arms += has_arm;
    chains->limited += def->max_length < INFINITY;
    chains->changed = true;
    return (uint32_t)chains->list.count - 1;
}

void kb_chains_remove(kb_chain_store *chains, uint32_t index) {
    kb_chain *chain = &chains->list.at[index];
    chain->rope = KB_NO_INDEX;
    chains->removed_points += chain->segments + 1;
    kb_bitset_remove(&chains->awake, index);
    chains->with_arms -= chain->has_arm;
    chains->limited -= chain->max_length < INFINITY;
    chains->changed = true;
}

void kb_chains_set_length(kb_chain_store *chains, uint32_t index, float length) {
    const kb_chain *chain = &chains->list.at[index];
    for (uint32_t i = 0; i < chain->segments; i++)
        chains->points.segment.length[chain->first + i] = length / (float)chain->segments;
}

static void list_sleeper(kb_chain_store *chains, uint32_t index, kb_body_record *records) {
    kb_chain *chain = &chains->list.at[index];
    if (chain->sleeps_with == KB_NO_INDEX)
        return;
    chain->next_sleeping = records[chain->sleeps_with].first_sleeping_chain;
    records[chain->sleeps_with].first_sleeping_chain = index;
}

void kb_chains_put_to_sleep(kb_chain_store *chains, uint32_t index, kb_body_record *records,
                            uint32_t body) {
    kb_chain *chain = &chains->list.at[index];
    for (uint32_t i = 1; i < chain->segments; i++)
        kb_put3(chains->points.velocity, chain->first + i, kb_v3(0, 0, 0));
    kb_bitset_remove(&chains->awake, index);
    chain->sleeps_with = body;
    list_sleeper(chains, index, records);
}

void kb_chains_wake_with(kb_chain_store *chains, kb_body_record *record) {
    while (record->first_sleeping_chain != KB_NO_INDEX) {
        kb_chain *chain = &chains->list.at[record->first_sleeping_chain];
        if (chain->rope != KB_NO_INDEX)
            kb_bitset_add(&chains->awake, record->first_sleeping_chain);
        chain->sleeps_with = KB_NO_INDEX;
        record->first_sleeping_chain = chain->next_sleeping;
    }
}

// Gives the awake set the indices that the chains will have once packed, and empties the lists of
// sleepers.
static void renumber(kb_chain_store *chains, kb_body_record *records) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < chains->list.count; i++) {
        const kb_chain *chain = &chains->list.at[i];
        if (chain->sleeps_with != KB_NO_INDEX)
            records[chain->sleeps_with].first_sleeping_chain = KB_NO_INDEX;
        if (kb_bitset_has(&chains->awake, i)) {
            kb_bitset_remove(&chains->awake, i);
            kb_bitset_add(&chains->awake, kept);
        }
        kept += chain->rope != KB_NO_INDEX;
    }
}

void kb_chains_pack(kb_chain_store *chains, kb_body_record *records) {
    renumber(chains, records);
    uint32_t kept = 0, kept_points = 0;
    for (uint32_t i = 0; i < chains->list.count; i++) {
        // A run of chains that stay moves as one.
        uint32_t from = chains->list.at[i].first, to = kept_points;
        for (; i < chains->list.count && chains->list.at[i].rope != KB_NO_INDEX; i++) {
            chains->list.at[kept] = chains->list.at[i];
            chains->list.at[kept].first = kept_points;
            kept_points += chains->list.at[kept++].segments + 1;
        }
        if (from != to && kept_points > to)
            kb_table_move(&chains->points.table, point_layout, to, from, kept_points - to);
    }
    chains->list.count = kept;
    chains->point_count = kept_points;
    chains->removed_points = 0;
    chains->changed = true;
    for (uint32_t i = 0; i < kept; i++)
        list_sleeper(chains, i, records);
}

kb_status kb_chains_copy(const kb_runtime *runtime, kb_chain_store *to,
                         const kb_chain_store *from) {
    KB_TRY(KB_COPY_ARRAY(runtime, to->list, from->list));
    KB_TRY(kb_table_copy(runtime, &to->points.table, &from->points.table, point_layout,
                         from->list.count ? from->point_count + KB_MAX_LANES : 0));
    KB_TRY(kb_bitset_copy(runtime, &to->awake, &from->awake));
    to->with_arms = from->with_arms;
    to->point_count = from->point_count;
    to->removed_points = from->removed_points;
    to->limited = from->limited;
    to->changed = from->changed;
    return KB_OK;
}

void kb_chains_free(const kb_runtime *runtime, kb_chain_store *chains) {
    KB_FREE_ARRAY(runtime, chains->list);
    kb_bitset_free(runtime, &chains->awake);
    kb_table_free(runtime, &chains->points.table);
    *chains = (kb_chain_store){0};
}
