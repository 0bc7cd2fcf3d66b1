// What the world calls to make its bodies collide.
//
// The world's own substeps move every body as if it touched nothing. Contacts note how each body
// starts the step, and afterwards replace the result for those that touch something. Only a body
// that has both a rope and a contact needs the two to take turns, a substep at a time.
#pragma once

#include "base/base.h"
#include <kinebench/contacts.h>
#include <stdatomic.h>

typedef struct kb_contacts kb_contacts;

kb_status kb_contacts_create(const kb_runtime *runtime, kb_contacts **contacts);
void kb_contacts_destroy(const kb_runtime *runtime, kb_contacts *contacts);
void kb_contacts_clear(kb_contacts *contacts);
kb_status kb_contacts_copy(const kb_runtime *runtime, kb_contacts *to, const kb_contacts *from);
uint64_t kb_contacts_checksum(const kb_contacts *contacts, uint64_t checksum);

// Finds the step's contacts. After a failure no body has changed, and the step can be tried again.
kb_status kb_begin_contacts(kb_world *world, uint32_t substeps, uint32_t worker);
void kb_start_solving(kb_world *world);
// If this is true, kb_substep_contacts must follow each of the world's substeps.
bool kb_contacts_share_substeps(const kb_world *world);
void kb_substep_contacts(kb_world *world, uint32_t substep);
void kb_finish_solving(kb_world *world);
// Even a failure completes the step, though a body that was just hit hard may then miss a wall.
// `casualties` is set if a body is pushed past KB_MAX_COORDINATE.
kb_status kb_end_contacts(kb_world *world, atomic_bool *casualties);

bool kb_is_asleep(const kb_world *world, uint32_t body);
