// The contacts that begin and end. Two bodies touch if any of their pairs does, so they begin and
// end once, however many triangles or parts are involved.
//
// A contact ends when its pairs stop touching, when the pair search drops them, or when one of its
// bodies dies. Each of those adds to kb_solver.ended as it happens, so no step has to look at the
// contacts that go on, nor at those that sleep.
#pragma once

#include "solver/solver.h"

// Makes room for every solved pair to end, after `count` that have.
kb_status kb_reserve_contact_ends(const kb_step *step, size_t count);
// Starts the lists again. It ends the contacts of the bodies that have died, while their records
// still have their old ids.
kb_status kb_start_contact_events(const kb_step *step);

// Whether a pair of these two, in this order, is in kb_solver.pairs and touches. A binary search.
bool kb_is_touching(const kb_solver *solver, uint32_t a, uint32_t b);

// For a touching pair that a search drops. `first` is the count of ends before that search.
void kb_note_dropped_contact(kb_solver *solver, size_t first, const kb_contact_pair *pair);
// After that search: takes back those of `ended`, from `first` on, that touch through another pair.
void kb_confirm_dropped_contacts(kb_solver *solver, size_t first);
// Before these pairs of idle bodies are set aside: ends those that the narrow phase has just
// parted.
void kb_end_idle_contacts(kb_solver *solver, const kb_u32_array *pairs);
// For a step that fails after the narrow phase, and so will run it again.
void kb_undo_partings(kb_solver *solver);

// After the substeps: lists the contacts that began, and those whose pairs have stopped touching.
void kb_list_contact_events(const kb_step *step);
// After the last search of the step.
void kb_finish_contact_events(kb_solver *solver);

// The first of the awake pairs that is not before those of a and b, or else the end of the list.
kb_contact_pair *kb_first_pair_from(const kb_solver *solver, uint32_t a, uint32_t b);
