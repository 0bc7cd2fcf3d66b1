// Rays at a mesh. Only distances are compared, so a tie between two triangles needs no rule. Where
// they differ, brute force decides: a ray that passes within rounding of an edge, or starts or ends
// within it of a triangle, may hit that triangle or miss it.
#include "variants/checks/checks.h"

#include "geometry/bounds.h"
#include "workloads/mesh_rays.h"

#include <stdio.h>

typedef struct checked_ray {
    const kb_mesh *mesh;
    kb_vec3 origin, direction;
    float range, rounding;
} checked_ray;

static float reach_of(const kb_mesh *mesh) {
    float reach = 0;
    for (size_t i = 0; i < (size_t)3 * mesh->triangle_count; i++)
        reach = kb_max(reach, kb_magnitude(mesh->vertices[mesh->indices[i]]));
    return reach;
}

static checked_ray ray_at(const kb_task *task, uint32_t index, float reach) {
    kb_vec3 origin = kb_view_vector(task->rays.origin, index);
    return (checked_ray){&task->mesh, origin, kb_view_vector(task->rays.direction, index),
                         task->rays.range[index],
                         KB_ROUNDING * kb_max(reach, kb_magnitude(origin))};
}

// Of the part of the ray between two distances, and measured from the first.
static kb_hit_interval hit_between(const checked_ray *ray, float near, float far) {
    return kb_brute_force_hit(ray->mesh, kb_add_scaled(ray->origin, ray->direction, near),
                              ray->direction, far - near, ray->rounding);
}

static void describe_ray(const kb_trial *trial, uint32_t index, const checked_ray *ray,
                         const char *theirs, const char *ours) {
    kb_describe_error(trial->mismatch, "ray %u %s, and ours %s: from %s along %s, range %.9g",
                      index, theirs, ours, kb_write_point(ray->origin).text,
                      kb_write_point(ray->direction).text, ray->range);
}

static kb_point_text write_hit(float distance, float range) {
    kb_point_text text = {"misses"};
    if (isnan(distance))
        return (kb_point_text){"has no distance, or a NaN"};
    if (distance < range)
        snprintf(text.text, sizeof text.text, "hits at %.9g m", distance);
    return text;
}

// A hit must be on a triangle, and the ray must not pass through any other before it.
static bool is_possible(const checked_ray *ray, float distance, float tolerance) {
    if (!(distance >= -tolerance))
        return false;
    float end = kb_min(distance, ray->range);
    if (hit_between(ray, 0, ray->range).most < end - tolerance)
        return false;
    return distance >= ray->range ||
           !isinf(hit_between(ray, kb_max(end - tolerance, 0), end + tolerance).least);
}

static uint64_t fingerprint_distances(const kb_task *input, const kb_task *answer) {
    return kb_checksum(0, answer->distance, sizeof(float) * input->rays.count);
}

static kb_status compare_distances(const kb_trial *trial) {
    float reach = reach_of(&trial->ours->mesh);
    for (uint32_t i = 0; i < trial->ours->rays.count; i++) {
        checked_ray ray = ray_at(trial->ours, i, reach);
        float ours = trial->ours->distance[i], theirs = trial->theirs->distance[i];
        float tolerance = trial->is_exact ? 0 : KB_TOLERANCE + ray.rounding;
        if (fabsf((theirs > ray.range ? ray.range : theirs) - ours) <= tolerance ||
            (!trial->is_exact && is_possible(&ray, theirs, tolerance)))
            continue;
        describe_ray(trial, i, &ray, write_hit(theirs, ray.range).text,
                     write_hit(ours, ray.range).text);
        break;
    }
    return KB_OK;
}

const kb_check kb_closest_hit_check = {fingerprint_distances, compare_distances};

static uint64_t fingerprint_blocked(const kb_task *input, const kb_task *answer) {
    return kb_checksum(0, answer->blocked, input->rays.count);
}

static bool may_answer(const checked_ray *ray, bool blocked) {
    if (blocked)
        return !isinf(hit_between(ray, -KB_TOLERANCE, ray->range + KB_TOLERANCE).least);
    return isinf(hit_between(ray, KB_TOLERANCE, ray->range - KB_TOLERANCE).most);
}

// The answers are read as bytes, since one that was not written is neither true nor false.
static kb_status compare_blocked(const kb_trial *trial) {
    static const char *const words[] = {"is clear", "is blocked", "has no answer"};
    const uint8_t *answers = (const uint8_t *)trial->theirs->blocked;
    float reach = reach_of(&trial->ours->mesh);
    for (uint32_t i = 0; i < trial->ours->rays.count; i++) {
        checked_ray ray = ray_at(trial->ours, i, reach);
        uint32_t ours = trial->ours->blocked[i], theirs = kb_min_u32(answers[i], 2);
        if (theirs == ours || (!trial->is_exact && theirs < 2 && may_answer(&ray, theirs)))
            continue;
        describe_ray(trial, i, &ray, words[theirs], words[ours]);
        break;
    }
    return KB_OK;
}

const kb_check kb_any_hit_check = {fingerprint_blocked, compare_blocked};
