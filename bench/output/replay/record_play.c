// Reads each step's events, and the demolition game's screen.
#include "output/replay/recorder.h"

#define BEAM_FLASH_GAP 0.4 // seconds

static void note_event(kb_replay *replay, const kb_play_event *event) {
    double now = replay->clock.time;
    if (event->kind == KB_EVENT_SHOT)
        replay->clock.shot_at = now;
    if (event->kind == KB_EVENT_DAMAGE && KB_REPLAY_REACH(replay, hit_times, event->body.index)) {
        double *hit_at = &replay->hit_times.at[event->body.index];
        // A beam does damage in every step, so without a pause its target would flash white all the
        // time.
        if (event->cause != KB_CAUSE_BEAM || *hit_at == 0 || now - *hit_at > BEAM_FLASH_GAP)
            *hit_at = now;
    }
    if (event->kind == KB_EVENT_BLAST && replay->blasts++ < KB_MAX_BLASTS)
        kb_tape_add(&replay->fixed, KB_BLAST_ROWS,
                    &(kb_blast_row){now, event->position.x, event->position.y, event->position.z,
                                    event->radius, event->cause == KB_CAUSE_CORE});
}

void kb_record_events(kb_replay *replay, const kb_scene_view *view) {
    kb_play_info info;
    // A paused game does not step its play, whose events are then old.
    if (kb_play_get_info(view->play, &info) == KB_OK && info.steps != replay->play_steps) {
        replay->play_steps = info.steps;
        replay->clock.time_scale = info.time_scale;
        kb_play_events events = kb_play_last_events(view->play);
        for (uint32_t i = 0; i < events.count; i++)
            note_event(replay, &events.events[i]);
    }
    kb_game_events events = view->game ? kb_game_last_events(view->game) : (kb_game_events){0};
    for (uint32_t i = 0; i < events.count; i++) {
        const kb_game_event *event = &events.events[i];
        if (event->kind == KB_GAME_JUDGED) {
            replay->judgement = kb_replay_text(replay, kb_judgement_name(event->judged.judgement));
            replay->judged_at = replay->clock.time;
        }
    }
}

static void add_status(kb_replay *replay, const kb_game_view *game) {
    kb_game_row row = {.taps_left = game->taps_left,
                       .taps = game->level->taps,
                       .cores_destroyed = game->cores_destroyed,
                       .cores = game->level->cores,
                       .shield = game->level->shield,
                       .total = (double)game->total,
                       .quota = (double)game->level->donations,
                       .hype = game->hype,
                       .viewers = game->viewers,
                       .tempo = game->tempo,
                       .combo = game->combo,
                       .hype_progress = game->hype_progress,
                       .multiplier = game->multiplier,
                       .judgement = replay->judgement,
                       .judged_at = replay->judged_at};
    row.state = kb_replay_text(replay, kb_game_state_name(game->state));
    row.level = kb_replay_text(replay, game->level->id);
    row.level_name = kb_replay_text(replay, game->level->name);
    row.phrase = kb_replay_text(replay, kb_phrase_name(game->phrase));
    kb_tape_add(&replay->frames, KB_GAME_ROWS, &row);
}

static void add_stream(kb_replay *replay, const kb_game_view *game) {
    for (uint32_t i = 0; i < game->comment_count; i++) {
        kb_message_row row = {.kind = game->comments[i].pool};
        row.viewer = kb_replay_text(replay, game->comments[i].viewer);
        row.text = kb_replay_text(replay, game->comments[i].text);
        kb_tape_add(&replay->frames, KB_COMMENT_ROWS, &row);
    }
    for (uint32_t i = 0; i < game->donation_count; i++) {
        const kb_donation *donation = &game->donations[i];
        kb_tape_add(&replay->frames, KB_DONATION_ROWS,
                    &(kb_message_row){.viewer = kb_replay_text(replay, donation->viewer),
                                      .kind = donation->cause,
                                      .amount = (double)donation->amount});
    }
    for (uint32_t i = 0; i < game->note_count; i++) {
        const kb_note *note = &game->notes[i];
        kb_tape_add(
            &replay->frames, KB_NOTE_ROWS,
            &(kb_note_row){note->number, note->multiplier, note->position / KB_LANE_LENGTH});
    }
}

void kb_record_game(kb_replay *replay, const kb_scene_view *view) {
    kb_game_view game;
    if (!view->game || kb_game_get_view(view->game, &game) != KB_OK)
        return;
    add_status(replay, &game);
    add_stream(replay, &game);
    replay->colors.count = 0;
    for (uint32_t i = 0; game.blocks && i < game.level->block_count; i++) {
        if (KB_REPLAY_REACH(replay, colors, game.blocks[i].index))
            replay->colors.at[game.blocks[i].index] = game.level->blocks[i].prefab->color;
    }
}
