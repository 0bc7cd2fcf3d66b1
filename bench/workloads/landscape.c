// The landscape is cut into 5 x 5 districts, and each has one site at a random position. A site is
// 20 m square. Its movers circle in one half, among the props. In the other half, where no mover
// comes, its crates stand in stacks of two on a level platform.
#include "workloads/landscape.h"

#include "workloads/floors.h"
#include "workloads/streams.h"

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
#define MOVER_DROP 2.2F       // from above the props

// The centres are relative to that of the site.
static const kb_vec3 circle_centre = {0, 0, -3}, platform_centre = {0, 0, 8};
static const kb_vec3 platform_half_extents = {5, 1, 1};

// Hills of about 60 m across, with slopes under 10 degrees.
static void shape_ground(kb_ground *ground, kb_random *random) {
    kb_vec3 phase = kb_random_point(random, kb_v3(0, 0, 0), kb_v3(360, 360, 360));
    for (uint32_t i = 0; i < ground->vertex_count; i++) {
        float x = ground->vertices[i].x, z = ground->vertices[i].z;
        float hills = kb_sin_degrees(6 * x + phase.x) * kb_sin_degrees(5 * z + phase.z);
        ground->vertices[i].y = hills + 0.1F * kb_sin_degrees(13 * x + 17 * z + phase.y);
    }
}

static kb_vec3 above_ground(const kb_landscape *land, kb_vec3 point, float height) {
    return kb_v3(point.x, kb_ground_height(&land->blueprint.ground, point) + height, point.z);
}

// The point that a mover follows. Each has a circle of its own, and half go the other way round, so
// that they meet each other and the props.
static kb_vec3 goal_of(const kb_landscape *land, uint32_t mover, float seconds) {
    uint32_t number = mover % MOVERS_PER_SITE;
    float radius = 2 + 0.25F * (float)number;
    float degrees_per_second = number % 2 ? 60 : -60;
    float angle = 45 * (float)number + degrees_per_second * seconds;
    return kb_add_scaled(land->circles[mover],
                         kb_v3(kb_cos_degrees(angle), 0, kb_sin_degrees(angle)), radius);
}

// This and the next choose the circles, the platforms, and where the movers start.
static kb_status lay_out_ground(kb_landscape *land, uint32_t size, kb_vec3 *starts) {
    // Below size 1,000 the sites need more room than the props, so the density falls.
    float side = kb_max(sqrtf(AREA_PER_PROP * (float)size), DISTRICTS_ACROSS * SITE_SIDE);
    kb_status status = kb_make_ground(&land->blueprint.ground, side, size);
    if (status != KB_OK)
        return status;
    kb_random random = kb_open_stream(land->seed, KB_STREAM_LEVEL);
    shape_ground(&land->blueprint.ground, &random);
    float district = side / DISTRICTS_ACROSS, leeway = (district - SITE_SIDE) / 2;
    for (uint32_t i = 0; i < KB_SITES; i++) {
        uint32_t row = i / DISTRICTS_ACROSS, column = i % DISTRICTS_ACROSS;
        kb_vec3 offset =
            kb_random_point(&random, kb_v3(-leeway, 0, -leeway), kb_v3(leeway, 0, leeway));
        kb_vec3 site = kb_add(offset, kb_v3(district * ((float)column + 0.5F) - side / 2, 0,
                                            district * ((float)row + 0.5F) - side / 2));
        land->platforms[i] = above_ground(land, kb_add(site, platform_centre), 0);
        for (uint32_t mover = i * MOVERS_PER_SITE; mover < (i + 1) * MOVERS_PER_SITE; mover++) {
            land->circles[mover] = kb_add(site, circle_centre);
            starts[mover] = above_ground(land, goal_of(land, mover, 0), MOVER_DROP);
        }
    }
    return KB_OK;
}

