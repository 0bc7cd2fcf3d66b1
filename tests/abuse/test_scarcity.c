// Plays a whole game once for each allocation that it makes, and refuses that one. A step that
// fails is left part done, so the bits may differ afterwards, but the game must go on.
#include "rig.h"

#include <stdlib.h>
#include <string.h>

typedef struct heap {
    uint64_t asked, refused;
    size_t held;
} heap;

static void *allocate(void *self, size_t size) {
    heap *h = self;
    void *memory = h->asked++ == h->refused ? NULL : aligned_alloc(64, size);
    if (!memory)
        return NULL;
    h->held += size;
    return memset(memory, 0xA5, size);
}

static void release(void *self, void *memory, size_t size) {
    ((heap *)self)->held -= size;
    free(memory);
}

static void queue_everything(const rig *r) {
    const kb_body_id *hero = &r->bodies[HERO];
    const kb_input inputs[] = {{*hero, KB_BUTTON_HOOK, true}, {*hero, KB_BUTTON_FIRE, true}};
    const kb_blast blast = kb_default_blast();
    assert_ok_at_last(kb_play_set_aims(r->play, hero, 1, &(kb_vec3){0, 1, 0}));
    assert_ok_at_last(kb_play_set_rewinds(r->play, hero, 1, &(uint32_t){2}));
    assert_ok_at_last(kb_play_queue_input(r->play, inputs, 2));
    assert_ok_at_last(kb_play_queue_jumps(r->play, &(uint32_t){0}, 1, true));
    assert_ok_at_last(kb_play_queue_jump_bits(r->play, &(uint64_t){6}, NULL, 1));
    assert_ok_at_last(kb_play_queue_damage(r->play, &r->bodies[RIVAL], 1, &(float){20}));
    assert_ok_at_last(kb_play_queue_blasts(r->play, &blast, 1));
    assert_ok_at_last(kb_play_queue_hammer(r->play, kb_v3(0, 1.5F, 0), 3));
}

static void play_frames(const rig *r, kb_bot *bot, int count) {
    const kb_query query = kb_sphere_query(kb_v3(-10, 0, 0), 15);
    const kb_frame_def frame = {false, &query, 1, true, KB_ALL_LAYERS};
    for (int i = 0; i < count; i++) {
        kb_frame_result result;
        assert_ok_at_last(kb_bot_play(bot, r->game));
        assert_ok_at_last(kb_game_step(r->game));
        assert_ok_at_last(kb_world_run_frame(r->world, &frame, &result));
        assert_true(result.overlaps.first[1] > 0 && result.paths.count == 1);
    }
}

static void copy_rig(const rig *to, const rig *from) {
    if (kb_play_copy(to->play, from->play) != KB_OK) {
        assert_int_equal(kb_play_jumper_columns(to->play).count, 0);
        assert_ok(kb_play_step(to->play));
        assert_ok(kb_play_copy(to->play, from->play));
    }
    assert_ok_at_last(kb_game_copy(to->game, from->game));
    assert_int_equal(rig_checksum(to), rig_checksum(from));
}

// A start that fails must not leave a part of the level in the world.
static void start_level(const rig *r) {
    kb_game_view view;
    if (kb_game_start(r->game, 0) != KB_OK) {
        assert_ok(kb_game_get_view(r->game, &view));
        assert_int_equal(view.state, KB_GAME_STAGE_SELECT);
        assert_ok(kb_game_start(r->game, 0));
    }
    assert_ok(kb_game_get_view(r->game, &view));
    assert_int_equal(view.blocks_left, rig_level.block_count);
    kb_world_info info;
    assert_ok(kb_world_get_info(r->world, &info));
    assert_int_equal(info.bodies, RIG_BODIES + rig_level.block_count + 1);
}

// Returns how many cores it destroyed.
static uint32_t play_game(heap *h) {
    const kb_runtime runtime = {.allocator = {allocate, release, h}};
    rig first = create_rig(runtime), second = create_rig(runtime);
    kb_bot bot = kb_make_bot(1);
    bot.pause = 0.1F;
    fill_rig(&first);
    start_level(&first);
    queue_everything(&first);
    play_frames(&first, &bot, 4);
    queue_everything(&first);
    copy_rig(&second, &first);
    destroy_rig(&first);
    play_frames(&second, &bot, 12);
    kb_play_info info;
    assert_ok(kb_play_get_info(second.play, &info));
    assert_ok_at_last(kb_game_start(second.game, 0));
    play_frames(&second, &bot, 2);
    destroy_rig(&second);
    assert_int_equal(h->held, 0);
    return info.cores_destroyed;
}

static void a_game_gets_over_any_refused_allocation(void **state) {
    (void)state;
    heap plenty = {.refused = UINT64_MAX};
    assert_int_equal(play_game(&plenty), 1);
    for (uint64_t i = 0; i < plenty.asked; i++) {
        heap scarce = {.refused = i};
        play_game(&scarce);
        assert_true(scarce.asked > i);
    }
}

static void jumpers_that_are_refused_leave_no_mark(void **state) {
    (void)state;
    kb_status status = KB_OUT_OF_MEMORY;
    for (uint64_t i = 0; status != KB_OK; i++) {
        heap h = {.refused = UINT64_MAX};
        rig r = create_rig((kb_runtime){.allocator = {allocate, release, &h}});
        uint64_t before = kb_play_checksum(r.play);
        h.refused = h.asked + i;
        status = kb_play_add_jumpers(r.play, NULL, 100);
        assert_int_equal(kb_play_checksum(r.play) != before, status == KB_OK);
        destroy_rig(&r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_game_gets_over_any_refused_allocation),
        cmocka_unit_test(jumpers_that_are_refused_leave_no_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
