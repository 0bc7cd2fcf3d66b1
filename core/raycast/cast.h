// The calls of kinebench/rays.h, on any scene. They check the rays, cast them by trace.h, and write
// the hits in their public form.
#pragma once

#include "bvh/scene.h"
#include <kinebench/rays.h>

// The checks of a batch that need no look at its rays.
kb_status kb_check_ray_columns(const kb_rays *rays);

// Each casts closest-hit rays if the first of its two outputs is given, and else any-hit rays.
kb_status kb_cast_rays(const kb_runtime *runtime, const kb_scene *scene, const kb_rays *rays,
                       const kb_ray_hits *hits, bool *blocked);
kb_status kb_cast_ray(kb_isa isa, const kb_scene *scene, const kb_ray_def *def, kb_ray_hit *hit,
                      bool *blocked);
