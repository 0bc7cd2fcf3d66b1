// A sweep varies one thing and holds the others. It goes in three stages:
//
//     plan       an axis adds points: each is a case, and a row in one of the tables
//     measure    as `run` does, with every output checked
//     conclude   the axis adds its own figures to each row, such as a gain over the table's first
//
// A row is a flat JSON object. The tables, the CSV and the "sweep" of the JSON all come from it.
#pragma once

#include "common/grid.h"
#include "measuring/sweeps/levels.h"
#include "measuring/timing/plan.h"

// How a table shows a member of its rows.
typedef enum kb_cell_style {
    KB_CELL_TEXT,
    KB_CELL_COUNT,
    KB_CELL_BYTES,
    KB_CELL_RATE, // its heading is the unit, and the spread follows it
    KB_CELL_SECONDS,
    KB_CELL_FIGURE, // to about three digits
    KB_CELL_GAIN,
    KB_CELL_PERCENT,
} kb_cell_style;

typedef struct kb_sweep_column {
    const char *key; // NULL ends a list of columns, and the check comes after it
    kb_cell_style style;
    const char *heading[2]; // two lines; the upper may be NULL
} kb_sweep_column;

typedef struct kb_point {
    json_t *row;
    uint32_t case_index;
    uint32_t first; // the point that begins its table
    char title[140];
    const kb_sweep_column *columns;
} kb_point;

// The settings that are constant in one table. The one that it varies is 0.
typedef struct kb_held {
    const kb_workload *workload;
    uint32_t size;
    kb_isa isa;
    uint32_t threads;
} kb_held;

// One workload of each kernel family.
#define KB_ONE_OF_EACH_FAMILY "^(springs.tether|overlap.pairs|beams.reflect)$"

typedef struct kb_sweep_run kb_sweep_run;

typedef struct kb_axis {
    const char *name;
    kb_option varies;           // the option that lists its values; 0 when none does
    const char *default_filter; // NULL for every workload that it takes
    bool (*takes)(const kb_workload *workload); // NULL when it takes any
    const char *needs;                          // what those have, for a message
    uint32_t default_size;
    kb_option refuses;  // the options that mean nothing here
    bool pins_to_cores; // as --pin cores does

    // These two report a failure through kb_sweep_run's `failed`. Either may be NULL: without
    // `plan`, the axis has only work of its own.
    void (*plan_first)(kb_sweep_run *sweep);
    void (*plan)(kb_sweep_run *sweep, kb_held held);
    // For each point in order, once all have their rates.
    void (*conclude)(kb_sweep_run *sweep, const kb_point *point);
    const char *legend; // lines that each end in a newline
} kb_axis;

extern const kb_axis kb_size_axis, kb_threads_axis, kb_isa_axis, kb_variant_axis, kb_ceiling_axis;
extern const kb_axis kb_latency_axis, kb_smt_axis, kb_features_axis;

#define KB_MAX_ABSENCES 4

// Starts with the members down to `error`, and zeros.
struct kb_sweep_run {
    const kb_axis *axis;
    const kb_options *options;
    const kb_machine *machine;
    kb_plan plan;
    const kb_subject *scene; // when not NULL, it is swept in place of the suite's workloads
    uint32_t scene_size;
    kb_error *error;

    bool failed; // `error` says why, and later calls do nothing
    KB_ARRAY(kb_point) points;
    const kb_variant *guest; // while the tables of --kernel are planned
    kb_point next;           // the table that is being filled
    const char *absences[KB_MAX_ABSENCES];
    uint32_t absence_count;
};

// Fails for a mesh, a capture or a scene on an axis that makes its own inputs.
bool kb_check_sweep_input(const kb_sweep_run *sweep);
bool kb_plan_sweep(kb_sweep_run *sweep);
// After measuring the plan. Gives the JSON's "sweep"; NULL when memory runs out.
json_t *kb_conclude_sweep(kb_sweep_run *sweep);
void kb_print_sweep(const kb_sweep_run *sweep, FILE *stream);
void kb_free_sweep(kb_sweep_run *sweep);

// The rest is for the axes.

// The title has the workload and the `subject`, either of which may be NULL, and what is held.
void kb_begin_table(kb_sweep_run *sweep, const kb_sweep_column *columns, const char *subject,
                    kb_held held);
// Adds a point to the table that was begun last, and returns its row; NULL after a failure.
json_t *kb_add_point(kb_sweep_run *sweep, const kb_subject *subject, kb_held at);

// A sentence on why this machine has no such table. It must outlive the sweep.
void kb_note_absence(kb_sweep_run *sweep, const char *sentence);

// A NaN or an infinity is left out, so a figure that rests on a wrong result never appears.
void kb_set_figure(kb_sweep_run *sweep, json_t *row, const char *key, double value);
// Takes over `value`.
void kb_set_member(kb_sweep_run *sweep, json_t *row, const char *key, json_t *value);
void kb_set_sweep_cell(kb_row *row, int column, kb_cell_style style, const json_t *value);
// Sets working_set_bytes and fits_in.
void kb_set_working_set(kb_sweep_run *sweep, const kb_point *point, uint64_t bytes);

const kb_case *kb_case_of(const kb_sweep_run *sweep, const kb_point *point);
// The median of items a second; NaN for a wrong result.
double kb_rate_of(const kb_sweep_run *sweep, const kb_point *point);

// Whether a mesh, a capture or a scene gives each workload its one size.
bool kb_has_fixed_size(const kb_sweep_run *sweep);
// What a thread count stands for: KB_ALL_THREADS becomes a number.
uint32_t kb_threads_meant(const kb_sweep_run *sweep, uint32_t threads);
// --isa, or else every usable one, narrowest first.
kb_list kb_swept_isas(const kb_sweep_run *sweep);
// Whether a size that the user did not ask for would take only a small fraction of the memory and
// time.
bool kb_size_is_modest(const kb_workload *workload, uint64_t size);
