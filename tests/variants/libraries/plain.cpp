// Brute force in C++, with none of our code, and so with other rounding and in another order.
#include <kinebench/kernel.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace {

struct Plain {
    const kb_runtime *runtime;
    kb_mesh level{};
    kb_shapes shapes{};
    std::vector<uint32_t> first{}, found{};
    kb_kernel_tethers start{};
    std::vector<kb_kernel_tether> tethers{};
};

Plain &plain(void *self) {
    return *static_cast<Plain *>(self);
}

kb_vec3 at(const float *const columns[3], uint32_t i) {
    return {columns[0][i], columns[1][i], columns[2][i]};
}

// Moeller and Trumbore's test, which is not watertight.
float cast(const kb_mesh &level, const kb_rays &rays, uint32_t ray) {
    kb_vec3 origin = at(rays.origin, ray), direction = at(rays.direction, ray);
    float nearest = INFINITY;
    for (size_t i = 0; i < size_t(3) * level.triangle_count; i += 3) {
        kb_vec3 corner = level.vertices[level.indices[i]], offset = kb_sub(origin, corner);
        kb_vec3 first = kb_sub(level.vertices[level.indices[i + 1]], corner);
        kb_vec3 second = kb_sub(level.vertices[level.indices[i + 2]], corner);
        kb_vec3 p = kb_cross(direction, second), q = kb_cross(offset, first);
        float scale = 1 / kb_dot(first, p), t = kb_dot(second, q) * scale;
        float u = kb_dot(offset, p) * scale, v = kb_dot(direction, q) * scale;
        if (u >= 0 && v >= 0 && u + v <= 1 && t > 0 && t <= rays.range[ray])
            nearest = std::min(nearest, t);
    }
    return nearest;
}

kb_status closest_hits(void *self, const kb_rays *rays, const kb_ray_hits *hits) {
    auto body = [&](uint32_t begin, uint32_t end) {
        for (uint32_t i = begin; i < end; i++)
            hits->distance[i] = cast(plain(self).level, *rays, i);
    };
    auto call = [](void *context, uint32_t begin, uint32_t end, uint32_t /*worker*/) {
        (*static_cast<decltype(body) *>(context))(begin, end);
    };
    kb_kernel_parallel_for(plain(self).runtime, rays->count, 64, call, &body);
    return KB_OK;
}

kb_status any_hits(void *self, const kb_rays *rays, bool *blocked) {
    for (uint32_t i = 0; i < rays->count; i++)
        blocked[i] = std::isfinite(cast(plain(self).level, *rays, i));
    return KB_OK;
}

bool touches(const kb_shapes &shapes, uint32_t body, const kb_query &query) {
    kb_vec3 offset = kb_sub(query.position, at(shapes.position, body));
    if (shapes.shape[body] == KB_SHAPE_SPHERE)
        return kb_length(offset) <= query.radius + shapes.size[0][body];
    kb_vec3 axis = at(shapes.rotation, body);
    kb_vec3 local = kb_rotate({-axis.x, -axis.y, -axis.z, shapes.rotation[3][body]}, offset);
    kb_vec3 beyond = kb_sub(kb_abs(local), at(shapes.size, body));
    if (query.shape == KB_SHAPE_BOX)
        return kb_magnitude(kb_highest(kb_sub(beyond, query.half_extents), {})) == 0;
    return kb_length(kb_highest(beyond, {})) <= query.radius;
}

kb_status query(void *self, const kb_query *queries, uint32_t count, kb_overlaps *overlaps) {
    Plain &p = plain(self);
    p.first = {0};
    p.found.clear();
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t body = p.shapes.count; body-- > 0;)
            if (touches(p.shapes, body, queries[i]))
                p.found.push_back(body);
        p.first.push_back(uint32_t(p.found.size()));
    }
    *overlaps = {count, p.first.data(), p.found.data()};
    return KB_OK;
}

void take_substep(kb_kernel_tether &t, kb_vec3 gravity, float h) {
    kb_vec3 offset = kb_sub(t.position, t.anchor), outward = kb_normalize(offset);
    float stretch = kb_length(offset) - t.length, speed = kb_dot(t.velocity, outward);
    float tension = stretch > 0 ? std::max(t.stiffness * stretch + t.damping * speed, 0.0F) : 0;
    kb_vec3 drag = kb_scale(kb_add_scaled(t.velocity, outward, -speed), -t.tangential_damping);
    kb_vec3 force = kb_add_scaled(drag, outward, -tension);
    t.velocity = kb_add_scaled(t.velocity, kb_add_scaled(gravity, force, 1 / t.mass), h);
    t.position = kb_add_scaled(t.position, t.velocity, h);
}

kb_status step_tethers(void *self) {
    const kb_kernel_tethers &start = plain(self).start;
    for (kb_kernel_tether &tether : plain(self).tethers)
        for (uint32_t i = 0; i < start.substeps; i++)
            take_substep(tether, start.gravity, start.dt / float(start.substeps));
    return KB_OK;
}

} // namespace

KB_DEFINE_KERNEL(kernel) {
    kernel->name = "brute";
    kernel->create = [](const kb_runtime *runtime, void **self) {
        *self = new Plain{runtime};
        return KB_OK;
    };
    kernel->destroy = [](void *self) { delete &plain(self); };
    kernel->set_level = [](void *self, const kb_mesh *level) {
        plain(self).level = *level;
        return KB_OK;
    };
    kernel->closest_hits = closest_hits;
    kernel->any_hits = any_hits;
    kernel->set_bodies = [](void *self, const kb_kernel_bodies *bodies) {
        plain(self).shapes = bodies->shapes;
        return KB_OK;
    };
    kernel->query = query;
    kernel->set_tethers = [](void *self, const kb_kernel_tethers *start) {
        plain(self).start = *start;
        plain(self).tethers.assign(start->tethers, start->tethers + start->count);
        return KB_OK;
    };
    kernel->step_tethers = step_tethers;
    kernel->get_tethers = [](void *self, kb_vec3 *positions) {
        for (const kb_kernel_tether &tether : plain(self).tethers)
            *positions++ = tether.position;
        return KB_OK;
    };
}
