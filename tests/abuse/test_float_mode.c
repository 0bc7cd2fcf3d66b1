// An engine may trap floating-point exceptions and round its own way. Neither reaches a frame.
#define _GNU_SOURCE // for feenableexcept
#include "rig.h"

#include <fenv.h>

static uint64_t play_frames(int rounding, int traps) {
    rig r = create_rig((kb_runtime){0});
    fill_rig(&r);
    kb_bot bot = kb_make_bot(1);
    bot.pause = 0.1F;
    const kb_query query = kb_box_query(kb_v3(-10, 0, 0), kb_v3(15, 9, 9), (kb_quat){1, 2, 3, 4});
    const kb_frame_def frame = {
        .queries = &query, .query_count = 1, .beams = true, .pair_layers = KB_ALL_LAYERS};
    kb_sweep sweep = kb_default_sweep();
    sweep.convex.shape = KB_SHAPE_CAPSULE;
    sweep.convex.position = kb_v3(-10, 30, 0.1F);
    sweep.convex.rotation = query.rotation;
    sweep.direction = kb_v3(0.01F, -3, 0);
    kb_sweep_hit hit = {.body = KB_NO_BODY};
    uint64_t checksum = 0;

    fesetround(rounding);
    feenableexcept(traps); // which most ARM CPUs ignore
    int trapped = fegetexcept();
    bool fine = kb_game_start(r.game, 0) == KB_OK;
    for (int i = 0; i < 20 && fine; i++) {
        kb_frame_result result;
        fine = kb_bot_play(&bot, r.game) == KB_OK && kb_game_step(r.game) == KB_OK &&
               kb_world_run_frame(r.world, &frame, &result) == KB_OK;
        if (fine)
            checksum = kb_checksum(checksum, result.paths.points + result.paths.paths[0].first,
                                   result.paths.paths[0].point_count * sizeof(kb_vec3));
    }
    fine = fine && kb_world_sweep(r.world, &sweep, 1, &hit) == KB_OK;
    bool kept = fegetround() == rounding && fegetexcept() == trapped;
    fesetenv(FE_DFL_ENV);

    assert_true(fine && kept && hit.body != KB_NO_BODY);
    checksum = kb_checksum(checksum, &hit, sizeof hit) ^ rig_checksum(&r);
    destroy_rig(&r);
    return checksum;
}

static void the_callers_mode_is_neither_used_nor_lost(void **state) {
    (void)state;
    assert_int_equal(play_frames(FE_DOWNWARD, FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW),
                     play_frames(FE_TONEAREST, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_callers_mode_is_neither_used_nor_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
