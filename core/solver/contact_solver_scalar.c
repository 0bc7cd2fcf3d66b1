// The scalar twin. The formulas are long, so they are written once, and compiled here for one lane
// of plain C floats (simd/lanes_scalar.h).
#include "solver/contact_bodies_lanes.h"
#include "solver/contact_bounce_lanes.h"
#include "solver/contact_prepare_lanes.h"
#include "solver/contact_rolling_lanes.h"

const kb_contact_kernels KB_KERNELS(kb_contact_kernels) = {
    prepare_blocks,       warm_start_blocks,    solve_blocks,  follow_turntable_blocks,
    relax_blocks,         aim_bounce_blocks,    bounce_blocks, keep_blocks,
    before_solve,         after_solve,          before_relax,  after_relax,
    start_rolling_blocks, resist_rolling_blocks};
