// The state file's blocks, jumpers, players, grapplers, lasers and game.
#include "scene/state/writer.h"

void kb_put_block(kb_writer *out, kb_body_id body) {
    kb_block_state block;
    if (!kb_note_status(out, kb_play_get_blocks(out->scene->now.play, &body, 1, &block)) ||
        !block.block)
        return;
    kb_put_float(out, "hp", block.hp);
    if (!block.core)
        return;
    kb_put_flag(out, "core", true);
    kb_put_count(out, "shield", block.shield);
    kb_put_flag(out, "shielded", block.shielded);
}

static void put_jumper(kb_writer *out, uint32_t index) {
    kb_jumper_columns jumpers = kb_play_jumper_columns(out->scene->now.play);
    kb_put_text(out, "state", kb_jump_phase_name(jumpers.phase[index]));
    kb_put_float(out, "altitude", jumpers.altitude[index]);
    kb_put_float(out, "velocity", jumpers.velocity[index]);
}

// Writes which body has the role, and returns it.
static const kb_body_id *put_owner(kb_writer *out, const kb_body_id_array *bodies, uint32_t index) {
    const kb_body_id *body = &bodies->at[index];
    kb_put_body(out, "body", *body);
    return body;
}

static void put_player(kb_writer *out, uint32_t index) {
    const kb_body_id *body = put_owner(out, &out->scene->players, index);
    kb_player_state player;
    if (!kb_note_status(out, kb_play_get_players(out->scene->now.play, body, 1, &player)))
        return;
    kb_put_flag(out, "alive", player.alive);
    kb_put_float(out, "health", player.health);
    kb_put_count(out, "team", player.team);
}

static void put_grappler(kb_writer *out, uint32_t index) {
    const kb_body_id *body = put_owner(out, &out->scene->grapplers, index);
    kb_hook_state hook;
    if (!kb_note_status(out, kb_play_get_hooks(out->scene->now.play, body, 1, &hook)))
        return;
    kb_put_text(out, "state", kb_hook_phase_name(hook.phase));
    kb_put_flag(out, "attached", hook.attached);
    kb_put_float(out, "length", hook.length);
    kb_put_float(out, "cooldown", hook.cooldown);
    if (!hook.attached)
        return;
    kb_put_body(out, "anchor_body", hook.anchor_body);
    kb_put_vector(out, "anchor", hook.rope_state.anchor);
    kb_put_float(out, "distance", hook.rope_state.distance);
    kb_put_float(out, "tension", hook.rope_state.tension);
    kb_put_float(out, "centrifugal", hook.rope_state.centrifugal);
}

static void put_laser(kb_writer *out, uint32_t index) {
    const kb_play *play = out->scene->now.play;
    const kb_body_id *body = put_owner(out, &out->scene->lasers, index);
    kb_laser_state laser;
    if (!kb_note_status(out, kb_play_get_lasers(play, body, 1, &laser)))
        return;
    kb_put_flag(out, "on", laser.on);
    kb_put_count(out, "ammunition", laser.ammunition);
    kb_paths paths = kb_play_laser_paths(play);
    kb_put_paths(out, &paths, laser.first_path, laser.first_path + laser.path_count);
}

static void put_laser_hits(kb_writer *out) {
    kb_play_events events = kb_play_last_events(out->scene->now.play);
    kb_put(out, ",\n \"laser_hits\": [");
    for (uint32_t i = 0, written = 0; i < events.count; i++) {
        const kb_play_event *hit = &events.events[i];
        if (hit->cause != KB_CAUSE_LASER)
            continue;
        kb_put_separator(out, written++);
        fprintf(out->stream, "\n  {\"damage_tag\": %u", hit->damage_tag);
        kb_put_body(out, "shooter", hit->other);
        kb_put_body(out, "body", hit->body);
        kb_put_vector(out, "position", hit->position);
        kb_put_float(out, "damage", hit->amount);
        kb_put_flag(out, "shielded", hit->kind == KB_EVENT_SHIELDED);
        kb_put(out, "}");
    }
    kb_put(out, "]");
}

static void put_destruction(kb_writer *out) {
    kb_play_info info;
    if (!kb_note_status(out, kb_play_get_info(out->scene->now.play, &info)))
        return;
    fprintf(out->stream, ",\n \"hype\": %u", info.hype);
    kb_put_float(out, "time_scale", info.time_scale);
    kb_put_count(out, "blocks_destroyed", info.blocks_destroyed);
    kb_put_count(out, "cores_destroyed", info.cores_destroyed);
}

static void put_comments(kb_writer *out, const kb_game_view *game) {
    kb_put(out, ", \"comments\": [");
    for (uint32_t i = 0; i < game->comment_count; i++) {
        kb_put_separator(out, i);
        fprintf(
            out->stream, "\n  {\"about\": \"%s\"",
            (const char *const[]){"stage", "core", "dance", "bad press"}[game->comments[i].pool]);
        kb_put_text(out, "viewer", game->comments[i].viewer);
        kb_put_text(out, "text", game->comments[i].text);
        kb_put(out, "}");
    }
    kb_put(out, "]");
}

static void put_game(kb_writer *out) {
    kb_game_view game;
    if (!kb_note_status(out, kb_game_get_view(out->scene->now.game, &game)))
        return;
    fprintf(out->stream, ",\n \"game\": {\"state\": \"%s\"", kb_game_state_name(game.state));
    kb_put_text(out, "level", game.level->id);
    kb_put_count(out, "taps_left", game.taps_left);
    kb_put_count(out, "blocks_left", game.blocks_left);
    kb_put_count(out, "cores_destroyed", game.cores_destroyed);
    kb_put_count(out, "donations", game.total);
    kb_put_float(out, "multiplier", game.multiplier);
    kb_put_float(out, "viewers", game.viewers);
    kb_put_float(out, "tempo", game.tempo);
    kb_put_text(out, "phrase", kb_phrase_name(game.phrase));
    kb_put_count(out, "combo", game.combo);
    kb_put_count(out, "best_combo", game.best_combo);
    for (kb_judgement judgement = KB_BUZZ; judgement <= KB_MISS; judgement++)
        kb_put_count(out, kb_judgement_name(judgement), game.judged[judgement]);
    put_comments(out, &game);
    kb_put(out, "}");
}

void kb_put_rules(kb_writer *out) {
    kb_scene_counts counts = kb_scene_count(out->scene);
    kb_put_list(out, "jumpers", KB_JUMPERS, counts.jumpers, put_jumper);
    kb_put_list(out, "players", KB_PLAYERS, counts.players, put_player);
    kb_put_list(out, "grapplers", KB_GRAPPLERS, counts.grapplers, put_grappler);
    kb_put_list(out, "lasers", KB_LASERS, counts.lasers, put_laser);
    put_laser_hits(out);
    put_destruction(out);
    if (out->scene->now.game)
        put_game(out);
}
