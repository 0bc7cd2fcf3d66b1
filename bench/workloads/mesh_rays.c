#include "workloads/mesh_rays.h"

#include "workloads/first_touch.h"
#include "workloads/inputs.h"
#include "workloads/streams.h"

#include <stdlib.h>

enum {
    CAMERAS = 4,
    IMAGE_SIDE = 128, // pixels
    TILE_SIDE = 4,
    COLUMNS = 7, // of kb_mesh_rays
};

#define SIGHT_LIFT 0.01F // of the diagonal
#define HALF_VIEW 0.7F   // the tangent of half the field of view, which is 70 degrees

typedef struct triangle {
    kb_vec3 a, b, c;
} triangle;

typedef struct sampler {
    const kb_mesh *mesh;
    kb_mesh_rays *rays;
    kb_random random;
    double *area_up_to; // for each triangle, the sum of the areas up to and including its own
    kb_vec3 centre;     // the mean of the triangles' first corners
} sampler;

typedef struct surface_point {
    kb_vec3 position, normal;
} surface_point;

static triangle triangle_at(const kb_mesh *mesh, uint32_t index) {
    const uint32_t *corners = mesh->indices + (size_t)index * 3;
    return (triangle){mesh->vertices[corners[0]], mesh->vertices[corners[1]],
                      mesh->vertices[corners[2]]};
}

// Its length is twice the area.
static kb_vec3 area_normal(triangle t) {
    return kb_cross(kb_sub(t.b, t.a), kb_sub(t.c, t.a));
}

static void measure_mesh(sampler *s) {
    uint32_t count = s->mesh->triangle_count;
    kb_vec3 low = triangle_at(s->mesh, 0).a, high = low;
    double area = 0, x = 0, y = 0, z = 0;
    for (uint32_t i = 0; i < count; i++) {
        triangle t = triangle_at(s->mesh, i);
        low = kb_lowest(kb_lowest(low, t.a), kb_lowest(t.b, t.c));
        high = kb_highest(kb_highest(high, t.a), kb_highest(t.b, t.c));
        area += kb_length(area_normal(t));
        s->area_up_to[i] = area;
        x += t.a.x;
        y += t.a.y;
        z += t.a.z;
    }
    s->centre = kb_v3((float)(x / count), (float)(y / count), (float)(z / count));
    s->rays->diagonal = kb_length(kb_sub(high, low));
    float reach = kb_max(kb_max(kb_magnitude(low), kb_magnitude(high)), s->rays->diagonal);
    s->rays->epsilon = 4e-6F * reach;
}

