// sweep variant: the ladders, from the obvious code to the tuned kernel, and users' own kernels.
#include "measuring/sweeps/sweep.h"
#include "measuring/sweeps/variant_subject.h"

static const kb_sweep_column columns[] = {
    {"variant", KB_CELL_TEXT, {NULL, "variant"}},
    {"isa", KB_CELL_TEXT, {NULL, "ISA"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {"step_gain", KB_CELL_GAIN, {"over the", "one above"}},
    {"speedup", KB_CELL_GAIN, {"over the", "first"}},
    {"share_of_tuned", KB_CELL_PERCENT, {"of the", "tuned"}},
    {0},
};

static bool takes(const kb_workload *workload) {
    return kb_find_workload(workload->name) == workload && kb_next_variant(workload->name, NULL);
}

static void add_step(kb_sweep_run *sweep, const kb_variant *variant, kb_held at) {
    kb_subject subject = kb_variant_subject(variant, at.workload);
    subject.variant_note = variant->why; // for the tuned step too
    if (!variant->workload->has_kernels)
        at.isa = KB_ISA_SCALAR;
    json_t *row = kb_add_point(sweep, &subject, at);
    kb_set_member(sweep, row, "variant", json_string(variant->name));
    kb_set_member(sweep, row, "why", json_string(variant->why ? variant->why : ""));
}

// The default size is the largest power of ten that every step takes.
static void plan(kb_sweep_run *sweep, kb_held held) {
    const char *name = held.workload->name;
    bool is_given = sweep->options->sizes.count || kb_has_fixed_size(sweep);
    for (const kb_variant *v = kb_next_variant(name, NULL); v; v = kb_next_variant(name, v))
        while (!is_given && held.size >= 10 && !kb_variant_takes(v, held.size))
            held.size /= 10;
    kb_begin_table(sweep, columns, NULL, held);
    for (const kb_variant *v = kb_next_variant(name, NULL); v; v = kb_next_variant(name, v))
        if (kb_plan_takes_variant(&sweep->plan, v, held.size))
            add_step(sweep, v, held);
    const kb_variant *guest = kb_library_variant(&sweep->plan.library, held.workload);
    if (guest)
        add_step(sweep, guest, held);
}

static void conclude(kb_sweep_run *sweep, const kb_point *point) {
    const kb_point *first = &sweep->points.at[point->first];
    double rate = kb_rate_of(sweep, point);
    if (point > first)
        kb_set_figure(sweep, point->row, "step_gain", rate / kb_rate_of(sweep, point - 1));
    kb_set_figure(sweep, point->row, "speedup", rate / kb_rate_of(sweep, first));
    const kb_point *end = sweep->points.at + sweep->points.count;
    for (const kb_point *other = first; other < end && other->first == point->first; other++)
        if (!kb_case_of(sweep, other)->subject.tuned)
            kb_set_figure(sweep, point->row, "share_of_tuned", rate / kb_rate_of(sweep, other));
}

const kb_axis kb_variant_axis = {
    .name = "variant",
    .default_filter = "^(springs.tether|overlap.(pairs|query)|beams.(reflect|level))$",
    .takes = takes,
    .needs = "a workload that has variants",
    .default_size = 100000,
    .plan = plan,
    .conclude = conclude,
    .legend = "Each variant is checked against the tuned kernel's answer. One that would take too "
              "long at a\nsize is left out of that table.\n",
};
