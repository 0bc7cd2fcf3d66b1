// What a recording holds. page/tables.d.ts has the same tables, as the page reads them.
// A field marked "text" is an index into the recording's texts, of which 0 is empty.
#pragma once

#include "output/replay/tape.h"

// The tables of each frame.
enum {
    KB_CLOCK_ROWS,
    KB_BODY_ROWS,
    KB_ROPE_ROWS,
    KB_ROPE_POINT_ROWS,
    KB_PATH_ROWS,
    KB_PATH_POINT_ROWS,
    KB_JUMPER_ROWS,
    KB_GAME_ROWS,
    KB_COMMENT_ROWS,
    KB_DONATION_ROWS,
    KB_NOTE_ROWS,
    KB_JOINT_ROWS,
    KB_SWEEP_ROWS,
    KB_FRAME_TABLE_COUNT,
};

// The tables that are stored once, and that thinning the frames leaves whole.
enum {
    KB_BLAST_ROWS,
    KB_MESH_ROWS,
    KB_CORNER_ROWS,
    KB_MODEL_ROWS,
    KB_HULL_CORNER_ROWS,
    KB_PART_ROWS,
    KB_FIXED_TABLE_COUNT,
};

extern const kb_table kb_frame_tables[KB_FRAME_TABLE_COUNT];
extern const kb_table kb_fixed_tables[KB_FIXED_TABLE_COUNT];

typedef enum kb_role {
    KB_ROLE_NONE = 0,
    KB_ROLE_BLOCK,
    KB_ROLE_CORE,
    KB_ROLE_SHIELDED_CORE,
    KB_ROLE_PLAYER,
} kb_role;

typedef struct kb_clock_row {
    double step;
    double time; // seconds of playback, which slow motion stretches
    double time_scale;
    double shot_at; // the time of the latest shot of any laser, or 0
} kb_clock_row;

// A shape at a pose. That of a hull or a compound is the pose of its principal frame.
typedef struct kb_form_row {
    double shape; // a kb_shape; none for a dead body
    double model; // 1 + the row of a hull's or a compound's model, or 0 if it was left out
    double x, y, z;
    double qx, qy, qz, qw;
    double sx, sy, sz; // half extents
} kb_form_row;

typedef struct kb_body_row {
    kb_form_row form;
    double index, generation;
    double name;   // text
    double listed; // 1 if the file lists it, and 0 if a generator or a level made it
    double type;   // a kb_body_type
    double role;   // a kb_role
    double sensor; // 1 for a sensor, and 2 while a body touches it
    double color;  // 0xRRGGBB of a level's block, or 0
    double team;
    double health; // the fraction that is left
    double hit_at; // the time of its latest damage, or 0
    double hook;   // text: the phase
    double rounds; // of its laser, plus 1; 0 without one
} kb_body_row;

typedef struct kb_rope_row {
    double index, generation;
    double name;   // text
    double points; // how many rows of rope_points are its own
    double tension;
    double hook; // 1 for the rope of a hook
} kb_rope_row;

typedef struct kb_joint_row {
    double kind;        // a kb_joint_kind
    double body, other; // 1 + the index of each; 0 for the world, and for both once it is detached
    double x, y, z;     // the anchor on `body`
    double dx, dy, dz;  // from there to the anchor on `other`
    double ax, ay, az;  // the axis of a hinge or a slider
} kb_joint_row;

typedef struct kb_sweep_row {
    kb_form_row form;  // where it starts
    double dx, dy, dz; // from there to where it stops
    double hit;        // 1 + the index of the body that stops it, or 0
    double px, py, pz; // the point of the hit
} kb_sweep_row;

typedef struct kb_path_row {
    double source; // the index of its beam, or of the body that carries its laser
    double laser;  // 1 for a laser
    double team;
    double points; // how many rows of path_points are its own
    double hits;
    double route; // the same for two paths that hit the same bodies
} kb_path_row;

typedef struct kb_point_row {
    double x, y, z;
} kb_point_row;

typedef struct kb_jumper_row {
    double name, phase; // text
    double altitude, ground;
} kb_jumper_row;

typedef struct kb_game_row {
    double state, level, level_name, phrase; // text
    double taps_left, taps, cores_destroyed, cores, shield;
    double total, quota, hype, viewers, tempo, combo;
    double hype_progress, multiplier;
    double judgement; // text: the latest
    double judged_at;
} kb_game_row;

typedef struct kb_message_row {
    double viewer, text; // text
    double kind;         // a kb_comment_pool, or a kb_donation_cause
    double amount;
} kb_message_row;

typedef struct kb_note_row {
    double number, multiplier;
    double position; // the fraction of the lane that is left before the mark
} kb_note_row;

typedef struct kb_blast_row {
    double time;
    double x, y, z, radius;
    double core; // 1 for the death of a core
} kb_blast_row;

typedef struct kb_mesh_row {
    double body, first, corners; // its rows of corners, three to a triangle
} kb_mesh_row;

// A hull or a compound, however many bodies have it.
typedef struct kb_model_row {
    double first, rows; // a hull's rows of hull_corners, or a compound's rows of parts
} kb_model_row;

typedef struct kb_hull_corner_row {
    double x, y, z;
    double last; // 1 for the last corner of a face, which is a convex polygon
} kb_hull_corner_row;
