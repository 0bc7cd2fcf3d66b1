// The landscape is cut into 5 x 5 districts, and each has one site at a random position. A site is
// 20 m square. Its movers circle in one half, among the props. In the other half, where no mover
// comes, its crates stand in stacks of two on a level platform.
#include "workloads/landscape.h"

#include "workloads/level.h"
#include "workloads/streams.h"

#include <stdlib.h>

#define DISTRICTS_ACROSS 5
#define SITE_SIDE 20.0F
#define AREA_PER_PROP 10.0F // in square metres, and the area of a triangle too
#define MOVERS_PER_SITE (KB_MOVERS / KB_SITES)
#define CRATES_PER_SITE (KB_CRATES / KB_SITES)
#define STACKS_ACROSS 10
#define CRATE_HALF_SIDE 0.3F
#define PROP_REACH 0.75F // how far a prop extends from its centre, horizontally
#define MOVER_MASS 10.0F
#define MAX_ACCELERATION 8.0F // of the steering, in m/s^2
#define PROPS_PER_CALL 256

// The centres are relative to that of the site.
static const kb_vec3 circle_centre = {0, 0, -3}, platform_centre = {0, 0, 8};
static const kb_vec3 platform_half_extents = {5, 1, 1};

static uint32_t triangle_count(const kb_landscape *land) {
    return land->size < 2 ? 2 : land->size;
}

// The triangles that fill no whole row of the square start one more row beyond it.
static uint32_t vertex_count(const kb_landscape *land) {
    return (land->columns + 1) * (land->rows + 2);
}

// Hills of about 60 m across, with slopes under 10 degrees.
static void shape_ground(kb_landscape *land, kb_random *random) {
    kb_vec3 phase = kb_random_point(random, kb_v3(0, 0, 0), kb_v3(360, 360, 360));
    kb_vec3 *vertex = land->vertices;
    for (uint32_t row = 0; row < land->rows + 2; row++)
        for (uint32_t column = 0; column <= land->columns; column++) {
            float x = land->side * ((float)column / (float)land->columns - 0.5F);
            float z = land->side * ((float)row / (float)land->rows - 0.5F);
            float hills = kb_sin_degrees(6 * x + phase.x) * kb_sin_degrees(5 * z + phase.z);
            *vertex++ = kb_v3(x, hills + 0.1F * kb_sin_degrees(13 * x + 17 * z + phase.y), z);
        }
}

static void choose_sites(kb_landscape *land, kb_random *random) {
    float district = land->side / DISTRICTS_ACROSS, leeway = (district - SITE_SIDE) / 2;
    for (uint32_t i = 0; i < KB_SITES; i++) {
        uint32_t row = i / DISTRICTS_ACROSS, column = i % DISTRICTS_ACROSS;
        kb_vec3 offset =
            kb_random_point(random, kb_v3(-leeway, 0, -leeway), kb_v3(leeway, 0, leeway));
        land->sites[i] = kb_add(offset, kb_v3(district * ((float)column + 0.5F) - land->side / 2, 0,
                                              district * ((float)row + 0.5F) - land->side / 2));
    }
}

kb_status kb_generate_landscape(kb_landscape *land, uint32_t size, uint64_t seed) {
    *land = (kb_landscape){.size = size, .seed = seed};
    if (size == 0)
        return KB_INVALID_ARGUMENT;
    if (size > KB_MAX_ITEMS - KB_FIRST_PROP)
        return KB_OVER_LIMIT;
    // Below size 1,000 the sites need more room than the props, so the density falls.
    land->side = kb_max(sqrtf(AREA_PER_PROP * (float)size), DISTRICTS_ACROSS * SITE_SIDE);
    uint32_t quads = triangle_count(land) / 2;
    land->columns = (uint32_t)sqrt(quads);
    land->rows = quads / land->columns;
    land->vertices = malloc(sizeof *land->vertices * vertex_count(land));
    if (!land->vertices)
        return KB_OUT_OF_MEMORY;
    kb_random random = kb_open_stream(seed, KB_STREAM_LEVEL);
    shape_ground(land, &random);
    choose_sites(land, &random);
    return KB_OK;
}

void kb_free_landscape(kb_landscape *land) {
    free(land->vertices);
    *land = (kb_landscape){0};
}

// Which of `count` equal intervals of the square's side holds a coordinate, and how far into it.
static uint32_t interval_of(const kb_landscape *land, float coordinate, uint32_t count,
                            float *fraction) {
    float scaled = kb_clamp(coordinate / land->side + 0.5F, 0, 1) * (float)count;
    uint32_t interval = scaled < (float)count ? (uint32_t)scaled : count - 1;
    *fraction = scaled - (float)interval;
    return interval;
}

