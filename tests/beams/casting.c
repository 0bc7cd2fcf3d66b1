#include "casting.h"

static kb_index *last_index;

kb_beam beam_of(kb_vec3 origin, kb_vec3 direction, uint32_t reflections) {
    kb_beam beam = kb_default_beam();
    beam.origin = origin;
    beam.direction = direction;
    beam.reflections = reflections;
    return beam;
}

kb_beam thickened(kb_beam beam, float radius, uint32_t rays) {
    beam.radius = radius;
    beam.rays = rays;
    return beam;
}

vec rim_offset(const kb_beam *beam, vec direction, uint32_t ray) {
    if (ray == 0)
        return (vec){0, 0, 0};
    bool vertical = direction.x == 0 && direction.z == 0;
    vec right = vertical ? unit_axis(0) : unit(cross(unit_axis(1), direction));
    vec up = cross(unit(direction), right);
    double angle = 360 * RADIANS_PER_DEGREE * (ray - 1) / (beam->rays - 1);
    return along(times(right, beam->radius * cos(angle)), up, beam->radius * sin(angle));
}

path_view path_at(const kb_paths *paths, uint32_t index) {
    assert_true(index < paths->count);
    kb_path path = paths->paths[index];
    return (path_view){paths->points + path.first, paths->bodies + path.first, path.point_count,
                       path.hit_count};
}

uint64_t paths_checksum(const kb_paths *paths) {
    uint64_t checksum = paths->segments << 32 ^ paths->rays;
    for (uint32_t i = 0; i < paths->count; i++) {
        path_view path = path_at(paths, i);
        checksum = kb_checksum(checksum, &path.hit_count, sizeof path.hit_count);
        checksum = kb_checksum(checksum, path.points, path.point_count * sizeof *path.points);
        checksum = kb_checksum(checksum, path.bodies, path.point_count * sizeof *path.bodies);
    }
    return checksum;
}

uint64_t cast_afresh(const kb_runtime *runtime, const void *input) {
    const batch *work = input;
    kb_index *index = make_index(runtime, work->scene);
    kb_paths paths;
    assert_ok_on_retry(kb_index_cast(index, work->beams, work->count, &paths));
    uint64_t checksum = paths_checksum(&paths);
    kb_index_destroy(index);
    return checksum;
}

static void check_form(const kb_beam *beam, path_view path) {
    bool ran_out = path.hit_count <= beam->reflections;
    assert_in_range(path.hit_count, 0, beam->reflections + 1);
    assert_in_range(path.point_count, path.hit_count + 1, path.hit_count + 1 + ran_out);
    for (uint32_t i = 0; i < path.point_count; i++) {
        assert_int_equal(path.bodies[i] != KB_NO_BODY, i >= 1 && i <= path.hit_count);
        assert_true(isfinite(norm(widen(path.points[i]))));
    }
}

kb_paths cast_all(const test_scene *scene, const kb_beam *beams, uint32_t count) {
    kb_index_destroy(last_index);
    last_index = NULL;
    last_index = make_index(runtime_at(0), scene);
    kb_paths paths;
    assert_ok(kb_index_cast(last_index, beams, count, &paths));
    uint32_t next = 0;
    uint64_t segments = 0;
    for (uint32_t i = 0; i < count; i++) {
        assert_int_equal(paths.first_path[i], next);
        next += beams[i].pattern == KB_PATTERN_SINGLE ? 1 : beams[i].count;
        assert_int_equal(paths.first_path[i + 1], next);
        for (uint32_t member = paths.first_path[i]; member < next; member++) {
            check_form(&beams[i], path_at(&paths, member));
            segments += path_at(&paths, member).point_count - 1;
        }
    }
    assert_int_equal(paths.count, next);
    assert_int_equal(paths.segments, segments);
    expect_checksum_everywhere(cast_afresh, &(batch){scene, beams, count}, paths_checksum(&paths));
    return paths;
}

path_view cast_one(const test_scene *scene, kb_beam beam) {
    kb_paths paths = cast_all(scene, &beam, 1);
    return path_at(&paths, 0);
}

int stop_casting(void **state) {
    kb_index_destroy(last_index);
    return stop_runtimes(state);
}

void print_path(const kb_beam *beam, path_view path, uint32_t last) {
    print_error("  origin {%a, %a, %a}, direction {%a, %a, %a}, radius %g, rays %u\n",
                beam->origin.x, beam->origin.y, beam->origin.z, beam->direction.x,
                beam->direction.y, beam->direction.z, beam->radius, beam->rays);
    for (uint32_t i = last > 4 ? last - 4 : 0; i <= last && i < path.point_count; i++)
        print_error("  point %u: %.9g %.9g %.9g, body %d\n", i, path.points[i].x, path.points[i].y,
                    path.points[i].z, (int)path.bodies[i]);
}

bool is_near(kb_vec3 point, vec expected, double tolerance) {
    if (distance(widen(point), expected) <= tolerance)
        return true;
    print_error("%.9g %.9g %.9g is not within %g of %.9g %.9g %.9g\n", point.x, point.y, point.z,
                tolerance, expected.x, expected.y, expected.z);
    return false;
}
