// Getting a pool's workers ready to be timed. Both calls do nothing for one thread.
#pragma once

#include <kinebench/jobs.h>

// Keeps the workers busy for some milliseconds. One that has just been woken can share the caller's
// CPU until the system moves it.
void kb_warm_workers(const kb_scheduler *scheduler);

// Returns once `workers` of them are awake, or after a millisecond. They fall asleep during the
// untimed work between two parts, and a timed part should not pay to wake them.
void kb_wake_workers(const kb_scheduler *scheduler);
