// sweep features: what fused multiply-adds, gathers and 512-bit lanes each gain.
#include "measuring/sweeps/features/features.h"
#include "measuring/sweeps/sweep.h"

static const kb_sweep_column columns[] = {
    {"form", KB_CELL_TEXT, {NULL, "form"}},
    {"isa", KB_CELL_TEXT, {NULL, "ISA"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {"speedup", KB_CELL_GAIN, {NULL, "gain"}},
    {0},
};

typedef struct feature {
    const char *name;
    bool (*is_in)(kb_isa isa);
    const char *forms[2]; // without it, and with it
    const kb_workload *workloads[2];
    kb_isa isa_without; // KB_ISA_BEST for the same ISA
    const char *absence;
} feature;

static bool has_512_bits(kb_isa isa) {
    return isa == KB_ISA_AVX512 && kb_isa_usable(KB_ISA_AVX2);
}

static const feature features[] = {
    {"FMA",
     kb_isa_fuses,
     {"multiply, then add", "fused"},
     {&kb_unfused_tethers, &kb_fused_tethers},
     KB_ISA_BEST,
     "FMA needs avx2, avx512 or neon."},
    {"Gathers",
     kb_isa_gathers,
     {"loads and shuffles", "gathers"},
     {&kb_shuffled_tethers, &kb_gathered_tethers},
     KB_ISA_BEST,
     "Gathers need avx2 or avx512."},
    {"512-bit lanes",
     has_512_bits,
     {"256 bits", "512 bits"},
     {&kb_unfused_tethers, &kb_unfused_tethers},
     KB_ISA_AVX2,
     "512-bit lanes need avx512."},
};

static void add_pair(kb_sweep_run *sweep, const feature *f, kb_held held) {
    kb_begin_table(sweep, columns, f->name, held);
    for (int with = 0; with < 2; with++) {
        kb_held at = held;
        if (!with && f->isa_without != KB_ISA_BEST)
            at.isa = f->isa_without;
        json_t *row = kb_add_point(sweep, &(kb_subject){.workload = f->workloads[with]}, at);
        kb_set_member(sweep, row, "feature", json_string(f->name));
        kb_set_member(sweep, row, "form", json_string(f->forms[with]));
        kb_set_member(sweep, row, "uses_feature", json_boolean(with));
    }
}

static void plan_feature(kb_sweep_run *sweep, const feature *f) {
    const kb_options *options = sweep->options;
    kb_list isas = kb_swept_isas(sweep);
    kb_list sizes = options->sizes.count ? options->sizes : (kb_list){{KB_QUICK_SIZE}, 1};
    kb_list threads = options->threads.count ? options->threads : (kb_list){{1}, 1};
    size_t before = sweep->points.count;
    for (uint32_t i = 0; i < isas.count; i++) {
        kb_isa isa = isas.values[i] == KB_ISA_BEST ? kb_best_isa() : isas.values[i];
        for (uint32_t s = 0; s < sizes.count && f->is_in(isa); s++)
            for (uint32_t t = 0; t < threads.count; t++)
                add_pair(sweep, f, (kb_held){NULL, sizes.values[s], isa, threads.values[t]});
    }
    if (sweep->points.count == before)
        kb_note_absence(sweep, f->absence);
}

static void plan(kb_sweep_run *sweep) {
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        plan_feature(sweep, &features[i]);
    if (!sweep->failed && sweep->points.count == 0)
        sweep->failed = !kb_fail(sweep->error, "sweep features: needs avx2, avx512 or neon");
}

static void conclude(kb_sweep_run *sweep, const kb_point *point) {
    kb_set_figure(sweep, point->row, "speedup",
                  kb_rate_of(sweep, point) / kb_rate_of(sweep, &sweep->points.at[point->first]));
}

const kb_axis kb_features_axis = {
    .name = "features",
    .refuses = KB_OPTION_FILTER | KB_OPTION_KERNEL | KB_OPTION_MESH,
    .plan_first = plan,
    .conclude = conclude,
    .legend = "Each form does the work of springs.tether. Here ok means that the positions are "
              "within 1 mm of the\nexact ones, as a root mean square. No form is ever scored.\n",
};
