// What the files that use Jolt share. Jolt wants its main header included before any other of its.
#pragma once

#include "programs/peers/peers.hpp"

#include <Jolt/Jolt.h>

namespace peers {

// Throws if the size is too large for Jolt.
void start_jolt(const kb_workload_setup &setup);

inline JPH::Vec3 vector_of(kb_vec3 v) {
    return {v.x, v.y, v.z};
}

inline JPH::Quat rotation_of(kb_quat q) {
    return JPH::Quat(q.x, q.y, q.z, q.w).Normalized();
}

inline kb_vec3 point_of(JPH::Vec3 v) {
    return {v.GetX(), v.GetY(), v.GetZ()};
}

} // namespace peers
