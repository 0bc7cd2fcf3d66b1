// The entries of the table in workload.c, and what their files share.
#pragma once

#include "workloads/workload.h"

#include <kinebench/shapes.h>

extern const kb_workload kb_springs_tether, kb_springs_rope;
extern const kb_workload kb_overlap_pairs, kb_overlap_clustered, kb_overlap_query, kb_overlap_sweep;
extern const kb_workload kb_beams_reflect, kb_beams_fan, kb_beams_rewind, kb_beams_mesh;
extern const kb_workload kb_beams_level, kb_beams_sight, kb_beams_camera, kb_beams_single;
extern const kb_workload kb_contacts_pile, kb_contacts_pyramid, kb_contacts_tumble;
extern const kb_workload kb_contacts_terrain, kb_contacts_ragdolls;
extern const kb_workload kb_world_frame_workload, kb_world_open;
extern const kb_workload kb_jobs_dispatch;
extern const kb_workload kb_play_grapple, kb_play_jump, kb_play_demolition;

// A workload's `create`: checks the size, and gives `set_up` a state of `bytes` zeros to fill in.
// After a failure, `destroy` gets what there is, and `*state` is NULL.
kb_status kb_create_state(const kb_workload_setup *setup, size_t bytes,
                          kb_status (*set_up)(void *state, const kb_workload_setup *setup),
                          void (*destroy)(void *state), void **state);

// Fold a search's results into a running checksum.
uint64_t kb_checksum_overlaps(uint64_t checksum, const kb_overlaps *found);
uint64_t kb_checksum_paths(uint64_t checksum, const kb_paths *paths);