float kb_ground_height(const kb_landscape *land, kb_vec3 point) {
    float u, v;
    uint32_t column = interval_of(land, point.x, land->columns, &u);
    uint32_t row = interval_of(land, point.z, land->rows, &v);
    return kb_quad_height(land->vertices + (size_t)row * (land->columns + 1) + column,
                          land->columns, u, v);
}

static kb_vec3 above_ground(const kb_landscape *land, kb_vec3 point, float height) {
    return kb_v3(point.x, kb_ground_height(land, point) + height, point.z);
}

// The point that a mover follows. Each has a circle of its own, and half go the other way round, so
// that they meet each other and the props.
static kb_vec3 goal_of(const kb_landscape *land, uint32_t mover, float seconds) {
    uint32_t number = mover % MOVERS_PER_SITE;
    float radius = 2 + 0.25F * (float)number;
    float degrees_per_second = number % 2 ? 60 : -60;
    float angle = 45 * (float)number + degrees_per_second * seconds;
    kb_vec3 centre = kb_add(land->sites[mover / MOVERS_PER_SITE], circle_centre);
    return kb_add_scaled(centre, kb_v3(kb_cos_degrees(angle), 0, kb_sin_degrees(angle)), radius);
}

// Three in four are balls, which roll, and the others are boxes, which slide. All drop from above
// the props.
static kb_status add_movers(kb_world *world, const kb_landscape *land, kb_random *random) {
    kb_body_def movers[KB_MOVERS];
    for (uint32_t i = 0; i < KB_MOVERS; i++) {
        kb_body_def *mover = &movers[i];
        *mover = kb_default_body_def();
        mover->mass = MOVER_MASS;
        mover->radius = kb_random_between(random, 0.3F, 0.5F);
        mover->position = above_ground(land, goal_of(land, i, 0), 2.2F);
        if (i % 4 == 3) {
            mover->shape = KB_SHAPE_BOX;
            mover->half_extents = kb_v3(mover->radius, 0.3F, 0.4F);
            mover->friction = 0.1F;
        }
    }
    return kb_world_add_bodies(world, movers, KB_MOVERS, NULL);
}

static kb_body_def platform_of(const kb_landscape *land, uint32_t site) {
    kb_body_def platform = kb_default_body_def();
    platform.type = KB_BODY_STATIC;
    platform.shape = KB_SHAPE_BOX;
    platform.half_extents = platform_half_extents;
    platform.position = above_ground(land, kb_add(land->sites[site], platform_centre), 0);
    return platform;
}

// The stacks are 1 m apart.
static kb_status add_crates(kb_world *world, const kb_body_def *platform) {
    kb_vec3 half = platform->half_extents;
    kb_vec3 first =
        kb_add(platform->position, kb_v3(0.5F - half.x, half.y + CRATE_HALF_SIDE, 0.5F - half.z));
    kb_body_def crates[CRATES_PER_SITE];
    for (uint32_t i = 0; i < CRATES_PER_SITE; i++) {
        uint32_t stack = i / 2, row = stack / STACKS_ACROSS, column = stack % STACKS_ACROSS;
        float height = i % 2 ? 2 * CRATE_HALF_SIDE : 0;
        crates[i] = kb_default_body_def();
        crates[i].shape = KB_SHAPE_BOX;
        crates[i].half_extents = kb_v3(CRATE_HALF_SIDE, CRATE_HALF_SIDE, CRATE_HALF_SIDE);
        crates[i].position = kb_add(first, kb_v3((float)column, height, (float)row));
    }
    return kb_world_add_bodies(world, crates, CRATES_PER_SITE, NULL);
}

static kb_status add_ground(kb_world *world, const kb_landscape *land) {
    uint32_t count = triangle_count(land);
    uint32_t *indices = malloc(sizeof *indices * 3 * count);
    if (!indices)
        return KB_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t quad = i / 2, near = quad + quad / land->columns, far = near + land->columns + 1;
        indices[3 * i] = near;
        indices[3 * i + 1] = i % 2 ? far + 1 : near + 1;
        indices[3 * i + 2] = i % 2 ? far : far + 1;
    }
    kb_body_def ground = kb_default_body_def();
    ground.shape = KB_SHAPE_MESH;
    ground.type = KB_BODY_STATIC;
    ground.mesh = (kb_mesh){land->vertices, vertex_count(land), indices, count};
    kb_status status = kb_world_add_bodies(world, &ground, 1, NULL);
    free(indices);
    return status;
}

