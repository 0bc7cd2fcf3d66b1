// Each hull or compound body holds a reference to its geometry, from when it is added until it is
// removed.
#pragma once

#include "stores/body_store.h"

// Takes a reference to `geometry`, which may be NULL, and gives up the body's old one.
void kb_set_geometry(const kb_body_store *bodies, uint32_t body, const kb_geometry *geometry);
// Of the bodies from `first` on.
void kb_drop_geometries(const kb_body_store *bodies, uint32_t first);
kb_status kb_copy_bodies_and_geometries(const kb_runtime *runtime, kb_body_store *to,
                                        const kb_body_store *from);
