#include "output/replay/tables.h"

// Scales: how many steps of a stored integer make one unit.
enum {
    WHOLE = 1,
    SHARE = 1 << 10,
    LENGTH = 1 << 11,
    TURN = 1 << 14,
    FINE = 1 << 16,
    TIME = 1 << 24,
};

#define COLUMN(row, field, scale)                                                                  \
    { #field, offsetof(kb_##row##_row, field), scale }
#define TABLE(name, columns)                                                                       \
    { name, columns, sizeof(columns) / sizeof(kb_column) }

static const kb_column moment[] = {
    COLUMN(clock, step, WHOLE),
    COLUMN(clock, time, TIME),
    COLUMN(clock, time_scale, SHARE),
    COLUMN(clock, shot_at, TIME),
};

// For a row that is, or starts with, a kb_form_row.
#define FORM_COLUMNS                                                                               \
    COLUMN(form, shape, WHOLE), COLUMN(form, model, WHOLE), COLUMN(form, x, LENGTH),               \
        COLUMN(form, y, LENGTH), COLUMN(form, z, LENGTH), COLUMN(form, qx, TURN),                  \
        COLUMN(form, qy, TURN), COLUMN(form, qz, TURN), COLUMN(form, qw, TURN),                    \
        COLUMN(form, sx, LENGTH), COLUMN(form, sy, LENGTH), COLUMN(form, sz, LENGTH)

static const kb_column body[] = {
    FORM_COLUMNS,
    COLUMN(body, index, WHOLE),
    COLUMN(body, generation, WHOLE),
    COLUMN(body, name, WHOLE),
    COLUMN(body, listed, WHOLE),
    COLUMN(body, type, WHOLE),
    COLUMN(body, role, WHOLE),
    COLUMN(body, sensor, WHOLE),
    COLUMN(body, color, WHOLE),
    COLUMN(body, team, WHOLE),
    COLUMN(body, health, SHARE),
    COLUMN(body, hit_at, TIME),
    COLUMN(body, hook, WHOLE),
    COLUMN(body, rounds, WHOLE),
};

static const kb_column joint[] = {
    COLUMN(joint, kind, WHOLE), COLUMN(joint, body, WHOLE), COLUMN(joint, other, WHOLE),
    COLUMN(joint, x, LENGTH),   COLUMN(joint, y, LENGTH),   COLUMN(joint, z, LENGTH),
    COLUMN(joint, dx, LENGTH),  COLUMN(joint, dy, LENGTH),  COLUMN(joint, dz, LENGTH),
    COLUMN(joint, ax, SHARE),   COLUMN(joint, ay, SHARE),   COLUMN(joint, az, SHARE),
};

static const kb_column sweep[] = {
    FORM_COLUMNS,
    COLUMN(sweep, dx, LENGTH),
    COLUMN(sweep, dy, LENGTH),
    COLUMN(sweep, dz, LENGTH),
    COLUMN(sweep, hit, WHOLE),
    COLUMN(sweep, px, LENGTH),
    COLUMN(sweep, py, LENGTH),
    COLUMN(sweep, pz, LENGTH),
};

static const kb_column rope[] = {
    COLUMN(rope, index, WHOLE),  COLUMN(rope, generation, WHOLE), COLUMN(rope, name, WHOLE),
    COLUMN(rope, points, WHOLE), COLUMN(rope, tension, SHARE),    COLUMN(rope, hook, WHOLE),
};

static const kb_column path[] = {
    COLUMN(path, source, WHOLE), COLUMN(path, laser, WHOLE), COLUMN(path, team, WHOLE),
    COLUMN(path, points, WHOLE), COLUMN(path, hits, WHOLE),  COLUMN(path, route, WHOLE),
};

static const kb_column point[] = {
    COLUMN(point, x, LENGTH),
    COLUMN(point, y, LENGTH),
    COLUMN(point, z, LENGTH),
};

static const kb_column jumper[] = {
    COLUMN(jumper, name, WHOLE),
    COLUMN(jumper, phase, WHOLE),
    COLUMN(jumper, altitude, LENGTH),
    COLUMN(jumper, ground, LENGTH),
};

static const kb_column game[] = {
    COLUMN(game, state, WHOLE),           COLUMN(game, level, WHOLE),
    COLUMN(game, level_name, WHOLE),      COLUMN(game, phrase, WHOLE),
    COLUMN(game, taps_left, WHOLE),       COLUMN(game, taps, WHOLE),
    COLUMN(game, cores_destroyed, WHOLE), COLUMN(game, cores, WHOLE),
    COLUMN(game, shield, WHOLE),          COLUMN(game, total, WHOLE),
    COLUMN(game, quota, WHOLE),           COLUMN(game, hype, WHOLE),
    COLUMN(game, viewers, WHOLE),         COLUMN(game, tempo, WHOLE),
    COLUMN(game, combo, WHOLE),           COLUMN(game, hype_progress, SHARE),
    COLUMN(game, multiplier, SHARE),      COLUMN(game, judgement, WHOLE),
    COLUMN(game, judged_at, TIME),
};

static const kb_column message[] = {
    COLUMN(message, viewer, WHOLE),
    COLUMN(message, text, WHOLE),
    COLUMN(message, kind, WHOLE),
    COLUMN(message, amount, WHOLE),
};

static const kb_column note[] = {
    COLUMN(note, number, WHOLE),
    COLUMN(note, multiplier, WHOLE),
    COLUMN(note, position, SHARE),
};

static const kb_column blast[] = {
    COLUMN(blast, time, TIME), COLUMN(blast, x, LENGTH),      COLUMN(blast, y, LENGTH),
    COLUMN(blast, z, LENGTH),  COLUMN(blast, radius, LENGTH), COLUMN(blast, core, WHOLE),
};

static const kb_column mesh[] = {
    COLUMN(mesh, body, WHOLE),
    COLUMN(mesh, first, WHOLE),
    COLUMN(mesh, corners, WHOLE),
};

static const kb_column model[] = {
    COLUMN(model, first, WHOLE),
    COLUMN(model, rows, WHOLE),
};

static const kb_column hull_corner[] = {
    COLUMN(hull_corner, x, FINE),
    COLUMN(hull_corner, y, FINE),
    COLUMN(hull_corner, z, FINE),
    COLUMN(hull_corner, last, WHOLE),
};

static const kb_column part[] = {FORM_COLUMNS};

const kb_table kb_frame_tables[KB_FRAME_TABLE_COUNT] = {
    [KB_CLOCK_ROWS] = TABLE("clock", moment),
    [KB_BODY_ROWS] = TABLE("bodies", body),
    [KB_ROPE_ROWS] = TABLE("ropes", rope),
    [KB_ROPE_POINT_ROWS] = TABLE("rope_points", point),
    [KB_PATH_ROWS] = TABLE("paths", path),
    [KB_PATH_POINT_ROWS] = TABLE("path_points", point),
    [KB_JUMPER_ROWS] = TABLE("jumpers", jumper),
    [KB_GAME_ROWS] = TABLE("game", game),
    [KB_COMMENT_ROWS] = TABLE("comments", message),
    [KB_DONATION_ROWS] = TABLE("donations", message),
    [KB_NOTE_ROWS] = TABLE("notes", note),
    [KB_JOINT_ROWS] = TABLE("joints", joint),
    [KB_SWEEP_ROWS] = TABLE("sweeps", sweep),
};

const kb_table kb_fixed_tables[KB_FIXED_TABLE_COUNT] = {
    [KB_BLAST_ROWS] = TABLE("blasts", blast),
    [KB_MESH_ROWS] = TABLE("meshes", mesh),
    [KB_CORNER_ROWS] = TABLE("corners", point),
    [KB_MODEL_ROWS] = TABLE("models", model),
    [KB_HULL_CORNER_ROWS] = TABLE("hull_corners", hull_corner),
    [KB_PART_ROWS] = TABLE("parts", part),
};
