// The scenes of the workloads that only step a world: the family `contacts`.
#pragma once

#include "workloads/blueprint.h"
#include "workloads/workload.h"

#define KB_BODIES_ON_A_MESH 1000 // at most; the size then counts the mesh's triangles
#define KB_RAGDOLL_BODIES 14

// Each makes a scene of `setup->size` dynamic bodies, unless it is on a user's mesh. None overlap.
// The caller frees the blueprint, also after a failure.
typedef kb_status kb_blueprint_fn(kb_blueprint *blueprint, const kb_workload_setup *setup);

KB_API kb_status kb_generate_pile(kb_blueprint *blueprint, const kb_workload_setup *setup);
KB_API kb_status kb_generate_pyramid(kb_blueprint *blueprint, const kb_workload_setup *setup);
KB_API kb_status kb_generate_tumble(kb_blueprint *blueprint, const kb_workload_setup *setup);
KB_API kb_status kb_generate_terrain(kb_blueprint *blueprint, const kb_workload_setup *setup);
KB_API kb_status kb_generate_ragdolls(kb_blueprint *blueprint, const kb_workload_setup *setup);

// For the scenes on a level: `count` spaces of `half_extents` that are just clear of it. They are
// on the setup's mesh or else, `pitch` apart, on new hills of `height`.
typedef struct kb_spaces {
    uint32_t count;
    kb_vec3 half_extents;
    float pitch, height;
} kb_spaces;

// Lowers the count for a mesh whose floors have less room. The caller frees `*centres`, also after
// a failure.
kb_status kb_lay_out_level(kb_blueprint *blueprint, const kb_workload_setup *setup,
                           kb_spaces *spaces, kb_random *random, kb_vec3 **centres);
