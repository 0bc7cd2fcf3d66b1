#include "beams/caster.h"

#include "beams/batch.h"
#include <stdatomic.h>

// A first stretch, in mean distances between bounding boxes. A longer one tests more that lies
// behind the hit; a shorter one walks down from the root more often.
static const float window_in_free_paths = 2.5F;

typedef struct cast_job {
    const kb_caster *caster;
    kb_cast_setting setting;
    uint32_t least_rewind, most_rewind;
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

kb_status kb_plan_cast(kb_caster *caster, const kb_runtime *runtime, const kb_beam *beams,
                       uint32_t count) {
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    if (count > 0 && !beams)
        return KB_INVALID_ARGUMENT;
    size_t path_count = 0, point_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        KB_TRY(kb_check_beam(&beams[i]));
        path_count += member_count(&beams[i]);
        point_count += (size_t)member_count(&beams[i]) * (beams[i].reflections + 2);
    }
    if (path_count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    KB_TRY(kb_reserve(runtime, &caster->batches, runtime->scheduler.workers * sizeof(kb_batch)));
    KB_TRY(kb_reserve(runtime, &caster->first_path, ((size_t)count + 1) * sizeof(uint32_t)));
    KB_TRY(kb_reserve(runtime, &caster->paths, path_count * sizeof(kb_path)));
    KB_TRY(kb_reserve(runtime, &caster->points, point_count * sizeof(kb_vec3)));
    KB_TRY(kb_reserve(runtime, &caster->bodies, point_count * sizeof(uint32_t)));

    uint32_t *first_path = caster->first_path.data;
    kb_path *paths = caster->paths.data;
    uint32_t path = 0, point = 0;
    for (uint32_t i = 0; i < count; i++) {
        first_path[i] = path;
        for (uint32_t member = 0; member < member_count(&beams[i]); member++) {
            paths[path++] = (kb_path){.first = point};
            point += beams[i].reflections + 2;
        }
    }
    first_path[count] = path;
    caster->beams = beams;
    caster->beam_count = count;
    caster->result =
        (kb_paths){path, first_path, paths, caster->points.data, caster->bodies.data, 0, 0};
    return KB_OK;
}

// The turns of a fan's members, kept while fans are alike. All zeros is ready for use.
typedef struct fan {
    uint32_t count;
    float spread;
    float sine[KB_MAX_RAYS], cosine[KB_MAX_RAYS];
} fan;

// A member's share of a pattern is steps / whole: (member + 1) / (count + 1) - 1/2, in a form that
// is exactly symmetric.
static float steps_of(uint32_t member, uint32_t count) {
    return (float)(2 * member + 1) - (float)count;
}

static float whole_of(uint32_t count) {
    return (float)(2 * count + 2);
}

static void open_fan(fan *f, const kb_beam *beam) {
    if (f->count == beam->count && kb_float_bits(f->spread) == kb_float_bits(beam->spread))
        return;
    f->count = beam->count;
    f->spread = beam->spread;
    for (uint32_t member = 0; member < f->count; member++) {
        float angle = f->spread / whole_of(f->count) * steps_of(member, f->count);
        f->sine[member] = kb_sin_degrees(angle);
        f->cosine[member] = kb_cos_degrees(angle);
    }
}

static void launch_pattern(kb_batch *batch, fan *f, const kb_beam *beam, uint32_t first_path) {
    kb_vec3 ahead = kb_normalize(beam->direction);
    uint32_t count = member_count(beam);
    if (beam->pattern == KB_PATTERN_FAN)
        open_fan(f, beam);
    for (uint32_t member = 0; member < count; member++) {
        kb_vec3 origin = beam->origin, direction = ahead;
        if (beam->pattern == KB_PATTERN_FAN) {
            direction.x = ahead.x * f->cosine[member] + ahead.z * f->sine[member];
            direction.z = ahead.z * f->cosine[member] - ahead.x * f->sine[member];
        } else if (beam->pattern == KB_PATTERN_PARALLEL) {
            origin = kb_add_scaled(origin, kb_frame_of(ahead).right,
                                   beam->width * steps_of(member, count) / whole_of(count));
        }
        kb_launch(batch, beam, origin, direction, first_path + member);
    }
}

static void cast_beams(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    cast_job *job = context;
    const kb_caster *caster = job->caster;
    kb_batch *batch = (kb_batch *)caster->batches.data + worker;
    kb_open_batch(batch, &job->setting);
    fan last_fan = {0};
    for (uint32_t i = begin; i < end; i++) {
        const kb_beam *beam = &caster->beams[i];
        __builtin_prefetch(&caster->beams[kb_min_u32(i + 16, end - 1)]);
        if (beam->rewind >= job->least_rewind && beam->rewind <= job->most_rewind)
            launch_pattern(batch, &last_fan, beam, caster->result.first_path[i]);
    }
    kb_fly(batch);
    atomic_fetch_add(&job->segments, batch->segments);
    atomic_fetch_add(&job->rays, batch->rays_cast);
}

// Sizes the search from the scenery itself. Neither figure can change an answer.
static void survey(kb_cast_setting *setting) {
    const kb_geometry *parts[2] = {setting->scenery.solids, setting->scenery.triangles};
    const kb_vec3 far = {0x1p60F, 0x1p60F, 0x1p60F}; // its square is still finite
    kb_vec3 low = far, high = kb_scale(far, -1);
    float cross_section = 0;
    for (int i = 0; i < 2; i++) {
        if (parts[i]->tree.item_count == 0)
            continue;
        const kb_aabb *box = kb_node_aabb(&parts[i]->tree, parts[i]->tree.root);
        low = kb_lowest(low, kb_v3(box->low[0], box->low[1], box->low[2]));
        high = kb_highest(high, kb_v3(box->high[0], box->high[1], box->high[2]));
        cross_section += parts[i]->cross_section;
    }
    low = kb_highest(low, kb_scale(far, -1));
    high = kb_lowest(high, far);
    kb_vec3 size = kb_highest(kb_sub(high, low), kb_v3(0, 0, 0));
    setting->ball = (kb_ball){kb_scale(kb_add(low, high), 0.5F), 0.51F * kb_length(size) + 1};
    float free_path = size.x * size.y * size.z / kb_max(cross_section, KB_LEAST_SLOPE);
    setting->window = kb_min(window_in_free_paths * free_path, 4 * setting->ball.radius);
}

void kb_cast(kb_caster *caster, const kb_runtime *runtime, kb_scenery scenery,
             uint32_t least_rewind, uint32_t most_rewind) {
    cast_job job = {.caster = caster,
                    .setting = {.isa = runtime->isa,
                                .scenery = scenery,
                                .paths = caster->paths.data,
                                .points = caster->points.data,
                                .bodies = caster->bodies.data},
                    .least_rewind = least_rewind,
                    .most_rewind = most_rewind};
    survey(&job.setting);
    if (caster->beam_count > 0) {
        uint64_t grain = (uint64_t)KB_BATCH_FLIGHTS * caster->beam_count / caster->result.count;
        kb_run(runtime, caster->beam_count, (uint32_t)grain, cast_beams, &job);
    }
    caster->result.segments += job.segments;
    caster->result.rays += job.rays;
}

void kb_free_caster(kb_caster *caster, const kb_runtime *runtime) {
    kb_free_buffer(runtime, &caster->batches);
    kb_free_buffer(runtime, &caster->first_path);
    kb_free_buffer(runtime, &caster->paths);
    kb_free_buffer(runtime, &caster->points);
    kb_free_buffer(runtime, &caster->bodies);
}
