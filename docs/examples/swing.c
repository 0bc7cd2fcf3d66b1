// Swing on a rope: a 70 kg player drops from level with the anchor, 5 m to its side.
#include <kinebench/kinebench.h>
#include <stdio.h>

static kb_status swing(kb_world *world, float *top_speed) {
    kb_body_def player = kb_default_body_def();
    player.position = kb_v3(5, 0, 0);
    player.mass = 70;

    kb_rope_def rope = kb_default_rope_def();
    rope.length = 5;
    rope.stiffness = 50000;
    rope.damping = 300;

    kb_status status = kb_world_add_bodies(world, &player, 1, &rope.body);
    if (status == KB_OK)
        status = kb_world_add_ropes(world, &rope, 1, NULL);
    for (int step = 1; step <= 100 && status == KB_OK; step++) {
        kb_body_state state = {0};
        status = kb_world_step(world);
        if (status == KB_OK)
            status = kb_world_get_bodies(world, &rope.body, 1, &state);
        *top_speed = kb_max(*top_speed, kb_length(state.motion.velocity));
        if (step % 20 == 0)
            printf("%.1f s: at %5.2f, %5.2f\n", step * 0.02, state.pose.position.x,
                   state.pose.position.y);
    }
    return status;
}

int main(void) {
    kb_world_def def = kb_default_world_def();
    kb_world *world = NULL;
    float top_speed = 0;
    kb_status status = kb_world_create(&def, &world);
    if (status == KB_OK)
        status = swing(world, &top_speed);
    kb_world_destroy(world);

    float expected = sqrtf(2 * 9.81F * 5);
    printf("%s: top speed %.2f m/s; a fall of 5 m gives %.2f\n", kb_status_text(status), top_speed,
           expected);
    return status != KB_OK || fabsf(top_speed - expected) > 0.1F;
}
