// The whole public API of the core and the job system. play.h and demolition.h add the game rules.
//
// Later versions add fields at the ends of structs. Start a struct from the function that gives its
// defaults, which comments show as [value]. Start one without such a function from all zeros, and
// set its fields by name: a new field's zero keeps the old behaviour.
#pragma once

#include <kinebench/bodies.h>
#include <kinebench/broadphase.h>
#include <kinebench/contacts.h>
#include <kinebench/emitters.h>
#include <kinebench/frame.h>
#include <kinebench/geometry.h>
#include <kinebench/index.h>
#include <kinebench/jobs.h>
#include <kinebench/joints.h>
#include <kinebench/rays.h>
#include <kinebench/ropes.h>
#include <kinebench/sweeps.h>
#include <kinebench/system.h>
#include <kinebench/world.h>