uint32_t kb_triangle_by_area(const double *area_up_to, uint32_t count, kb_random *random) {
    uint32_t low = 0, high = count - 1;
    double wanted = area_up_to[high] * (double)(kb_random_bits(random) >> 11) * 0x1p-53;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (area_up_to[middle] > wanted)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

kb_vec3 kb_random_triangle_point(kb_vec3 a, kb_vec3 b, kb_vec3 c, kb_random *random) {
    float u = kb_random_between(random, 0, 1);
    float v = kb_random_between(random, 0, 1);
    if (u + v > 1) {
        u = 1 - u;
        v = 1 - v;
    }
    return kb_add_scaled(kb_add_scaled(a, kb_sub(b, a), u), kb_sub(c, a), v);
}

// Half of the points choose their triangle by area, and so lie on the large walls and floors. The
// others choose among all triangles alike, and so lie where the detail is.
static surface_point random_surface_point(sampler *s) {
    bool by_area = kb_random_below(&s->random, 2) == 0;
    uint32_t count = s->mesh->triangle_count;
    uint32_t index = by_area ? kb_triangle_by_area(s->area_up_to, count, &s->random)
                             : kb_random_below(&s->random, count);
    triangle t = triangle_at(s->mesh, index);
    kb_vec3 position = kb_random_triangle_point(t.a, t.b, t.c, &s->random);
    return (surface_point){position, kb_normalize(area_normal(t))};
}

// The result stays within the limit on coordinates.
static kb_vec3 lifted(surface_point point, float height) {
    kb_vec3 limit = {KB_MAX_COORDINATE, KB_MAX_COORDINATE, KB_MAX_COORDINATE};
    kb_vec3 moved = kb_add_scaled(point.position, point.normal, height);
    return kb_highest(kb_lowest(moved, limit), kb_scale(limit, -1));
}

// Upward when the points are the same.
static kb_vec3 direction_between(kb_vec3 from, kb_vec3 to) {
    kb_vec3 direction = kb_normalize(kb_sub(to, from));
    return kb_magnitude(direction) > 0 ? direction : kb_v3(0, 1, 0);
}

static void add_ray(kb_mesh_rays *rays, kb_vec3 origin, kb_vec3 direction, float range) {
    const float values[2][3] = {{origin.x, origin.y, origin.z},
                                {direction.x, direction.y, direction.z}};
    for (int axis = 0; axis < 3; axis++) {
        rays->origin[axis][rays->count] = values[0][axis];
        rays->direction[axis][rays->count] = values[1][axis];
    }
    rays->range[rays->count++] = kb_clamp(range, 1e-6F, KB_MAX_COORDINATE);
}

static void add_surface_ray(sampler *s) {
    surface_point point = random_surface_point(s);
    kb_vec3 direction = kb_random_direction(&s->random);
    float side = kb_dot(direction, point.normal) < 0 ? -1 : 1;
    add_ray(s->rays, lifted(point, side * 10 * s->rays->epsilon), direction, s->rays->diagonal);
}

static void add_sight_ray(sampler *s) {
    kb_vec3 from = lifted(random_surface_point(s), SIGHT_LIFT * s->rays->diagonal);
    kb_vec3 to = lifted(random_surface_point(s), SIGHT_LIFT * s->rays->diagonal);
    add_ray(s->rays, from, direction_between(from, to), kb_length(kb_sub(to, from)));
}

// Half way from a surface to the next one in front of it. That is the middle of a room in a level,
// and some way outside a model. Of a few such places, this takes the one with the most free space.
static kb_vec3 find_eye(sampler *s) {
    const kb_mesh_rays *rays = s->rays;
    kb_vec3 eye = s->centre;
    float most_space = -1;
    for (int attempt = 0; attempt < 2; attempt++) {
        surface_point point = random_surface_point(s);
        kb_hit_interval hit = kb_brute_force_hit(s->mesh, lifted(point, 10 * rays->epsilon),
                                                 point.normal, rays->diagonal, rays->epsilon);
        float space = kb_min(hit.most, 0.6F * rays->diagonal);
        if (space > most_space) {
            most_space = space;
            eye = lifted(point, space / 2);
        }
    }
    return eye;
}

// The camera looks at the mesh's centre.
static void add_image(sampler *s) {
    kb_vec3 eye = find_eye(s), forward = direction_between(eye, s->centre);
    kb_vec3 up = fabsf(forward.y) < 0.9F ? kb_v3(0, 1, 0) : kb_v3(1, 0, 0);
    kb_vec3 right = kb_normalize(kb_cross(forward, up));
    up = kb_cross(right, forward);
    const uint32_t tiles_across = IMAGE_SIDE / TILE_SIDE;
    for (uint32_t pixel = 0; pixel < IMAGE_SIDE * IMAGE_SIDE; pixel++) {
        uint32_t tile = pixel / (TILE_SIDE * TILE_SIDE);
        uint32_t x = tile % tiles_across * TILE_SIDE + pixel % TILE_SIDE;
        uint32_t y = tile / tiles_across * TILE_SIDE + pixel / TILE_SIDE % TILE_SIDE;
        float u = HALF_VIEW * ((float)(2 * x + 1) / IMAGE_SIDE - 1);
        float v = HALF_VIEW * ((float)(2 * y + 1) / IMAGE_SIDE - 1);
        kb_vec3 direction = kb_add_scaled(kb_add_scaled(forward, right, u), up, v);
        add_ray(s->rays, eye, kb_normalize(direction), 2 * s->rays->diagonal);
    }
}

kb_status kb_generate_workload_rays(kb_mesh_rays *rays, kb_ray_kind kind, const kb_mesh *mesh,
                                    const kb_workload_setup *setup) {
    *rays = (kb_mesh_rays){0};
    if (mesh->triangle_count == 0)
        return KB_INVALID_ARGUMENT;
    size_t count = kind == KB_RAYS_FROM_CAMERAS ? CAMERAS * IMAGE_SIDE * IMAGE_SIDE
                                                : kb_batch_length(KB_WORKLOAD_BEAMS, setup);
    sampler s = {.mesh = mesh,
                 .rays = rays,
                 .random = kb_open_stream(setup->seed, KB_STREAM_MESH_RAYS),
                 .area_up_to = malloc(sizeof(double) * mesh->triangle_count)};
    float *columns = malloc(sizeof(float) * COLUMNS * count);
    if (!s.area_up_to || !columns) {
        free(s.area_up_to);
        free(columns);
        return KB_OUT_OF_MEMORY;
    }
    kb_clear_on_workers(&setup->runtime.scheduler, columns, COLUMNS, (uint32_t)count,
                        sizeof(float));
    rays->range = columns;
    for (size_t axis = 0; axis < 3; axis++) {
        rays->origin[axis] = columns + (1 + axis) * count;
        rays->direction[axis] = columns + (4 + axis) * count;
    }
    measure_mesh(&s);
    while (rays->count < count) {
        if (kind == KB_RAYS_FROM_SURFACES)
            add_surface_ray(&s);
        else if (kind == KB_RAYS_BETWEEN_POINTS)
            add_sight_ray(&s);
        else
            add_image(&s);
    }
    free(s.area_up_to);
    return KB_OK;
}

kb_status kb_generate_mesh_rays(kb_mesh_rays *rays, kb_ray_kind kind, const kb_mesh *mesh,
                                uint64_t seed) {
    return kb_generate_workload_rays(rays, kind, mesh, &(kb_workload_setup){.seed = seed});
}

void kb_free_mesh_rays(kb_mesh_rays *rays) {
    free(rays->range);
    *rays = (kb_mesh_rays){0};
}

kb_rays kb_mesh_ray_batch(const kb_mesh_rays *rays) {
    return (kb_rays){.count = rays->count,
                     .origin = {rays->origin[0], rays->origin[1], rays->origin[2]},
                     .direction = {rays->direction[0], rays->direction[1], rays->direction[2]},
                     .range = rays->range,
                     .parallel = true};
}

// A corner of a triangle, in the ray's own frame: the ray starts at zero and runs along z.
typedef struct corner {
    double x, y, z;
} corner;

static corner in_frame(kb_axes frame, kb_vec3 origin, kb_vec3 point) {
    kb_vec3 local = kb_to_local(frame, kb_sub(point, origin));
    return (corner){local.x, local.y, local.z};
}

// The edge function of an edge is its distance from the ray, times its length, seen along the ray.
// The ray is inside when all three have the same sign.
static void narrow_interval(kb_hit_interval *hit, const corner corners[3], double range,
                            double epsilon) {
    double weights[3], margins[3], sum = 0;
    for (int i = 0; i < 3; i++) {
        corner p = corners[(i + 1) % 3], q = corners[(i + 2) % 3];
        weights[i] = p.x * q.y - p.y * q.x;
        margins[i] = epsilon * (fabs(q.x - p.x) + fabs(q.y - p.y));
        sum += weights[i];
    }
    int may_be[2] = {0, 0}, must_be[2] = {0, 0}; // how many edge functions are negative, positive
    for (int i = 0; i < 3; i++) {
        may_be[0] += weights[i] <= margins[i];
        may_be[1] += weights[i] >= -margins[i];
        must_be[0] += weights[i] < -margins[i];
        must_be[1] += weights[i] > margins[i];
    }
    if (may_be[0] < 3 && may_be[1] < 3)
        return;
    double near = fmin(fmin(corners[0].z, corners[1].z), corners[2].z);
    double far = fmax(fmax(corners[0].z, corners[1].z), corners[2].z);
    bool is_certain = must_be[0] == 3 || must_be[1] == 3;
    if (is_certain) {
        double t =
            (weights[0] * corners[0].z + weights[1] * corners[1].z + weights[2] * corners[2].z) /
            sum;
        double error = (far - near) * (margins[0] + margins[1] + margins[2]) / fabs(sum);
        near = t - error;
        far = t + error;
    }
    near -= epsilon;
    far += epsilon;
    if (far >= 0 && near <= range)
        hit->least = kb_min(hit->least, (float)near);
    if (is_certain && near > 0 && far < range)
        hit->most = kb_min(hit->most, (float)far);
}

kb_hit_interval kb_brute_force_hit(const kb_mesh *mesh, kb_vec3 origin, kb_vec3 direction,
                                   float range, float epsilon) {
    kb_vec3 other = fabsf(direction.y) < 0.7F ? kb_v3(0, 1, 0) : kb_v3(1, 0, 0);
    kb_vec3 right = kb_normalize(kb_cross(other, direction));
    kb_axes frame = {right, kb_cross(direction, right), direction};
    kb_hit_interval hit = {INFINITY, INFINITY};
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        triangle t = triangle_at(mesh, i);
        const corner corners[3] = {in_frame(frame, origin, t.a), in_frame(frame, origin, t.b),
                                   in_frame(frame, origin, t.c)};
        narrow_interval(&hit, corners, range, epsilon);
    }
    return hit;
}
