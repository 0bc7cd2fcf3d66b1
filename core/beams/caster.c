#include "beams/caster.h"

#include "base/grain.h"
#include "base/scratch.h"
#include <stdatomic.h>

#define LEAST_PATHS_PER_JOB 32U
#define LEAST_SHARED_SEGMENTS 128U
#define BEAMS_PER_BLOCK 128U
#define LEAST_SHARED_PLAN 2048U // beams; fewer are planned sooner than other threads can start

typedef struct cast_job {
    const kb_caster *caster;
    kb_raycast_scene scene;
    uint32_t least_rewind, most_rewind;
    char padding[KB_APART_BYTES]; // keeps the totals off the lines that all workers read
    _Atomic uint64_t segments, rays;
} cast_job;

kb_beam kb_default_beam(void) {
    return (kb_beam){.direction = {0, 0, 1},
                     .range = 50,
                     .rays = 1,
                     .count = 1,
                     .layers = KB_ALL_LAYERS,
                     .skip = KB_NO_BODY};
}

static uint32_t member_count(const kb_beam *beam) {
    return beam->pattern == KB_PATTERN_SINGLE ? 1 : beam->count;
}

kb_status kb_check_beam(const kb_beam *beam) {
    if (!kb_is_finite(beam->direction) || kb_magnitude(beam->direction) == 0 ||
        !kb_is_finite(kb_v3(beam->range, beam->spread, beam->width)) || beam->range < 0 ||
        !isfinite(beam->radius) || beam->radius < 0 || beam->rays == 0 ||
        (unsigned)beam->pattern > KB_PATTERN_PARALLEL || member_count(beam) == 0)
        return KB_INVALID_ARGUMENT;
    KB_TRY(kb_check_point(beam->origin));
    bool within = beam->reflections <= KB_MAX_REFLECTIONS && beam->rays <= KB_MAX_RAYS &&
                  member_count(beam) <= KB_MAX_RAYS && beam->rewind <= KB_MAX_REWIND &&
                  beam->radius <= KB_MAX_COORDINATE && fabsf(beam->width) <= KB_MAX_COORDINATE;
    return within ? KB_OK : KB_OVER_LIMIT;
}

// ---- Planning ----
//
// A parallel prefix sum: each block of beams is counted, the counts are summed, and each block then
// lays out its paths.

typedef struct plan_job {
    const kb_caster *caster;
    const kb_beam *beams;
} plan_job;

static kb_beam_block count_block(const kb_beam *beams, uint32_t count) {
    kb_beam_block block = {0};
    for (uint32_t i = 0; i < count; i++) {
        block.status = kb_check_beam(&beams[i]);
        if (block.status != KB_OK)
            break;
        block.paths += member_count(&beams[i]);
        block.points += member_count(&beams[i]) * (beams[i].reflections + 2);
    }
    return block;
}

static void count_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const plan_job *job = context;
    for (uint32_t first = begin; first < end; first += BEAMS_PER_BLOCK)
        job->caster->blocks.at[first / BEAMS_PER_BLOCK] =
            count_block(job->beams + first, kb_min_u32(end - first, BEAMS_PER_BLOCK));
}

static void lay_out_paths(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const plan_job *job = context;
    const kb_beam *beams = job->beams;
    const kb_beam_block before = job->caster->blocks.at[begin / BEAMS_PER_BLOCK];
    uint32_t *first_path = job->caster->first_path.at, path = before.paths, point = before.points;
    kb_path *paths = job->caster->paths.at;
    for (uint32_t i = begin; i < end; i++) {
        first_path[i] = path;
        for (uint32_t member = 0; member < member_count(&beams[i]); member++) {
            paths[path++] = (kb_path){.first = point};
            point += beams[i].reflections + 2;
        }
    }
}

