// Every contact kernel, for whatever lane width the including file is compiled with.
#pragma once

#include "contacts/narrow_pairs.h"
#include "contacts/solver_bodies.h"
#include "contacts/solver_passes.h"
#include "contacts/solver_prepare.h"

#define KB_CONTACT_KERNEL_TABLE                                                                    \
    {                                                                                              \
        .collide = {collide_sphere_sphere, collide_sphere_box, collide_sphere_triangle,            \
                    collide_box_sphere,    collide_box_box,    collide_box_triangle},              \
        .pass = {prepare_blocks, warm_start_blocks, solve_blocks,      relax_blocks,               \
                 bounce_blocks,  keep_blocks,       accelerate_bodies, advance_bodies},            \
    }