static kb_status lay_out_floors(kb_landscape *land, kb_floors *floors, kb_vec3 *starts) {
    kb_random random = kb_open_stream(land->seed, KB_STREAM_LEVEL);
    kb_vec3 space = {0.5F, MOVER_DROP / 2, 0.5F};
    kb_status status = kb_find_spaces(floors, space, &random, starts, KB_MOVERS);
    if (status != KB_OK)
        return status;
    land->blueprint.is_clockwise = floors->is_clockwise;
    for (uint32_t i = 0; i < KB_MOVERS; i++) {
        starts[i].y += space.y - 0.5F;
        land->circles[i] = kb_sub(starts[i], goal_of(land, i, 0));
    }
    for (uint32_t i = 0; i < KB_SITES; i++) {
        kb_vec3 below = starts[i * MOVERS_PER_SITE];
        land->platforms[i] = kb_v3(below.x, floors->top + 10 + 4 * (float)i, below.z);
    }
    return KB_OK;
}

// Three in four are balls, which roll, and the others are boxes, which slide.
static void append_movers(kb_blueprint *blueprint, const kb_vec3 *starts, kb_random *random) {
    for (uint32_t i = 0; i < KB_MOVERS; i++) {
        kb_body_def mover = kb_default_body_def();
        mover.mass = MOVER_MASS;
        mover.radius = kb_random_between(random, 0.3F, 0.5F);
        mover.position = starts[i];
        if (i % 4 == 3) {
            mover.shape = KB_SHAPE_BOX;
            mover.half_extents = kb_v3(mover.radius, 0.3F, 0.4F);
            mover.friction = 0.1F;
        }
        kb_append_body(blueprint, mover);
    }
}

// The stacks are 1 m apart.
static void append_crates(kb_blueprint *blueprint, kb_vec3 platform) {
    kb_vec3 half = platform_half_extents;
    kb_vec3 first = kb_add(platform, kb_v3(0.5F - half.x, half.y + CRATE_HALF_SIDE, 0.5F - half.z));
    kb_body_def crate = kb_default_body_def();
    crate.shape = KB_SHAPE_BOX;
    crate.half_extents = kb_v3(CRATE_HALF_SIDE, CRATE_HALF_SIDE, CRATE_HALF_SIDE);
    for (uint32_t i = 0; i < CRATES_PER_SITE; i++) {
        uint32_t stack = i / 2, row = stack / STACKS_ACROSS, column = stack % STACKS_ACROSS;
        float height = i % 2 ? 2 * CRATE_HALF_SIDE : 0;
        crate.position = kb_add(first, kb_v3((float)column, height, (float)row));
        kb_append_body(blueprint, crate);
    }
}

static void append_platform(kb_blueprint *blueprint, kb_vec3 centre) {
    kb_body_def platform = kb_default_body_def();
    platform.type = KB_BODY_STATIC;
    platform.shape = KB_SHAPE_BOX;
    platform.half_extents = platform_half_extents;
    platform.position = centre;
    kb_append_body(blueprint, platform);
}

static bool is_near_a_platform(const kb_landscape *land, kb_vec3 point) {
    for (uint32_t i = 0; i < KB_SITES; i++) {
        kb_vec3 offset = kb_abs(kb_sub(point, land->platforms[i]));
        if (offset.x < platform_half_extents.x + PROP_REACH &&
            offset.z < platform_half_extents.z + PROP_REACH)
            return true;
    }
    return false;
}

static kb_vec3 random_ground_point(const kb_landscape *land, kb_random *random) {
    float half = land->blueprint.ground.side / 2;
    kb_vec3 spot;
    do
        spot = kb_random_point(random, kb_v3(-half, 0, -half), kb_v3(half, 0, half));
    while (is_near_a_platform(land, spot));
    return above_ground(land, spot, 0);
}

// A rock or a block, partly sunk into the ground.
static void append_prop(kb_blueprint *blueprint, kb_vec3 spot, kb_random *random) {
    kb_body_def prop = kb_default_body_def();
    prop.type = KB_BODY_STATIC;
    prop.shape = kb_random_below(random, 3) ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
    prop.position = kb_v3(spot.x, spot.y + 0.2F, spot.z);
    prop.radius = kb_random_between(random, 0.3F, 0.7F);
    prop.half_extents = kb_random_point(random, kb_v3(0.2F, 0.4F, 0.2F), kb_v3(0.5F, 1, 0.5F));
    prop.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), kb_random_between(random, 0, 360));
    kb_append_body(blueprint, prop);
}

