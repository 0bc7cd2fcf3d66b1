// The whole public API of the core and the job system.
#pragma once

#include <kinebench/bodies.h>
#include <kinebench/broadphase.h>
#include <kinebench/contacts.h>
#include <kinebench/emitters.h>
#include <kinebench/frame.h>
#include <kinebench/index.h>
#include <kinebench/jobs.h>
#include <kinebench/ropes.h>
#include <kinebench/world.h>
