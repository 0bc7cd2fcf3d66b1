#include "programs/peers/problems.hpp"

#include "workloads/capture.h"

#include <algorithm>

namespace peers {
namespace {

// Peers round their AABBs differently, so they may miss what only just touches.
constexpr float touch_tolerance = 1e-3F;
constexpr float position_tolerance = 0.01F;
constexpr uint32_t rays_per_leak = 2000, widest_packet = 16;

struct Aabb {
    kb_vec3 centre, reach;
};

Aabb aabb_of(const kb_field &field, uint32_t index) {
    kb_body_def body = kb_field_body(&field, index);
    kb_axes axes = kb_quat_axes(body.rotation); // a sphere has none, and equal half extents
    kb_axes spans = {kb_abs(axes.x), kb_abs(axes.y), kb_abs(axes.z)};
    return {body.position, kb_to_world(spans, body.half_extents)};
}

// The separation along each axis; negative where they overlap.
kb_vec3 separation_between(Aabb a, Aabb b) {
    return kb_sub(kb_abs(kb_sub(a.centre, b.centre)), kb_add(a.reach, b.reach));
}

bool near(kb_vec3 a, kb_vec3 b, float tolerance) {
    return kb_length(kb_sub(a, b)) <= tolerance;
}

std::string differ(size_t some, size_t all, const char *what) {
    return std::to_string(some) + " of " + std::to_string(all) + " " + what + " differ from ours";
}

void index_mesh(kb_index *index, const kb_mesh &mesh) {
    kb_placed_mesh placed = {};
    placed.mesh = mesh;
    placed.rotation = kb_no_rotation();
    require(kb_index_set_meshes(index, &placed, 1));
}

} // namespace

std::vector<uint64_t> sorted_keys(const std::vector<Finds> &finds, bool either_order) {
    std::vector<uint64_t> keys;
    for (const Finds &worker : finds)
        for (kb_pair pair : worker.pairs)
            keys.push_back(either_order && pair.b < pair.a ? key(pair.b, pair.a)
                                                           : key(pair.a, pair.b));
    std::sort(keys.begin(), keys.end());
    return keys;
}

PairProblem::PairProblem(const kb_workload_setup &given, kb_field_kind kind)
    : setup(given), field(kind, given),
      broadphase_(own(kb_broadphase_create, given.runtime, kb_broadphase_destroy)) {}

std::string PairProblem::check(const std::vector<Finds> &finds) {
    kb_shapes shapes = kb_field_shapes(&field);
    kb_pairs ours;
    require(kb_broadphase_find_pairs(broadphase_.get(), &shapes, KB_ALL_LAYERS, &ours));
    std::vector<uint64_t> theirs = sorted_keys(finds, true);
    for (size_t i = 0; i < ours.count; i++) {
        kb_pair pair = ours.pairs[i];
        if (std::binary_search(theirs.begin(), theirs.end(), key(pair.a, pair.b)))
            continue;
        kb_vec3 separation = separation_between(aabb_of(field, pair.a), aabb_of(field, pair.b));
        if (std::fabs(std::max({separation.x, separation.y, separation.z})) > touch_tolerance)
            return "lacks our pair " + std::to_string(pair.a) + ", " + std::to_string(pair.b);
    }
    return "";
}

QueryProblem::QueryProblem(const kb_workload_setup &given)
    : setup(given), field(KB_FIELD_EVEN, given),
      queries(kb_batch_length(KB_WORKLOAD_QUERIES, &given)),
      index_(own(kb_index_create, given.runtime, kb_index_destroy)) {
    auto count = uint32_t(queries.size());
    kb_generate_queries(queries.data(), count, &field, setup.seed);
    kb_shapes shapes = kb_field_shapes(&field);
    require(kb_index_set_shapes(index_.get(), &shapes));
    require(kb_index_query(index_.get(), queries.data(), count, &ours_));
}

std::string QueryProblem::check(const std::vector<Finds> &finds) const {
    std::vector<uint64_t> theirs = sorted_keys(finds, false);
    for (uint32_t query = 0; query < ours_.count; query++)
        for (uint32_t i = ours_.first[query]; i < ours_.first[query + 1]; i++) {
            uint32_t body = ours_.bodies[i];
            if (std::binary_search(theirs.begin(), theirs.end(), key(query, body)))
                continue;
            kb_vec3 separation =
                separation_between(aabb_of(field, body), {queries[query].position, {}});
            float distance = kb_length(kb_scale(kb_add(separation, kb_abs(separation)), 0.5F));
            if (std::fabs(distance - queries[query].radius) > touch_tolerance)
                return "query " + std::to_string(query) + " lacks our body " + std::to_string(body);
        }
    return "";
}

BeamProblem::BeamProblem(const kb_workload_setup &given, Kind kind)
    : setup(given),
      beams(kb_batch_length(kind == Kind::fan ? KB_WORKLOAD_FANS : KB_WORKLOAD_BEAMS, &given)),
      index_(own(kb_index_create, given.runtime, kb_index_destroy)) {
    auto count = uint32_t(beams.size());
    if (kind == Kind::mesh) {
        if (setup.mesh) {
            mesh = *setup.mesh;
            require(kb_generate_mesh_beams(beams.data(), &mesh, setup.seed));
            scale = std::max(beams[0].range, kb_magnitude(beams[0].origin)) / KB_LEVEL_WIDTH;
        } else {
            require(kb_generate_level(&level_, setup.size, setup.seed));
            mesh = kb_level_mesh(&level_);
            kb_generate_level_beams(beams.data(), count, &level_, setup.seed);
        }
        index_mesh(index_.get(), mesh);
    } else {
        bool fans = kind == Kind::fan;
        require(kb_generate_field(&field, fans ? KB_FIELD_CLUSTERED : KB_FIELD_EVEN, setup.size,
                                  setup.seed));
        kb_enclose_field(&field);
        auto generate = fans ? kb_generate_fans : kb_generate_beams;
        require(generate(beams.data(), count, &field, setup.seed));
        kb_shapes shapes = kb_field_shapes(&field);
        require(kb_index_set_shapes(index_.get(), &shapes));
    }
    require(kb_index_cast(index_.get(), beams.data(), count, &ours_));
    members = ours_.count / count;
}

BeamProblem::~BeamProblem() {
    kb_free_level(&level_);
}

// Each bounce off a curved surface multiplies a rounding error, and a ray that grazes an edge may
// go either way. So nearly every first hit must agree, and the second, which tests the reflection;
// but only most whole paths.
std::string BeamProblem::check(const std::vector<Path> &paths) const {
    size_t first_hits = 0, second_hits = 0, whole_paths = 0;
    double rays = 0;
    for (uint32_t i = 0; i < ours_.count; i++) {
        const Path &path = paths[i];
        uint32_t hits = ours_.paths[i].hit_count;
        const kb_vec3 *points = ours_.points + ours_.paths[i].first + 1;
        uint32_t same = 0;
        while (same < std::min(hits, path.hits) &&
               near(points[same], path.points[same], position_tolerance * scale))
            same++;
        bool agrees = same == hits && same == path.hits;
        whole_paths += !agrees;
        first_hits += !agrees && same == 0;
        second_hits += !agrees && same == 1;
        rays += path.rays;
    }
    if (first_hits > ours_.count / 500)
        return differ(first_hits, ours_.count, "first hits");
    if (second_hits > ours_.count / 100)
        return differ(second_hits, ours_.count, "second hits");
    if (whole_paths > ours_.count / 3)
        return differ(whole_paths, ours_.count, "paths");
    if (std::fabs(rays / double(ours_.rays) - 1) > 0.01)
        return "casts " + std::to_string(uint64_t(rays)) + " rays for our " +
               std::to_string(ours_.rays);
    return "";
}

RayProblem::RayProblem(const kb_workload_setup &given, kb_ray_kind ray_kind)
    : setup(given), kind(ray_kind), index_(own(kb_index_create, given.runtime, kb_index_destroy)) {
    if (setup.capture) {
        open_capture();
        return;
    }
    if (!setup.mesh)
        require(kb_generate_building(&building_, setup.size, setup.seed));
    mesh = setup.mesh ? *setup.mesh : kb_building_mesh(&building_);
    require(kb_generate_workload_rays(&rays, kind, &mesh, &setup));
    index_mesh(index_.get(), mesh);
    room = rays.count;
    allowed_leaks_ = rays.count / rays_per_leak;
    cast_ours();
}

void RayProblem::open_capture() {
    const kb_capture &capture = *setup.capture;
    bool is_sight = kind == KB_RAYS_BETWEEN_POINTS;
    mesh = capture.level;
    index_mesh(index_.get(), mesh);
    room = (is_sight ? capture.most_sight_rays : capture.most_rays) + widest_packet;
    columns_.resize(size_t(7) * room);
    for (size_t axis = 0; axis < 3; axis++) {
        rays.origin[axis] = &columns_[axis * room];
        rays.direction[axis] = &columns_[(3 + axis) * room];
    }
    rays.range = &columns_[size_t(6) * room];
    for (uint32_t i = 0; i < mesh.vertex_count; i++) // an upper bound, which is enough here
        rays.diagonal = std::max(rays.diagonal, 2 * kb_length(mesh.vertices[i]));
    size_t total = 0;
    for (uint32_t frame = 0; frame < capture.frame_count; frame++)
        total += (is_sight ? capture.frames[frame].sight_rays : capture.frames[frame].rays).count;
    allowed_leaks_ = (total + rays_per_leak - 100) / rays_per_leak; // one from 100 rays on
}

void RayProblem::select(uint32_t frame) {
    if (!setup.capture)
        return;
    const kb_capture_frame &input = setup.capture->frames[frame];
    const kb_rays &given = kind == KB_RAYS_BETWEEN_POINTS ? input.sight_rays : input.rays;
    frame_ = frame;
    rays.count = given.count;
    float reach = rays.diagonal;
    for (int axis = 0; axis < 3; axis++) {
        std::copy_n(given.origin[axis], given.count, rays.origin[axis]);
        std::fill_n(std::copy_n(given.direction[axis], given.count, rays.direction[axis]),
                    widest_packet, 1);
        for (uint32_t i = 0; i < given.count; i++)
            reach = std::max(reach, std::fabs(given.origin[axis][i]));
    }
    std::fill_n(std::copy_n(given.range, given.count, rays.range), widest_packet, -INFINITY);
    rays.epsilon = 4e-6F * reach;
}

void RayProblem::cast_ours() {
    ours_.resize(rays.count);
    std::vector<uint32_t> bodies(rays.count);
    kb_rays batch = kb_mesh_ray_batch(&rays);
    kb_ray_hits hits = {};
    hits.distance = ours_.data();
    hits.body = bodies.data();
    require(kb_index_closest_hits(index_.get(), &batch, &hits));
    auto blocked = std::make_unique<bool[]>(rays.count);
    require(kb_index_any_hits(index_.get(), &batch, blocked.get()));
    for (uint32_t i = 0; i < rays.count; i++) {
        if (blocked[i] != (bodies[i] != KB_NO_BODY))
            throw std::runtime_error("our any hit and closest hit disagree");
        ours_[i] = blocked[i] ? ours_[i] : INFINITY;
    }
}

RayProblem::~RayProblem() {
    if (!setup.capture)
        kb_free_mesh_rays(&rays);
    kb_free_building(&building_);
}

bool RayProblem::agrees_with_ours(uint32_t ray, float distance) const {
    if (std::isinf(distance) || std::isinf(ours_[ray]) || kind == KB_RAYS_BETWEEN_POINTS)
        return std::isinf(distance) == std::isinf(ours_[ray]);
    return std::fabs(distance - ours_[ray]) <= 4 * rays.epsilon;
}

bool RayProblem::is_possible(uint32_t ray, float distance) {
    if (proven_.count(key(frame_, ray)) == 0)
        proven_[key(frame_, ray)] =
            kb_brute_force_hit(&mesh, kb_mesh_ray_origin(&rays, ray),
                               kb_mesh_ray_direction(&rays, ray), rays.range[ray], rays.epsilon);
    kb_hit_interval hit = proven_[key(frame_, ray)];
    if (kind == KB_RAYS_BETWEEN_POINTS && !std::isinf(distance))
        return !std::isinf(hit.least);
    return distance >= hit.least && distance <= hit.most;
}

// Where the two answers differ, brute force decides: a ray that grazes an edge may go either way.
// Our answer must always be possible. Embree is not watertight, so a few of its rays may leak.
std::string RayProblem::check(const std::vector<float> &distances) {
    if (setup.capture)
        cast_ours();
    else
        leaks_.clear();
    for (uint32_t i = 0; i < rays.count; i++) {
        if (agrees_with_ours(i, distances[i]))
            continue;
        if (!is_possible(i, ours_[i]))
            return "differs on ray " + std::to_string(i) + ", where brute force says ours is wrong";
        if (is_possible(i, distances[i]))
            continue;
        leaks_.insert(key(frame_, i));
        if (leaks_.size() > allowed_leaks_)
            return "more than " + std::to_string(allowed_leaks_) +
                   " hits differ from ours, as does ray " + std::to_string(i) +
                   (setup.capture ? " of frame " + std::to_string(frame_) : "");
    }
    return "";
}

TetherProblem::TetherProblem(const kb_workload_setup &given)
    : setup(given), world(kb_default_world_def()), tethers(given.size) {
    kb_generate_tethers(tethers.data(), setup.size, setup.seed);
    world.runtime = setup.runtime;
    world.contacts = false;
    world.substeps = KB_WORKLOAD_SUBSTEPS;
    Owned<kb_world> stepped = own(kb_world_create, world, kb_world_destroy);
    require(kb_add_tethers(stepped.get(), tethers.data(), setup.size));
    for (int step = 0; step < KB_WORKLOAD_STEPS; step++)
        require(kb_world_step(stepped.get()));
    kb_body_columns columns = kb_world_body_columns(stepped.get());
    const float *const *position = columns.shapes.position;
    for (uint32_t i = 0; i < setup.size; i++)
        ours_.push_back(kb_v3(position[0][i], position[1][i], position[2][i]));
}

// Rounding can make a rope go taut a substep later, and its damping then starts late too.
std::string TetherProblem::check(const std::vector<kb_vec3> &positions) const {
    size_t close = 0, far = 0;
    for (size_t i = 0; i < ours_.size(); i++) {
        close += near(ours_[i], positions[i], position_tolerance);
        far += !near(ours_[i], positions[i], 0.25F);
    }
    size_t off = ours_.size() - close;
    return far > 0 || off > 1 + ours_.size() / 100 ? differ(off, ours_.size(), "positions") : "";
}

JobProblem::JobProblem(const kb_workload_setup &given) : setup(given), rounds(given.size) {
    kb_generate_job_lengths(rounds.data(), setup.size, setup.seed);
    for (uint32_t job = 0; job < setup.size; job++)
        answers.push_back(kb_run_job(job, rounds[job]));
}

QueryEngine::QueryEngine(const QueryProblem &problem)
    : problem_(problem), finds_(problem.setup.runtime.scheduler.workers) {}

void QueryEngine::prepare(uint32_t /*part*/) {
    for (Finds &finds : finds_)
        finds.pairs.clear();
}

void QueryEngine::run(uint32_t /*part*/) {
    spread(
        problem_.setup, uint32_t(problem_.queries.size()), 64,
        [this](uint32_t begin, uint32_t end, uint32_t worker) { ask(begin, end, finds_[worker]); });
}

uint64_t QueryEngine::count(uint32_t /*part*/) {
    return problem_.queries.size();
}

std::string QueryEngine::check(uint32_t /*part*/) {
    return problem_.check(finds_);
}

JobEngine::JobEngine(const JobProblem &problem) : problem_(problem), results_(problem.setup.size) {}

void JobEngine::prepare(uint32_t /*part*/) {
    std::fill(results_.begin(), results_.end(), 0);
}

uint64_t JobEngine::count(uint32_t /*part*/) {
    return results_.size();
}

std::string JobEngine::check(uint32_t /*part*/) {
    return results_ == problem_.answers ? "" : "a job did not run exactly once";
}

} // namespace peers
