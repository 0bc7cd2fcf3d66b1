// Beams among spheres and boxes. Each bounce off a sphere multiplies a rounding error, so two right
// paths can end far apart. A path that is not ours is therefore checked on its own, one segment at
// a time: its direction, what it passes through, and where it ends.
#include "variants/checks/checks.h"

#include "base/base.h"
#include "workloads/inputs.h"

typedef struct checked_path {
    const kb_beam *beam;
    const kb_vec3 *points;
    const uint32_t *bodies;
    uint32_t point_count, hit_count;
} checked_path;

typedef struct scenery {
    kb_shapes shapes;
    kb_index *index;
    float tolerance;
} scenery;

static checked_path path_at(const kb_task *input, const kb_paths *paths, uint32_t beam) {
    kb_path path = paths->paths[beam];
    return (checked_path){&input->beams[beam], paths->points + path.first,
                          paths->bodies + path.first, path.point_count, path.hit_count};
}

static uint64_t fingerprint_paths(const kb_task *input, const kb_task *answer) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < KB_WORKLOAD_BEAMS; i++) {
        checked_path path = path_at(input, &answer->paths, i);
        hash = kb_checksum(hash + path.hit_count, path.points, sizeof(kb_vec3) * path.point_count);
        hash = kb_checksum(hash, path.bodies, sizeof(uint32_t) * path.point_count);
    }
    return hash;
}

static bool same_path(const checked_path *a, const checked_path *b, float tolerance) {
    bool same = a->point_count == b->point_count && a->hit_count == b->hit_count;
    for (uint32_t i = 0; same && i < a->point_count; i++)
        same = a->bodies[i] == b->bodies[i] &&
               kb_length(kb_sub(a->points[i], b->points[i])) <= tolerance;
    return same;
}

// The distance from a convex solid is a convex function along a line, so a ternary search finds it.
static float least_distance(const kb_checked_solid *solid, kb_vec3 from, kb_vec3 to) {
    for (int round = 0; round < 40; round++) {
        kb_vec3 third = kb_scale(kb_sub(to, from), 1.0F / 3);
        kb_vec3 early = kb_add(from, third), late = kb_sub(to, third);
        if (kb_signed_distance(solid, early) < kb_signed_distance(solid, late))
            to = late;
        else
            from = early;
    }
    return kb_signed_distance(solid, from);
}

// A beam ignores a solid that it starts in, or on.
static bool passes_through_a_body(const scenery *s, kb_vec3 from, kb_vec3 to) {
    kb_vec3 offset = kb_sub(to, from);
    kb_ray_def ray = {from, offset, kb_length(offset), KB_ALL_LAYERS, KB_NO_BODY};
    kb_ray_hit hit;
    if (kb_index_closest_hit(s->index, &ray, &hit) != KB_OK || hit.body == KB_NO_BODY)
        return false;
    kb_checked_solid solid = kb_solid_at(&s->shapes, hit.body);
    return kb_signed_distance(&solid, from) > s->tolerance &&
           least_distance(&solid, from, to) < -s->tolerance;
}

// False on an edge of a box, where the normal may be either face's.
static bool find_normal(const kb_checked_solid *solid, kb_vec3 point, float tolerance,
                        kb_vec3 *normal) {
    kb_vec3 offset = kb_sub(point, solid->centre);
    *normal = kb_normalize(offset);
    if (solid->is_sphere)
        return true;
    kb_vec3 depth = kb_sub(solid->half, kb_abs(kb_to_local(solid->axes, offset)));
    bool on_x = depth.x <= 2 * tolerance, on_y = depth.y <= 2 * tolerance;
    bool on_z = depth.z <= 2 * tolerance;
    *normal = kb_to_world(solid->axes, kb_v3(on_x, on_y, on_z));
    return on_x + on_y + on_z == 1;
}

// Where two bodies meet, a beam may reflect off both at once.
static bool is_in_a_corner(const scenery *s, kb_vec3 point) {
    kb_query query = kb_sphere_query(point, 2 * s->tolerance);
    kb_overlaps found;
    return kb_index_query(s->index, &query, 1, &found) == KB_OK && found.first[1] > 1;
}

