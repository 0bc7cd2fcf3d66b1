// The loose bodies of contacts.tumble and contacts.terrain: spheres, boxes, capsules, and hulls of
// 8 to 32 vertices.
#pragma once

#include "workloads/blueprint.h"

#define KB_DEBRIS_REACH 0.5F // no point of a body is further from its position

// Makes the blueprint's hulls: rocks, barrels, pots and a bevelled crate.
kb_status kb_make_debris_hulls(kb_blueprint *blueprint, kb_random *random);

// A body at the origin, of a random size and rotation, and as dense as wood.
kb_body_def kb_random_debris(const kb_blueprint *blueprint, kb_shape shape, kb_random *random);

float kb_capsule_volume(float radius, float half_height);