// `floors` is all zeros on the generated ground.
static void append_bodies(kb_landscape *land, uint32_t props, const kb_floors *floors,
                          const kb_vec3 *starts) {
    kb_blueprint *blueprint = &land->blueprint;
    kb_random random = kb_open_stream(land->seed, KB_STREAM_LANDSCAPE);
    append_movers(blueprint, starts, &random);
    for (uint32_t i = 0; i < KB_SITES; i++)
        append_crates(blueprint, land->platforms[i]);
    kb_append_level(blueprint, floors->mesh);
    for (uint32_t i = 0; i < KB_SITES; i++)
        append_platform(blueprint, land->platforms[i]);
    if (floors->mesh && floors->area / AREA_PER_PROP + KB_SITES < props)
        props = (uint32_t)(floors->area / AREA_PER_PROP) + KB_SITES;
    for (uint32_t i = KB_SITES; i < props; i++) {
        kb_vec3 spot = floors->mesh ? kb_random_floor_point(floors, &random)
                                    : random_ground_point(land, &random);
        append_prop(blueprint, spot, &random);
    }
}

kb_status kb_generate_landscape(kb_landscape *land, uint32_t size, uint64_t seed,
                                const kb_mesh *mesh) {
    *land = (kb_landscape){.seed = seed};
    if (size == 0)
        return KB_INVALID_ARGUMENT;
    if (size > KB_MAX_ITEMS - KB_FIRST_PROP)
        return KB_OVER_LIMIT;
    uint32_t props = size < KB_SITES ? KB_SITES : size;
    kb_floors floors = {0};
    kb_vec3 starts[KB_MOVERS];
    kb_status status = kb_open_blueprint(&land->blueprint, KB_FIRST_PROP + props, 0);
    if (status == KB_OK && mesh)
        status = kb_open_floors(&floors, mesh);
    if (status == KB_OK)
        status = mesh ? lay_out_floors(land, &floors, starts) : lay_out_ground(land, size, starts);
    if (status == KB_OK)
        append_bodies(land, props, &floors, starts);
    kb_close_floors(&floors);
    return status;
}

void kb_free_landscape(kb_landscape *land) {
    kb_free_blueprint(&land->blueprint);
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

void kb_steer_movers(kb_landscape_input *input, const kb_landscape *land, uint64_t steps,
                     const kb_mover *movers) {
    float seconds = (float)steps * kb_default_world_def().dt;
    kb_random random = kb_open_stream(land->seed + (steps << 32), KB_STREAM_BEAMS);
    for (uint32_t i = 0; i < KB_MOVERS; i++) {
        input->forces[i] =
            steering_force(goal_of(land, i, seconds), movers[i].position, movers[i].velocity);
        input->rays[i] = ray_from(movers[i].position, &random);
    }
    for (uint32_t i = 0; i < KB_MOVER_QUERIES; i++) {
        kb_vec3 position = movers[kb_queried_mover(i) - KB_FIRST_MOVER].position;
        input->queries[i] =
            i % 4 < 3 ? kb_sphere_query(position, 2.5F)
                      : kb_box_query(position, kb_v3(3, 1, 1), kb_random_rotation(&random));
    }
}

static kb_vec3 vector_at(const float *const columns[3], uint32_t index) {
    return kb_v3(columns[0][index], columns[1][index], columns[2][index]);
}

void kb_generate_landscape_input(kb_landscape_input *input, const kb_landscape *land,
                                 const kb_world *world) {
    kb_world_info info = {0};
    kb_world_get_info(world, &info);
    kb_body_columns bodies = kb_world_body_columns(world);
    kb_mover movers[KB_MOVERS];
    for (uint32_t i = 0; i < KB_MOVERS; i++)
        movers[i] = (kb_mover){vector_at(bodies.shapes.position, KB_FIRST_MOVER + i),
                               vector_at(bodies.velocity, KB_FIRST_MOVER + i)};
    kb_steer_movers(input, land, info.steps, movers);
}

// A mover may fall off a user's mesh. Its rays then hit nothing, and it outruns its query.
const char *kb_fault_of_frame(const kb_landscape *land, uint32_t sleeping, uint32_t found,
                              uint32_t ray_hits) {
    if (sleeping != KB_CRATES)
        return "a crate is awake, or a mover is asleep";
    if (!land->blueprint.ground.vertices)
        return NULL;
    if (found != KB_MOVER_QUERIES)
        return "a query missed the body at its centre";
    return ray_hits < KB_MOVERS / 2 ? "most rays hit nothing" : NULL;
}
