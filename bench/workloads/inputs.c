#include "workloads/inputs.h"

#include "workloads/mesh_rays.h"
#include "workloads/streams.h"

#include <stdlib.h>

void kb_generate_queries(kb_query *queries, uint32_t count, const kb_field *field, uint64_t seed) {
    kb_random random = kb_open_stream(seed, KB_STREAM_QUERIES);
    for (uint32_t i = 0; i < count; i++)
        queries[i] = kb_sphere_query(kb_field_point(field, &random), 1.8F);
}

static kb_beam reflecting_beam(kb_vec3 origin, kb_vec3 direction, float range) {
    kb_beam beam = kb_default_beam();
    beam.origin = origin;
    beam.direction = direction;
    beam.range = range;
    beam.reflections = 4;
    return beam;
}

static kb_beam random_beam(kb_random *random, kb_vec3 origin) {
    return reflecting_beam(origin, kb_random_direction(random), 50);
}

kb_status kb_generate_beams(kb_beam *beams, uint32_t count, const kb_field *field, uint64_t seed) {
    kb_vec3 *origins = malloc(sizeof *origins * count);
    if (!origins)
        return KB_OUT_OF_MEMORY;
    kb_random random = kb_open_stream(seed, KB_STREAM_BEAMS);
    kb_status status = kb_field_free_points(field, &random, origins, count);
    for (uint32_t i = 0; i < count && status == KB_OK; i++)
        beams[i] = random_beam(&random, origins[i]);
    free(origins);
    return status;
}

void kb_generate_level_beams(kb_beam *beams, uint32_t count, const kb_level *level, uint64_t seed) {
    kb_random random = kb_open_stream(seed, KB_STREAM_BEAMS);
    for (uint32_t i = 0; i < count; i++)
        beams[i] = random_beam(&random, kb_level_free_point(level, &random));
}

kb_status kb_generate_mesh_beams(kb_beam *beams, const kb_mesh *mesh, uint64_t seed) {
    kb_mesh_rays rays;
    kb_status status = kb_generate_mesh_rays(&rays, KB_RAYS_FROM_SURFACES, mesh, seed);
    for (uint32_t i = 0; i < rays.count; i++)
        beams[i] = reflecting_beam(kb_mesh_ray_origin(&rays, i), kb_mesh_ray_direction(&rays, i),
                                   rays.range[i]);
    kb_free_mesh_rays(&rays);
    return status;
}

kb_status kb_generate_fans(kb_beam *fans, uint32_t count, const kb_field *field, uint64_t seed) {
    kb_status status = kb_generate_beams(fans, count, field, seed);
    for (uint32_t i = 0; i < count && status == KB_OK; i++) {
        fans[i].pattern = KB_PATTERN_FAN;
        fans[i].count = 5;
        fans[i].spread = 30;
        fans[i].rays = 5;
        fans[i].radius = 0.2F;
    }
    return status;
}

// Places the body at a random stretch of its rope, heading in a random direction.
static void place(kb_tether *tether, kb_random *random, float least_stretch, float most_stretch) {
    tether->anchor = kb_random_point(random, kb_v3(-100, -100, -100), kb_v3(100, 100, 100));
    tether->length = kb_random_between(random, 2, 9);
    kb_vec3 outward = kb_random_direction(random);
    float stretch = kb_random_between(random, least_stretch, most_stretch);
    tether->position = kb_add_scaled(tether->anchor, outward, tether->length * stretch);
    kb_vec3 heading = kb_random_direction(random);
    tether->velocity = kb_scale(heading, kb_random_between(random, 2, 12));
}

void kb_generate_tethers(kb_tether *tethers, uint32_t count, uint64_t seed) {
    kb_random random = kb_open_stream(seed, KB_STREAM_TETHERS);
    for (uint32_t i = 0; i < count; i++) {
        kb_tether tether = {.segments = 1, .rope_mass = 1};
        place(&tether, &random, 0.5F, 1.5F);
        tether.mass = kb_random_between(&random, 1, 4);
        tether.stiffness = kb_random_between(&random, 20, 100);
        tether.damping = kb_random_between(&random, 0.5F, 2);
        tether.tangential_damping = kb_random_between(&random, 0.1F, 0.5F);
        tethers[i] = tether;
    }
}