kb_status kb_plan_cast(kb_caster *caster, const kb_runtime *runtime, const kb_beam *beams,
                       uint32_t count) {
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    if (count > 0 && !beams)
        return KB_INVALID_ARGUMENT;
    const uint32_t block_count = (count + BEAMS_PER_BLOCK - 1) / BEAMS_PER_BLOCK;
    const uint32_t grain = count < LEAST_SHARED_PLAN ? LEAST_SHARED_PLAN : BEAMS_PER_BLOCK;
    KB_TRY(KB_RESERVE(runtime, caster->blocks, block_count));
    plan_job job = {caster, beams};
    kb_run(runtime, count, grain, count_blocks, &job);
    size_t path_count = 0, point_count = 0;
    for (kb_beam_block *block = caster->blocks.at; block < caster->blocks.at + block_count;
         block++) {
        const kb_beam_block own = *block;
        KB_TRY(own.status);
        *block = (kb_beam_block){(uint32_t)path_count, (uint32_t)point_count, KB_OK};
        path_count += own.paths;
        point_count += own.points;
    }
    if (path_count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    KB_TRY(KB_RESERVE(runtime, caster->batches, kb_scratch_count(runtime, count, 1)));
    KB_TRY(KB_RESERVE(runtime, caster->first_path, (size_t)count + 1));
    KB_TRY(KB_RESERVE(runtime, caster->paths, path_count));
    KB_TRY(KB_RESERVE(runtime, caster->points, point_count));
    KB_TRY(KB_RESERVE(runtime, caster->bodies, point_count));
    KB_TRY(KB_RESERVE(runtime, caster->normals, point_count));
    KB_TRY(KB_RESERVE(runtime, caster->triangles, point_count));
    kb_run(runtime, count, grain, lay_out_paths, &job);
    caster->first_path.at[count] = (uint32_t)path_count;
    caster->beams = beams;
    caster->beam_count = count;
    caster->most_segments = (uint32_t)(point_count - path_count);
    caster->result = (kb_paths){(uint32_t)path_count,
                                caster->first_path.at,
                                caster->paths.at,
                                caster->points.at,
                                caster->bodies.at,
                                0,
                                0,
                                caster->normals.at,
                                caster->triangles.at};
    return KB_OK;
}

// ---- Casting ----

// The angles of a fan's members, cached for the next fan. All zeros is ready for use.
typedef struct fan {
    uint32_t count;
    float spread;
    float sine[KB_MAX_RAYS], cosine[KB_MAX_RAYS];
} fan;

// A member's position in its pattern is the fraction (member + 1) / (count + 1) - 1/2. As a
// quotient of these two whole numbers it is exactly symmetric: three members have -2/8, 0/8 and
// 2/8.
static float numerator_of(uint32_t member, uint32_t count) {
    return (float)(2 * member + 1) - (float)count;
}

static float denominator_of(uint32_t count) {
    return (float)(2 * count + 2);
}

static void set_fan_angles(fan *f, const kb_beam *beam) {
    if (f->count == beam->count && kb_float_bits(f->spread) == kb_float_bits(beam->spread))
        return;
    f->count = beam->count;
    f->spread = beam->spread;
    for (uint32_t member = 0; member < f->count; member++) {
        float angle = f->spread / denominator_of(f->count) * numerator_of(member, f->count);
        f->sine[member] = kb_sin_degrees(angle);
        f->cosine[member] = kb_cos_degrees(angle);
    }
}

enum {
    BEAMS_PER_PASS = 32
};

// kb_normalize for the directions of some beams, none of which is zero. The compiler vectorises the
// second loop, which has all the divisions.
static void normalize_directions(const kb_beam *beams, size_t count,
                                 float columns[3][BEAMS_PER_PASS]) {
    for (size_t i = 0; i < count; i++) {
        columns[0][i] = beams[i].direction.x;
        columns[1][i] = beams[i].direction.y;
        columns[2][i] = beams[i].direction.z;
    }
    for (size_t i = 0; i < count; i++) {
        kb_vec3 d = {columns[0][i], columns[1][i], columns[2][i]};
        const float largest = kb_magnitude(d);
        d = kb_v3(d.x / largest, d.y / largest, d.z / largest);
        const float length = kb_length(d);
        columns[0][i] = d.x / length;
        columns[1][i] = d.y / length;
        columns[2][i] = d.z / length;
    }
}

static void add_pattern(kb_beam_batch *batch, fan *f, const kb_beam *beam, kb_vec3 ahead,
                        uint32_t first_path) {
    uint32_t count = member_count(beam);
    if (beam->pattern == KB_PATTERN_FAN)
        set_fan_angles(f, beam);
    for (uint32_t member = 0; member < count; member++) {
        kb_vec3 origin = beam->origin, direction = ahead;
        if (beam->pattern == KB_PATTERN_FAN) {
            direction.x = ahead.x * f->cosine[member] + ahead.z * f->sine[member];
            direction.z = ahead.z * f->cosine[member] - ahead.x * f->sine[member];
        } else if (beam->pattern == KB_PATTERN_PARALLEL) {
            origin =
                kb_add_scaled(origin, kb_frame_of(ahead).right,
                              beam->width * numerator_of(member, count) / denominator_of(count));
        }
        kb_add_path(batch, beam, &origin, &direction, first_path + member);
    }
}

static void cast_beams(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    cast_job *job = context;
    const kb_caster *caster = job->caster;
    kb_beam_batch *batch = &caster->batches.at[worker];
    kb_open_beam_batch(batch, &job->scene,
                       (kb_path_output){caster->paths.at, caster->points.at, caster->bodies.at,
                                        caster->normals.at, caster->triangles.at});
    fan last_fan = {0};
    for (uint32_t first = begin; first < end; first += BEAMS_PER_PASS) {
        const uint32_t count = kb_min_u32(end - first, BEAMS_PER_PASS);
        float ahead[3][BEAMS_PER_PASS];
        normalize_directions(caster->beams + first, count, ahead);
        for (uint32_t i = 0; i < count; i++) {
            const kb_beam *beam = &caster->beams[first + i];
            const kb_vec3 direction = {ahead[0][i], ahead[1][i], ahead[2][i]};
            const uint32_t path = caster->result.first_path[first + i];
            __builtin_prefetch(&caster->beams[kb_min_u32(first + i + BEAMS_PER_PASS, end - 1)]);
            if (beam->rewind < job->least_rewind || beam->rewind > job->most_rewind)
                continue;
            if (beam->pattern == KB_PATTERN_SINGLE)
                kb_add_path(batch, beam, &beam->origin, &direction, path);
            else
                add_pattern(batch, &last_fan, beam, direction, path);
        }
    }
    kb_trace_paths(batch);
    atomic_fetch_add(&job->segments, batch->segments);
    atomic_fetch_add(&job->rays, batch->rays_cast);
}

void kb_cast(kb_caster *caster, const kb_runtime *runtime, const kb_scene *scene,
             uint32_t least_rewind, uint32_t most_rewind) {
    cast_job job = {.caster = caster,
                    .scene = kb_make_raycast_scene(scene, runtime->isa),
                    .least_rewind = least_rewind,
                    .most_rewind = most_rewind};
    if (caster->beam_count > 0) {
        // About one batch of paths for each job, or less where workers would otherwise be idle.
        // Paths differ much in cost, so there are twice as many jobs as in other loops.
        uint32_t paths =
            kb_grain_for(runtime, caster->result.count / 2, LEAST_PATHS_PER_JOB, KB_BATCH_QUERIES);
        uint64_t grain = (uint64_t)paths * caster->beam_count / caster->result.count;
        if (caster->most_segments < LEAST_SHARED_SEGMENTS)
            grain = caster->beam_count;
        kb_run_with_scratch(runtime, caster->beam_count, (uint32_t)grain, cast_beams, &job);
    }
    caster->result.segments += job.segments;
    caster->result.rays += job.rays;
}

void kb_free_caster(kb_caster *caster, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, caster->batches);
    KB_FREE_ARRAY(runtime, caster->blocks);
    KB_FREE_ARRAY(runtime, caster->first_path);
    KB_FREE_ARRAY(runtime, caster->paths);
    KB_FREE_ARRAY(runtime, caster->points);
    KB_FREE_ARRAY(runtime, caster->bodies);
    KB_FREE_ARRAY(runtime, caster->normals);
    KB_FREE_ARRAY(runtime, caster->triangles);
}