// Each point may be off by the tolerance, which turns a short segment or a small sphere's normal.
static bool reflects(const scenery *s, const checked_path *path, uint32_t at) {
    const kb_vec3 *point = path->points + at;
    kb_checked_solid solid = kb_solid_at(&s->shapes, path->bodies[at]);
    kb_vec3 in = kb_sub(point[0], point[-1]), out = kb_sub(point[1], point[0]), normal;
    if (!find_normal(&solid, *point, s->tolerance, &normal))
        return true;
    float slack =
        4 * s->tolerance *
        (1 / kb_length(in) + 1 / kb_length(out) + (solid.is_sphere ? 1 / solid.half.x : 0));
    in = kb_normalize(in);
    kb_vec3 mirrored = kb_add_scaled(in, normal, -2 * kb_dot(in, normal));
    return kb_length(kb_sub(kb_normalize(out), mirrored)) <= slack || is_in_a_corner(s, *point);
}

static bool follows_the_beam(const checked_path *path, float tolerance) {
    kb_vec3 offset = kb_sub(path->points[1], path->beam->origin);
    kb_vec3 aim = kb_scale(kb_normalize(path->beam->direction), kb_length(offset));
    return kb_length(kb_sub(path->points[0], path->beam->origin)) <= tolerance &&
           kb_length(kb_sub(offset, aim)) <= tolerance;
}

// Of the segment that ends at point `end`; NULL when it is right.
static const char *fault_of_segment(const scenery *s, const checked_path *path, uint32_t end) {
    if (kb_check_point(path->points[end]) != KB_OK)
        return "is not a point of the world";
    if (end == 1 && !follows_the_beam(path, s->tolerance))
        return "is not on the beam's line";
    if (end > 1 && !reflects(s, path, end - 1))
        return "is not where the point before reflects to";
    if (passes_through_a_body(s, path->points[end - 1], path->points[end]))
        return "is reached only through a body";
    if (end > path->hit_count)
        return NULL;
    if (path->bodies[end] >= s->shapes.count)
        return "names no body";
    kb_checked_solid solid = kb_solid_at(&s->shapes, path->bodies[end]);
    bool is_on = fabsf(kb_signed_distance(&solid, path->points[end])) <= s->tolerance;
    return is_on ? NULL : "is not on the body that it names";
}

// NULL when the path is right. Otherwise `*at` is the point where it goes wrong.
static const char *fault_of_path(const scenery *s, const checked_path *path, uint32_t *at) {
    uint32_t segments = path->point_count - 1, most = path->beam->reflections + 1;
    if (segments > most || path->hit_count > segments || path->hit_count + 1 < segments)
        return "begins a path whose counts of points and hits do not fit";
    for (*at = 1; *at <= segments; ++*at) {
        const char *fault = fault_of_segment(s, path, *at);
        if (fault)
            return fault;
    }
    *at = segments;
    float unused = path->beam->range - kb_path_length(path->points, path->point_count);
    float slack = 2 * s->tolerance * (float)segments;
    if (unused < -slack)
        return "is beyond the beam's range";
    return unused > slack && path->hit_count < most ? "ends the path too soon" : NULL;
}

// With no index, only our own paths pass.
static void find_mismatch(const kb_trial *trial, const scenery *s) {
    for (uint32_t i = 0; i < KB_WORKLOAD_BEAMS; i++) {
        checked_path ours = path_at(trial->ours, &trial->ours->paths, i);
        checked_path theirs = path_at(trial->ours, &trial->theirs->paths, i);
        if (same_path(&ours, &theirs, s->tolerance))
            continue;
        uint32_t at = 0;
        if (theirs.point_count < 2) {
            kb_describe_error(trial->mismatch, "beam %u has no path", i);
            return;
        }
        const char *fault = s->index ? fault_of_path(s, &theirs, &at) : "begins another path";
        if (!fault)
            continue;
        kb_describe_error(trial->mismatch, "point %u of beam %u, %s, %s: from %s along %s", at, i,
                          kb_write_point(theirs.points[at]).text, fault,
                          kb_write_point(theirs.beam->origin).text,
                          kb_write_point(theirs.beam->direction).text);
        return;
    }
}

// A mesh takes only our own variants, which are exact.
static kb_status compare_paths(const kb_trial *trial) {
    const kb_field *field = trial->ours->field;
    scenery s = {.shapes = kb_field_shapes(field)};
    kb_status status = KB_OK;
    if (!trial->is_exact && field->count > 0) {
        s.tolerance = KB_TOLERANCE + KB_ROUNDING * field->side;
        KB_TRY(kb_index_create(trial->runtime, &s.index));
        status = kb_index_set_shapes(s.index, &s.shapes);
    }
    if (status == KB_OK)
        find_mismatch(trial, &s);
    kb_index_destroy(s.index);
    return status;
}

const kb_check kb_path_check = {fingerprint_paths, compare_paths};
