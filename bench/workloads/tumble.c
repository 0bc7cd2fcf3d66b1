// The scene of contacts.tumble. Boxes and hulls start packed as oranges are, and collapse into a
// heap that fills a square bin. The heap is equally deep at every size. A wider bin has more
// paddles, since one could stir only a small part of it.
#include "workloads/contacts.h"
#include "workloads/debris.h"
#include "workloads/inputs.h"
#include "workloads/streams.h"

#define LAYERS 8
#define PITCH (2 * KB_DEBRIS_REACH)
#define LAYER_HEIGHT (0.7072F * PITCH) // each layer sits in the hollows of the one below
#define LEAST_SIDE 4U                  // of the bin, in bodies
#define PADDLE_PITCH 9U                // about; also in bodies
#define PADDLE_HEIGHT 2.4F
#define PADDLE_HALF_THICKNESS 0.15F
#define PADDLE_SPEED 0.8F // radians a second
#define WALL_HEIGHT 10.0F

typedef struct bin {
    uint32_t side;    // in bodies
    uint32_t paddles; // along a side
    float half_width; // inside its walls
} bin;

static bin plan_bin(uint32_t bodies) {
    bin plan = {.side = LEAST_SIDE};
    while (plan.side * plan.side * LAYERS < bodies)
        plan.side++;
    plan.paddles = (plan.side + PADDLE_PITCH - 1) / PADDLE_PITCH;
    plan.half_width = PITCH * ((float)plan.side + 0.6F) / 2;
    return plan;
}

// Each paddle turns about the middle of its own square of the bin, and its neighbours turn the
// other way. It reaches into the floor, so that nothing is wedged under it.
static kb_body_def paddle_at(bin plan, uint32_t column, uint32_t row) {
    float square = 2 * plan.half_width / (float)plan.paddles;
    kb_body_def paddle = kb_default_body_def();
    paddle.type = KB_BODY_KINEMATIC;
    paddle.shape = KB_SHAPE_BOX;
    paddle.half_extents = kb_v3(square / 2 - 1.25F * PITCH, PADDLE_HEIGHT, PADDLE_HALF_THICKNESS);
    paddle.position = kb_v3(square * ((float)column + 0.5F) - plan.half_width, 0,
                            square * ((float)row + 0.5F) - plan.half_width);
    paddle.angular_velocity.y = (column + row) % 2 ? PADDLE_SPEED : -PADDLE_SPEED;
    return paddle;
}

static bool touches_a_paddle(bin plan, kb_vec3 point) {
    float scale = (float)plan.paddles / (2 * plan.half_width);
    kb_body_def paddle = paddle_at(plan, (uint32_t)((point.x + plan.half_width) * scale),
                                   (uint32_t)((point.z + plan.half_width) * scale));
    kb_vec3 beyond = kb_sub(kb_abs(kb_sub(point, paddle.position)), paddle.half_extents);
    return kb_length(kb_highest(beyond, kb_v3(0, 0, 0))) < KB_DEBRIS_REACH;
}

// The bodies that the paddles leave no room for go on top.
static void append_debris(kb_blueprint *blueprint, bin plan, uint32_t count, kb_random *random) {
    for (uint32_t site = 0; blueprint->body_count < count; site++) {
        uint32_t column = site % plan.side, row = site / plan.side % plan.side;
        uint32_t layer = site / (plan.side * plan.side);
        float edge = PITCH * (layer % 2 ? 1.05F : 0.55F) - plan.half_width;
        kb_vec3 position = {edge + PITCH * (float)column,
                            KB_DEBRIS_REACH + LAYER_HEIGHT * (float)layer,
                            edge + PITCH * (float)row};
        if (touches_a_paddle(plan, position))
            continue;
        kb_shape shape = kb_random_below(random, 2) ? KB_SHAPE_HULL : KB_SHAPE_BOX;
        kb_body_def body = kb_random_debris(blueprint, shape, random);
        body.position = position;
        kb_append_body(blueprint, body);
    }
}

static void append_bin(kb_blueprint *blueprint, bin plan) {
    for (uint32_t i = 0; i < plan.paddles * plan.paddles; i++)
        kb_append_body(blueprint, paddle_at(plan, i % plan.paddles, i / plan.paddles));
    float half = plan.half_width;
    kb_body_def wall = kb_floor(half + 1);
    kb_append_body(blueprint, wall);
    for (int i = 0; i < 4; i++) {
        float out = i % 2 ? half + 0.5F : -half - 0.5F, up = WALL_HEIGHT / 2;
        wall.half_extents = i < 2 ? kb_v3(0.5F, up, half + 1) : kb_v3(half, up, 0.5F);
        wall.position = i < 2 ? kb_v3(out, up, 0) : kb_v3(0, up, out);
        kb_append_body(blueprint, wall);
    }
    blueprint->low = kb_v3(-half, 0, -half);
    blueprint->high = kb_v3(half, WALL_HEIGHT, half);
}

kb_status kb_generate_tumble(kb_blueprint *blueprint, const kb_workload_setup *setup) {
    bin plan = plan_bin(setup->size);
    kb_random random = kb_open_stream(setup->seed, KB_STREAM_DEBRIS);
    kb_status status =
        kb_open_blueprint(blueprint, setup->size + plan.paddles * plan.paddles + 5, 0);
    if (status == KB_OK)
        status = kb_make_debris_hulls(blueprint, &random);
    if (status != KB_OK)
        return status;
    append_debris(blueprint, plan, setup->size, &random);
    append_bin(blueprint, plan);
    blueprint->lead_in = 50;
    return KB_OK;
}