uint32_t kb_chain_count(uint32_t segments) {
    return segments / KB_WORKLOAD_ROPE_SEGMENTS + (segments % KB_WORKLOAD_ROPE_SEGMENTS != 0);
}

void kb_generate_chains(kb_tether *chains, uint32_t segments, uint64_t seed) {
    kb_random random = kb_open_stream(seed, KB_STREAM_TETHERS);
    for (; segments > 0; segments -= chains++->segments) {
        // At 32 segments, 4 substeps allow 2.5 N/m and 0.05 N·s/m for each kilogram of rope.
        kb_tether chain = {.rope_mass = 20};
        chain.segments =
            segments < KB_WORKLOAD_ROPE_SEGMENTS ? segments : KB_WORKLOAD_ROPE_SEGMENTS;
        place(&chain, &random, 0.8F, 1.2F);
        chain.mass = kb_random_between(&random, 1, 4);
        chain.stiffness = kb_random_between(&random, 30, 48);
        chain.damping = kb_random_between(&random, 0.4F, 0.8F);
        chain.tangential_damping = kb_random_between(&random, 0.05F, 0.15F);
        *chains = chain;
    }
}

static kb_status add_bodies(kb_world *world, const kb_tether *tethers, uint32_t count,
                            kb_body_id *ids) {
    kb_body_def *defs = malloc(sizeof *defs * count);
    if (!defs)
        return KB_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        defs[i] = kb_default_body_def();
        defs[i].position = tethers[i].position;
        defs[i].velocity = tethers[i].velocity;
        defs[i].mass = tethers[i].mass;
    }
    kb_status status = kb_world_add_bodies(world, defs, count, ids);
    free(defs);
    return status;
}

static kb_status add_ropes(kb_world *world, const kb_tether *tethers, uint32_t count,
                           const kb_body_id *bodies) {
    kb_rope_def *defs = malloc(sizeof *defs * count);
    if (!defs)
        return KB_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        defs[i] = kb_default_rope_def();
        defs[i].body = bodies[i];
        defs[i].anchor = tethers[i].anchor;
        defs[i].length = tethers[i].length;
        defs[i].stiffness = tethers[i].stiffness;
        defs[i].damping = tethers[i].damping;
        defs[i].tangential_damping = tethers[i].tangential_damping;
        defs[i].segments = tethers[i].segments;
        defs[i].mass = tethers[i].rope_mass;
    }
    kb_status status = kb_world_add_ropes(world, defs, count, NULL);
    free(defs);
    return status;
}

kb_status kb_add_tethers(kb_world *world, const kb_tether *tethers, uint32_t count) {
    kb_body_id *bodies = malloc(sizeof *bodies * count);
    if (!bodies)
        return KB_OUT_OF_MEMORY;
    kb_status status = add_bodies(world, tethers, count, bodies);
    if (status == KB_OK)
        status = add_ropes(world, tethers, count, bodies);
    free(bodies);
    return status;
}

kb_body_def kb_floor(float half_side) {
    kb_body_def floor = kb_default_body_def();
    floor.shape = KB_SHAPE_BOX;
    floor.type = KB_BODY_STATIC;
    floor.half_extents = kb_v3(half_side, 1, half_side);
    floor.position = kb_v3(0, -1, 0);
    return floor;
}

void kb_generate_job_lengths(uint16_t *rounds, uint32_t count, uint64_t seed) {
    kb_random random = kb_open_stream(seed, KB_STREAM_JOBS);
    for (uint32_t i = 0; i < count; i++) {
        bool is_long = kb_random_below(&random, 8) == 0;
        uint32_t spread = kb_random_below(&random, is_long ? 341 : 41);
        rounds[i] = (uint16_t)((is_long ? 100 : 10) + spread);
    }
}
