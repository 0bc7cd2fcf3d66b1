// Walk and swing: an upright capsule climbs a flight of stairs, hooks a beam, swings over a pit and
// lands on the far side. Shape sweeps find the steps; the contacts and the rope do the rest.
#include <kinebench/kinebench.h>
#include <kinebench/play.h>
#include <stdio.h>

#define RADIUS 0.3F
#define HALF_HEIGHT 0.6F // so the centre is 0.9 m over the feet
#define SPEED 2.0F
#define HIGHEST_STEP 0.3F
#define DT 0.02F

#define TRY(call)                                                                                  \
    do {                                                                                           \
        kb_status tried = (call);                                                                  \
        if (tried != KB_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

typedef struct walker {
    kb_play *play;
    kb_world *world;
    kb_body_id body;
    kb_body_state state;
    int steps_climbed;
    float lowest_on_rope;
} walker;

static kb_status add_block(kb_world *world, float left, float right, float bottom, float top) {
    kb_body_def block = kb_default_body_def();
    block.shape = KB_SHAPE_BOX;
    block.type = KB_BODY_STATIC;
    block.position = kb_v3((left + right) / 2, (bottom + top) / 2, 0);
    block.half_extents = kb_v3((right - left) / 2, (top - bottom) / 2, 2);
    return kb_world_add_bodies(world, &block, 1, NULL);
}

// The ground, eight steps of 25 cm up to a ledge, a pit from x = 8 to 14, and a beam over the pit.
static kb_status build(walker *w) {
    TRY(add_block(w->world, -2, 8, -1, 0));
    for (int i = 0; i < 8; i++)
        TRY(add_block(w->world, 2 + 0.5F * (float)i, 8, 0.25F * (float)i, 0.25F * (float)(i + 1)));
    TRY(add_block(w->world, 14, 30, -1, 0));
    TRY(add_block(w->world, 11, 12, 7, 7.5F));

    kb_body_def capsule = kb_default_body_def();
    capsule.shape = KB_SHAPE_CAPSULE;
    capsule.radius = RADIUS;
    capsule.half_height = HALF_HEIGHT;
    capsule.position.y = RADIUS + HALF_HEIGHT;
    capsule.mass = KB_PLAYABLE_HOOK_MASS;
    capsule.lock_rotation[0] = capsule.lock_rotation[1] = capsule.lock_rotation[2] = true;
    TRY(kb_world_add_bodies(w->world, &capsule, 1, &w->body));

    kb_hook_def hook = kb_playable_hook_def();
    hook.body = w->body;
    TRY(kb_play_add_hooks(w->play, &hook, 1));
    return kb_world_get_bodies(w->world, &w->body, 1, &w->state);
}

static kb_status step(walker *w) {
    TRY(kb_play_step(w->play));
    return kb_world_get_bodies(w->world, &w->body, 1, &w->state);
}

// Moves `at` as far as the capsule can go from there.
static kb_status move(const walker *w, kb_vec3 *at, kb_vec3 direction, float range,
                      kb_sweep_hit *hit) {
    kb_sweep sweep = kb_default_sweep();
    sweep.convex.shape = KB_SHAPE_CAPSULE;
    sweep.convex.radius = RADIUS;
    sweep.convex.half_height = HALF_HEIGHT;
    sweep.convex.position = *at;
    sweep.direction = direction;
    sweep.range = range;
    sweep.skip = w->body.index;
    TRY(kb_world_sweep(w->world, &sweep, 1, hit));
    *at = kb_add_scaled(*at, direction, hit->distance);
    return KB_OK;
}

// The floor does not stop a sweep along it. If something steep does, try up, forward and down.
static kb_status climb_if_blocked(walker *w) {
    const kb_vec3 forward = {1, 0, 0}, up = {0, 1, 0}, down = {0, -1, 0};
    kb_pose pose = w->state.pose;
    kb_sweep_hit hit;
    TRY(move(w, &pose.position, forward, SPEED * DT, &hit));
    if (hit.body == KB_NO_BODY || hit.normal.y > 0.7F)
        return KB_OK;
    TRY(move(w, &pose.position, up, HIGHEST_STEP, &hit));
    TRY(move(w, &pose.position, forward, RADIUS, &hit));
    TRY(move(w, &pose.position, down, HIGHEST_STEP, &hit));
    if (hit.normal.y <= 0.7F)
        return KB_OK;
    w->steps_climbed++;
    return kb_world_set_poses(w->world, &w->body, 1, &pose);
}

static kb_status walk_and_swing(walker *w) {
    for (int i = 0; i < 500 && w->state.pose.position.x < 7.9F; i++) {
        const kb_motion walking = {.velocity = {SPEED, w->state.motion.velocity.y, 0}};
        TRY(climb_if_blocked(w));
        TRY(kb_world_set_motions(w->world, &w->body, 1, &walking));
        TRY(step(w));
    }
    printf("climbed %d steps, to %.2f m\n", w->steps_climbed, w->state.low.y);

    const kb_vec3 aim = kb_sub(kb_v3(11.5F, 7, 0), w->state.pose.position);
    TRY(kb_play_set_aims(w->play, &w->body, 1, &aim));
    TRY(kb_play_queue_input(w->play, &(kb_input){w->body, KB_BUTTON_HOOK, true}, 1));
    w->lowest_on_rope = w->state.low.y;
    for (int i = 0; i < 250 && w->state.pose.position.x < 14.3F; i++) {
        TRY(step(w));
        w->lowest_on_rope = kb_min(w->lowest_on_rope, w->state.low.y);
    }
    printf("swung down to %.2f m, and let go at %.2f m\n", w->lowest_on_rope, w->state.low.y);

    TRY(kb_play_queue_input(w->play, &(kb_input){w->body, KB_BUTTON_HOOK, false}, 1));
    for (int i = 0; i < 200; i++)
        TRY(step(w));
    return KB_OK;
}

int main(void) {
    kb_world_def def = kb_default_world_def();
    def.dt = DT;
    const kb_play_def rules = kb_default_play_def();
    walker w = {0};
    kb_status status = kb_world_create(&def, &w.world);
    if (status == KB_OK)
        status = kb_play_create(w.world, &rules, &w.play);
    if (status == KB_OK)
        status = build(&w);
    if (status == KB_OK)
        status = walk_and_swing(&w);
    kb_play_destroy(w.play);
    kb_world_destroy(w.world);

    const kb_vec3 end = w.state.pose.position;
    const float upright = kb_rotate(w.state.pose.rotation, kb_v3(0, 1, 0)).y;
    printf("%s: it stands at %.2f, %.2f\n", kb_status_text(status), end.x, end.y);
    const bool swung = w.lowest_on_rope > 0.2F && w.lowest_on_rope < 1.2F;
    const bool landed = end.x > 14 && fabsf(w.state.low.y) < 0.01F && upright > 0.99999F;
    return status != KB_OK || w.steps_climbed != 8 || !swung || !landed;
}