static bool is_near_a_platform(const kb_landscape *land, kb_vec3 point) {
    for (uint32_t i = 0; i < KB_SITES; i++) {
        kb_vec3 offset = kb_abs(kb_sub(point, kb_add(land->sites[i], platform_centre)));
        if (offset.x < platform_half_extents.x + PROP_REACH &&
            offset.z < platform_half_extents.z + PROP_REACH)
            return true;
    }
    return false;
}

// A rock or a block, partly sunk into the ground.
static kb_body_def make_prop(const kb_landscape *land, kb_random *random) {
    kb_vec3 corner = {land->side / 2, 0, land->side / 2}, spot;
    do
        spot = kb_random_point(random, kb_scale(corner, -1), corner);
    while (is_near_a_platform(land, spot));
    kb_body_def prop = kb_default_body_def();
    prop.type = KB_BODY_STATIC;
    prop.shape = kb_random_below(random, 3) ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
    prop.position = above_ground(land, spot, 0.2F);
    prop.radius = kb_random_between(random, 0.3F, 0.7F);
    prop.half_extents = kb_random_point(random, kb_v3(0.2F, 0.4F, 0.2F), kb_v3(0.5F, 1, 0.5F));
    prop.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), kb_random_between(random, 0, 360));
    return prop;
}

static kb_status add_props(kb_world *world, const kb_landscape *land, kb_random *random) {
    kb_status status = KB_OK;
    for (uint32_t done = KB_SITES; done < land->size && status == KB_OK;) {
        kb_body_def props[PROPS_PER_CALL];
        uint32_t count = 0;
        for (; count < PROPS_PER_CALL && done < land->size; done++)
            props[count++] = make_prop(land, random);
        status = kb_world_add_bodies(world, props, count, NULL);
    }
    return status;
}

kb_status kb_add_landscape(kb_world *world, const kb_landscape *land) {
    kb_random random = kb_open_stream(land->seed, KB_STREAM_LANDSCAPE);
    kb_status status = add_movers(world, land, &random);
    kb_body_def platforms[KB_SITES];
    for (uint32_t i = 0; i < KB_SITES && status == KB_OK; i++) {
        platforms[i] = platform_of(land, i);
        status = add_crates(world, &platforms[i]);
    }
    if (status == KB_OK)
        status = add_ground(world, land);
    if (status == KB_OK)
        status = kb_world_add_bodies(world, platforms, KB_SITES, NULL);
    return status == KB_OK ? add_props(world, land, &random) : status;
}

// A horizontal damped spring toward the goal.
static kb_vec3 steering_force(kb_vec3 goal, kb_vec3 position, kb_vec3 velocity) {
    kb_vec3 pull = kb_add_scaled(kb_scale(kb_sub(goal, position), 5), velocity, -2);
    pull.y = 0;
    return kb_scale(pull,
                    MOVER_MASS * MAX_ACCELERATION / kb_max(kb_length(pull), MAX_ACCELERATION));
}

// It looks in any direction and a little downward, so most end on a prop, a crate or the ground.
static kb_emitter_def ray_from(kb_vec3 position, kb_random *random) {
    float heading = kb_random_between(random, 0, 360);
    float slope = kb_random_between(random, -0.3F, -0.03F);
    kb_emitter_def ray = kb_default_emitter_def();
    ray.beam.origin = kb_add(position, kb_v3(0, 1, 0));
    ray.beam.direction = kb_v3(kb_cos_degrees(heading), slope, kb_sin_degrees(heading));
    return ray;
}

static kb_vec3 vector_at(const float *const columns[3], uint32_t index) {
    return kb_v3(columns[0][index], columns[1][index], columns[2][index]);
}

void kb_generate_landscape_input(kb_landscape_input *input, const kb_landscape *land,
                                 const kb_world *world) {
    kb_world_info info = {0};
    kb_world_get_info(world, &info);
    kb_body_columns bodies = kb_world_body_columns(world);
    kb_random random = kb_open_stream(land->seed + (info.steps << 32), KB_STREAM_BEAMS);
    for (uint32_t i = 0; i < KB_MOVERS; i++) {
        kb_vec3 position = vector_at(bodies.shapes.position, KB_FIRST_MOVER + i);
        input->forces[i] = steering_force(goal_of(land, i, (float)info.steps * info.def.dt),
                                          position, vector_at(bodies.velocity, KB_FIRST_MOVER + i));
        input->rays[i] = ray_from(position, &random);
    }
    for (uint32_t i = 0; i < KB_MOVER_QUERIES; i++) {
        kb_vec3 position = vector_at(bodies.shapes.position, kb_queried_mover(i));
        input->queries[i] =
            i % 4 < 3 ? kb_sphere_query(position, 2.5F)
                      : kb_box_query(position, kb_v3(3, 1, 1), kb_random_rotation(&random));
    }
}
