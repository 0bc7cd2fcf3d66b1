// Tethers as most engines write them: an array of structs and one loop, left to the compiler.
#include "programs/peers/peers.hpp"

namespace peers {
namespace {

struct Body {
    kb_vec3 position, velocity, anchor;
    float inverse_mass, length, stiffness, damping, tangential_damping;
};

struct Step {
    kb_vec3 gravity;
    float h, max_speed;
};

inline void advance(Body &body, Step step) {
    kb_vec3 offset = kb_sub(body.position, body.anchor);
    float distance = kb_length(offset);
    kb_vec3 outward = kb_scale(offset, distance > 0 ? 1 / distance : 0);
    float radial_speed = kb_dot(body.velocity, outward);
    float pull = body.stiffness * (distance - body.length) + body.damping * radial_speed;
    float tension = distance > body.length ? kb_max(pull, 0) : 0;
    kb_vec3 tangential = kb_add_scaled(body.velocity, outward, -radial_speed);
    kb_vec3 force =
        kb_add_scaled(kb_scale(outward, -tension), tangential, -body.tangential_damping);
    kb_vec3 acceleration = kb_add_scaled(step.gravity, force, body.inverse_mass);
    kb_vec3 velocity = kb_add_scaled(body.velocity, acceleration, step.h);
    if (kb_dot(velocity, velocity) > step.max_speed * step.max_speed)
        velocity = kb_scale(velocity, step.max_speed / kb_length(velocity));
    body.velocity = velocity;
    body.position = kb_add_scaled(body.position, velocity, step.h);
}

class Tethers final : public Engine {
  public:
    Tethers(const TetherProblem &problem, bool substeps_inside)
        : problem_(problem), substeps_inside_(substeps_inside) {}

    void prepare(uint32_t /*part*/) override {
        bodies_.clear();
        for (const kb_tether &tether : problem_.tethers)
            bodies_.push_back({tether.position, tether.velocity, tether.anchor, 1 / tether.mass,
                               tether.length, tether.stiffness, tether.damping,
                               tether.tangential_damping});
    }

    void run(uint32_t /*part*/) override {
        for (int step = 0; step < KB_WORKLOAD_STEPS; step++)
            spread(problem_.setup, problem_.setup.size, 256,
                   [this](uint32_t begin, uint32_t end, uint32_t) { step_range(begin, end); });
    }

    uint64_t count(uint32_t /*part*/) override {
        return uint64_t(bodies_.size()) * KB_WORKLOAD_STEPS * KB_WORKLOAD_SUBSTEPS;
    }

    std::string check(uint32_t /*part*/) override {
        std::vector<kb_vec3> positions;
        positions.reserve(bodies_.size());
        for (const Body &body : bodies_)
            positions.push_back(body.position);
        return problem_.check(positions);
    }

  private:
    void step_range(size_t begin, size_t end) {
        const kb_world_def &world = problem_.world;
        const Step step = {world.gravity, world.dt / KB_WORKLOAD_SUBSTEPS, world.max_speed};
        Body *bodies = bodies_.data();
        if (substeps_inside_) {
            for (size_t i = begin; i < end; i++)
                for (int substep = 0; substep < KB_WORKLOAD_SUBSTEPS; substep++)
                    advance(bodies[i], step);
        } else {
            for (int substep = 0; substep < KB_WORKLOAD_SUBSTEPS; substep++)
                for (size_t i = begin; i < end; i++)
                    advance(bodies[i], step);
        }
    }

    const TetherProblem &problem_;
    bool substeps_inside_;
    std::vector<Body> bodies_;
};

} // namespace

Build plain_build(const kb_workload_setup & /*setup*/) {
    return {KB_ISA_BEST, "-O3 -march=native, with fused multiply-add"};
}

Modes plain_tethers(TetherProblem &problem) {
    return {mode<Tethers>("a pass a substep", std::cref(problem), false),
            mode<Tethers>("a pass a step", std::cref(problem), true)};
}

} // namespace peers
