// The solver's life: reserving, copying, hashing and freeing.
#include "solver/solver.h"

#include "solver/colliders.h"

kb_status kb_solver_reserve(const kb_runtime *runtime, kb_solver *solver, uint32_t limit) {
    KB_TRY(kb_bitset_reserve(runtime, &solver->edited, limit));
    return kb_bitset_reserve(runtime, &solver->woken, limit);
}

kb_status kb_solver_copy(const kb_runtime *runtime, kb_solver *to, const kb_solver *from) {
    KB_TRY(kb_bitset_copy(runtime, &to->edited, &from->edited));
    KB_TRY(kb_bitset_copy(runtime, &to->woken, &from->woken));
    KB_TRY(kb_copy_colliders(runtime, &to->colliders, &from->colliders));
    KB_TRY(KB_COPY_ARRAY(runtime, to->pairs, from->pairs));
    KB_TRY(KB_COPY_ARRAY(runtime, to->sleeping_pairs, from->sleeping_pairs));
    KB_TRY(KB_COPY_ARRAY(runtime, to->manifolds, from->manifolds));
    KB_TRY(KB_RESET(runtime, to->free_manifolds, from->manifolds.count));
    KB_TRY(KB_COPY_ARRAY(runtime, to->free_manifolds, from->free_manifolds));
    KB_TRY(KB_COPY_ARRAY(runtime, to->rolling_impulses, from->rolling_impulses));
    KB_TRY(KB_COPY_ARRAY(runtime, to->events, from->events));
    KB_TRY(KB_RESET(runtime, to->ended, from->info.manifolds + from->sleeping_pair_count));
    KB_TRY(KB_COPY_ARRAY(runtime, to->ended, from->ended));
    KB_TRY(KB_RESERVE(runtime, to->spare_ends, to->ended.capacity / 2));
    KB_TRY(kb_joints_copy(runtime, &to->joints, &from->joints));
    to->sleeping_pair_count = from->sleeping_pair_count;
    to->first_free_pair = from->first_free_pair;
    to->sleeping_count = from->sleeping_count;
    to->info = from->info;
    atomic_store(&to->pending, atomic_load(&from->pending) | KB_AWAKE_LIST_STALE |
                                   KB_ISLAND_PLAN_LOST | KB_FREE_PLAN_STALE);
    return KB_OK;
}

static void free_search(const kb_runtime *runtime, kb_pair_search *search) {
    kb_broadphase_destroy(search->broadphase);
    kb_free_aabb_query(&search->near_awake, runtime);
    kb_free_aabb_query(&search->near_movers, runtime);
    kb_free_pair_list(&search->body_pairs, runtime);
    kb_free_pair_list(&search->part_pairs, runtime);
    KB_FREE_ARRAY(runtime, search->aabbs);
    KB_FREE_ARRAY(runtime, search->movers);
    KB_FREE_ARRAY(runtime, search->mesh_queries);
    KB_FREE_ARRAY(runtime, search->idle_aabbs);
    KB_FREE_ARRAY(runtime, search->meshes);
}

static void free_batch_memory(const kb_runtime *runtime, kb_batch_memory *memory) {
    KB_FREE_ARRAY(runtime, memory->flags);
    KB_FREE_ARRAY(runtime, memory->columns);
    KB_FREE_ARRAY(runtime, memory->bodies);
    KB_FREE_ARRAY(runtime, memory->blocks);
    KB_FREE_ARRAY(runtime, memory->rolling_blocks);
    KB_FREE_ARRAY(runtime, memory->joint_blocks);
}

static void free_plans(const kb_runtime *runtime, kb_island_plan *islands, kb_free_plan *free) {
    KB_FREE_ARRAY(runtime, islands->nodes);
    KB_FREE_ARRAY(runtime, islands->shapes);
    KB_FREE_ARRAY(runtime, islands->groups);
    KB_FREE_ARRAY(runtime, islands->places);
    KB_FREE_ARRAY(runtime, islands->batches);
    KB_FREE_ARRAY(runtime, islands->slots);
    KB_FREE_ARRAY(runtime, islands->blocks);
    KB_FREE_ARRAY(runtime, islands->joint_blocks);
    KB_FREE_ARRAY(runtime, islands->chains);
    free_batch_memory(runtime, &islands->large);
    free_batch_memory(runtime, &islands->small);
    KB_FREE_ARRAY(runtime, free->chunks);
    KB_FREE_ARRAY(runtime, free->blocks);
    KB_FREE_ARRAY(runtime, free->chains);
    KB_FREE_ARRAY(runtime, free->lowest_bodies);
    KB_FREE_ARRAY(runtime, free->bundles);
}

void kb_solver_free(const kb_runtime *runtime, kb_solver *solver) {
    kb_bitset_free(runtime, &solver->edited);
    kb_bitset_free(runtime, &solver->woken);
    kb_table_free(runtime, &solver->colliders.table);
    KB_FREE_ARRAY(runtime, solver->pairs);
    KB_FREE_ARRAY(runtime, solver->sleeping_pairs);
    KB_FREE_ARRAY(runtime, solver->manifolds);
    KB_FREE_ARRAY(runtime, solver->free_manifolds);
    KB_FREE_ARRAY(runtime, solver->rolling_impulses);
    KB_FREE_ARRAY(runtime, solver->events);
    KB_FREE_ARRAY(runtime, solver->ended);
    KB_FREE_ARRAY(runtime, solver->awake);
    KB_FREE_ARRAY(runtime, solver->edited_list);
    KB_FREE_ARRAY(runtime, solver->next_pairs);
    KB_FREE_ARRAY(runtime, solver->woken_pairs);
    KB_FREE_ARRAY(runtime, solver->selected);
    KB_FREE_ARRAY(runtime, solver->spare_ends);
    kb_joints_free(runtime, &solver->joints);
    free_search(runtime, &solver->search);
    free_plans(runtime, &solver->islands, &solver->free);
    *solver = (kb_solver){0};
}

static uint64_t hash_pair(const kb_solver *solver, const kb_contact_pair *pair) {
    if (pair->a == KB_NO_INDEX || !(pair->flags & KB_PAIR_SOLVED))
        return 0;
    const uint32_t names[] = {pair->a, pair->b, pair->triangle, pair->flags & KB_PAIR_TOUCHING};
    return kb_checksum(kb_checksum(0, names, sizeof names), &solver->manifolds.at[pair->manifold],
                       sizeof(kb_manifold));
}

// A sum, so that it does not matter which of the two lists a pair is in, or where.
uint64_t kb_solver_checksum(const kb_solver *solver, uint64_t checksum) {
    for (size_t i = 0; i < solver->pairs.count; i++)
        checksum += hash_pair(solver, &solver->pairs.at[i]);
    for (size_t i = 0; i < solver->sleeping_pairs.count; i++)
        checksum += hash_pair(solver, &solver->sleeping_pairs.at[i].pair);
    return kb_joints_checksum(&solver->joints, checksum);
}
