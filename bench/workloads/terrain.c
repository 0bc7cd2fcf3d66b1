// The scene of contacts.terrain: spheres, boxes, capsules and hulls are thrown onto hills. The
// first have landed when the timed steps begin, and the last land a quarter of the way through.
#include "workloads/contacts.h"
#include "workloads/debris.h"
#include "workloads/floors.h"
#include "workloads/streams.h"

#include <stdlib.h>

#define MOST_DROP 1.5F
#define MARGIN 8.0F // of the hills; no body gets this far

// Of the highest point under a square, near enough: nine points are tried.
static float height_under(const kb_ground *ground, kb_vec3 centre, kb_vec3 half) {
    float height = -INFINITY;
    for (int x = -1; x <= 1; x++)
        for (int z = -1; z <= 1; z++) {
            kb_vec3 point = kb_add(centre, kb_v3(half.x * (float)x, 0, half.z * (float)z));
            height = kb_max(height, kb_ground_height(ground, point));
        }
    return height;
}

static kb_status lay_out_hills(kb_blueprint *blueprint, uint64_t seed, kb_spaces spaces,
                               kb_random *random, kb_vec3 *centres) {
    uint32_t across = 1;
    while (across * across < spaces.count)
        across++;
    float side = spaces.pitch * (float)across;
    kb_status status = kb_make_hills(&blueprint->ground, side + 2 * MARGIN, spaces.height, seed);
    kb_vec3 half = spaces.half_extents;
    kb_vec3 leeway = {spaces.pitch / 2 - half.x, 0, spaces.pitch / 2 - half.z};
    for (uint32_t i = 0; i < spaces.count && status == KB_OK; i++) {
        uint32_t row = i / across, column = i % across;
        kb_vec3 centre = kb_random_point(random, kb_scale(leeway, -1), leeway);
        centre.x += spaces.pitch * ((float)column + 0.5F) - side / 2;
        centre.z += spaces.pitch * ((float)row + 0.5F) - side / 2;
        centre.y = height_under(&blueprint->ground, centre, half) + half.y + 0.05F;
        centres[i] = centre;
    }
    blueprint->low = kb_v3(-side / 2 - MARGIN, -INFINITY, -side / 2 - MARGIN);
    blueprint->high = kb_v3(side / 2 + MARGIN, 10, side / 2 + MARGIN);
    return status;
}

kb_status kb_lay_out_level(kb_blueprint *blueprint, const kb_workload_setup *setup,
                           kb_spaces *spaces, kb_random *random, kb_vec3 **centres) {
    *centres = malloc(sizeof **centres * spaces->count);
    if (!*centres)
        return KB_OUT_OF_MEMORY;
    if (!setup->mesh)
        return lay_out_hills(blueprint, setup->seed, *spaces, random, *centres);
    kb_floors floors;
    kb_status status = kb_open_floors(&floors, setup->mesh);
    double room = 1 + floors.area / (spaces->pitch * spaces->pitch);
    spaces->count = room < spaces->count ? (uint32_t)room : spaces->count;
    if (status == KB_OK)
        status = kb_find_spaces(&floors, spaces->half_extents, random, *centres, spaces->count);
    blueprint->is_clockwise = floors.is_clockwise;
    kb_close_floors(&floors);
    return status;
}

static void append_thrown(kb_blueprint *blueprint, kb_vec3 centre, kb_random *random) {
    static const kb_shape shapes[4] = {KB_SHAPE_SPHERE, KB_SHAPE_BOX, KB_SHAPE_CAPSULE,
                                       KB_SHAPE_HULL};
    kb_body_def body = kb_random_debris(blueprint, shapes[kb_random_below(random, 4)], random);
    body.position = centre;
    body.position.y += kb_random_between(random, -MOST_DROP / 2, MOST_DROP / 2);
    body.velocity = kb_random_point(random, kb_v3(-2, 0, -2), kb_v3(2, 0, 2));
    body.angular_velocity = kb_scale(kb_random_direction(random), 3);
    kb_append_body(blueprint, body);
}

kb_status kb_generate_terrain(kb_blueprint *blueprint, const kb_workload_setup *setup) {
    kb_spaces spaces = {
        .count = setup->mesh ? KB_BODIES_ON_A_MESH : setup->size,
        .half_extents = {KB_DEBRIS_REACH, KB_DEBRIS_REACH + MOST_DROP / 2, KB_DEBRIS_REACH},
        .pitch = 1.5F,
        .height = 1.6F};
    kb_random random = kb_open_stream(setup->seed, KB_STREAM_DEBRIS);
    kb_vec3 *centres = NULL;
    kb_status status = kb_open_blueprint(blueprint, spaces.count + 1, 0);
    if (status == KB_OK)
        status = kb_make_debris_hulls(blueprint, &random);
    if (status == KB_OK)
        status = kb_lay_out_level(blueprint, setup, &spaces, &random, &centres);
    for (uint32_t i = 0; i < spaces.count && status == KB_OK; i++)
        append_thrown(blueprint, centres[i], &random);
    if (status == KB_OK)
        kb_append_level(blueprint, setup->mesh);
    free(centres);
    blueprint->lead_in = 20;
    return status;
}
