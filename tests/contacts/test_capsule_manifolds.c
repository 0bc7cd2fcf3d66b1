// The manifolds of capsules against an oracle in doubles, which knows only the distance from a
// point to each shape, and searches along the capsule's segment for the least.
#include "geometry/doubles.h"
#include "narrowphase/cull.h"
#include "narrowphase/pair_table.h"
#include "stage.h"
#include "support/runtimes.h"

#define TRIALS 6000
#define TOLERANCE 2e-5

typedef struct trial {
    kb_pair_kind kind;
    kb_collider colliders[2];
    kb_vec3 corners[3];
} trial;

static kb_dvec3 turned(kb_quat q, kb_dvec3 v, double sign) {
    return kb_drotate((kb_dvec3){q.x, q.y, q.z}, sign * q.w, v);
}

static kb_dvec3 half_of(const kb_collider *capsule) {
    return turned(capsule->rotation, (kb_dvec3){0, (double)capsule->size.y - capsule->size.x, 0},
                  1);
}

static double segment_distance(kb_dvec3 from, kb_dvec3 to, kb_dvec3 point) {
    kb_dvec3 edge = kb_dsub(to, from), d = kb_dsub(point, from);
    double t = fmin(fmax(kb_ddot(d, edge) / fmax(kb_ddot(edge, edge), 1e-300), 0), 1);
    return kb_dlength(kb_dsub(d, kb_dscale(edge, t)));
}

static double triangle_distance(const kb_vec3 corners[3], kb_dvec3 point) {
    kb_dvec3 area = kb_darea(kb_widen(corners[0]), kb_widen(corners[1]), kb_widen(corners[2]));
    double least = INFINITY;
    bool over = true;
    for (int i = 0; i < 3; i++) {
        kb_dvec3 from = kb_widen(corners[i]), to = kb_widen(corners[(i + 1) % 3]);
        least = fmin(least, segment_distance(from, to, point));
        over &= kb_ddot(kb_darea(from, to, point), area) >= 0;
    }
    return over ? fabs(kb_ddot(kb_dsub(point, kb_widen(corners[0])), area)) / kb_dlength(area)
                : least;
}

// From the surface of a ball of a's radius, to b. It stops falling where the centre enters b's
// core.
static double ball_separation(const trial *t, kb_dvec3 centre) {
    const kb_collider *b = &t->colliders[1];
    double radius = t->colliders[0].size.x;
    kb_dvec3 d = kb_dsub(centre, kb_widen(b->position));
    if (t->kind == KB_CAPSULE_TRIANGLE)
        return triangle_distance(t->corners, centre) - radius;
    if (t->kind == KB_CAPSULE_CAPSULE)
        return segment_distance(kb_dscale(half_of(b), -1), half_of(b), d) - b->size.x - radius;
    d = turned(b->rotation, d, -1);
    return kb_dlength((kb_dvec3){fmax(fabs(d.x) - b->size.x, 0), fmax(fabs(d.y) - b->size.y, 0),
                                 fmax(fabs(d.z) - b->size.z, 0)}) -
           radius;
}

// A ternary search, since the distance to a convex shape is convex along a line.
static double true_separation(const trial *t) {
    kb_dvec3 high = half_of(&t->colliders[0]), low = kb_dscale(high, -1);
    for (int i = 0; i < 40; i++) {
        kb_dvec3 third = kb_dscale(kb_dsub(high, low), 1.0 / 3);
        if (ball_separation(t, kb_dadd(low, third)) < ball_separation(t, kb_dsub(high, third)))
            high = kb_dsub(high, third);
        else
            low = kb_dadd(low, third);
    }
    return ball_separation(t, low);
}

// The width of the empty slab between the shapes, across a direction from a to b.
static double gap_along(const trial *t, kb_dvec3 normal) {
    const kb_collider *a = &t->colliders[0], *b = &t->colliders[1];
    double near = kb_ddot(kb_widen(b->position), normal);
    kb_dvec3 local = turned(b->rotation, normal, -1);
    if (t->kind == KB_CAPSULE_BOX) {
        near -= fabs(local.x) * b->size.x + fabs(local.y) * b->size.y + fabs(local.z) * b->size.z;
    } else if (t->kind == KB_CAPSULE_CAPSULE) {
        near -= fabs(kb_ddot(half_of(b), normal)) + b->size.x;
    } else {
        near = INFINITY;
        for (int i = 0; i < 3; i++)
            near = fmin(near, kb_ddot(kb_widen(t->corners[i]), normal));
    }
    return near - fabs(kb_ddot(half_of(a), normal)) - a->size.x;
}

// Half are turned by quarters, since parallel edges and faces are the hard cases.
static kb_collider random_capsule(kb_random *random, bool square) {
    float radius = kb_random_between(random, 0.05F, 0.4F);
    float half = kb_random_below(random, 8) ? kb_random_between(random, 0, 1) : 0;
    kb_vec3 axis = kb_random_below(random, 2) ? kb_v3(1, 0, 0) : kb_v3(0, 0, 1);
    kb_quat quarter = kb_quat_from_axis(axis, 90 * (float)kb_random_below(random, 4));
    return (kb_collider){.rotation = square ? quarter : kb_random_rotation(random),
                         .size = {radius, half + radius, radius}};
}

static trial random_trial(kb_random *random, kb_pair_kind kind) {
    bool square = kb_random_below(random, 2);
    trial t = {kind, {random_capsule(random, square), random_capsule(random, square)}, {{0, 0, 0}}};
    kb_collider *b = &t.colliders[1];
    b->position = kb_random_point(random, kb_v3(-1, -1, -1), kb_v3(1, 1, 1));
    if (kind == KB_CAPSULE_BOX)
        b->size = kb_random_point(random, kb_v3(0.05F, 0.05F, 0.05F), kb_v3(1, 1, 1));
    for (int i = 0; i < 3; i++) {
        kb_vec3 corner = kb_random_point(random, kb_v3(-1, 0, -1), kb_v3(1, 0, 1));
        corner.x = square && i < 2 ? 0.25F : corner.x;
        t.corners[i] = kb_add(b->position, kb_rotate(b->rotation, corner));
    }
    return t;
}

// Moves b along a direction.
static void move_b(trial *t, kb_vec3 normal, float distance) {
    t->colliders[1].position = kb_add_scaled(t->colliders[1].position, normal, distance);
    for (int i = 0; i < 3; i++)
        t->corners[i] = kb_add_scaled(t->corners[i], normal, distance);
}

static kb_manifold manifold_on(kb_isa isa, const trial *t) {
    kb_pair_block block = {.count = 1};
    kb_manifold manifold = {0};
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        block.b[lane] = KB_FLOATS_IN(kb_collider);
        for (int i = 0; i < 3; i++) {
            block.corners[i][0][lane] = t->corners[i].x;
            block.corners[i][1][lane] = t->corners[i].y;
            block.corners[i][2][lane] = t->corners[i].z;
        }
    }
    kb_pair_kernels(isa, t->kind)->collide[t->kind](t->colliders, &block, &manifold);
    return manifold;
}

// Also checks that every ISA gives these bits.
static kb_manifold manifold_of(const trial *t) {
    kb_manifold scalar = manifold_on(KB_ISA_SCALAR, t);
    for (uint32_t i = 1; i < runtime_count(); i++) {
        kb_manifold wide = manifold_on(runtime_at(i)->isa, t);
        assert_memory_equal(&scalar, &wide, sizeof wide);
    }
    return scalar;
}

// No point may claim that the capsule is much nearer than it is there, or farther.
static void check_points(const trial *t, const kb_manifold *m) {
    double radius = t->colliders[0].size.x;
    kb_dvec3 half = half_of(&t->colliders[0]);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS && m->points[i].separation < KB_NO_POINT; i++) {
        kb_dvec3 centre =
            kb_dsub(kb_widen(m->points[i].at), kb_dscale(kb_widen(m->normal), radius));
        double separation = ball_separation(t, centre);
        assert_near(segment_distance(kb_dscale(half, -1), half, centre), 0, TOLERANCE);
        assert_between(m->points[i].separation, m->points[0].separation, KB_NO_POINT);
        assert_between(m->points[i].separation, separation - fabs(separation) - 1e-4,
                       separation + fabs(separation) + 1e-4);
    }
}

static void check_kind(kb_pair_kind kind) {
    kb_random random = {kind};
    int touching = 0, lying = 0, deep = 0;
    for (int i = 0; i < TRIALS; i++) {
        trial t = random_trial(&random, kind);
        double radii =
            t.colliders[0].size.x + (kind == KB_CAPSULE_CAPSULE ? t.colliders[1].size.x : 0);
        kb_manifold m = manifold_of(&t);
        double separation = true_separation(&t);
        assert_near(kb_length(m.normal), 1, TOLERANCE);
        if (separation < -0.98 * radii) { // any way out will do, if it is told truly
            assert_between(m.points[0].separation, gap_along(&t, kb_widen(m.normal)) - TOLERANCE,
                           -0.9 * radii);
            deep++;
            continue;
        }
        assert_near(gap_along(&t, kb_widen(m.normal)), separation, 2e-4);
        if (separation > KB_CONTACT_MARGIN + 1e-4)
            assert_true(m.points[0].separation == KB_NO_POINT);
        float wanted = kb_random_between(&random, -0.02F, 0.015F);
        move_b(&t, m.normal, wanted - (float)separation);
        m = manifold_of(&t);
        assert_near(m.points[0].separation, true_separation(&t), 1e-4);
        check_points(&t, &m);
        touching++;
        lying += m.points[1].separation < m.points[0].separation + 1e-4F;
    }
    assert_true(touching > TRIALS / 2 && lying > TRIALS / 100 && deep > 0);
}

static void against_capsules_and_spheres(void **unused) {
    (void)unused;
    check_kind(KB_CAPSULE_CAPSULE);
}

static void against_boxes(void **unused) {
    (void)unused;
    check_kind(KB_CAPSULE_BOX);
}

static void against_triangles(void **unused) {
    (void)unused;
    check_kind(KB_CAPSULE_TRIANGLE);
}

static bool is_culled(kb_isa isa, const trial *t) {
    kb_cull_block block = {.count = 1,
                           .b = {KB_FLOATS_IN(kb_collider)},
                           .rounding = {t->colliders[0].size.x},
                           .radius = {t->colliders[0].size.y}};
    for (int i = 0; i < 3; i++) {
        block.corners[0][i][0] = t->corners[i].x;
        block.corners[0][i][1] = t->corners[i].y;
        block.corners[0][i][2] = t->corners[i].z;
    }
    const kb_cull_kernels *kernels = kb_cull_kernels_for(isa);
    kb_cull_kernel *cull = t->kind == KB_CAPSULE_TRIANGLE ? kernels->triangles : kernels->capsules;
    return cull(t->colliders, &block) & 1;
}

static void a_culled_pair_stays_apart_for_the_whole_step(void **unused) {
    (void)unused;
    kb_random random = {71};
    int culled = 0;
    for (int i = 0; i < TRIALS; i++) {
        trial t = random_trial(&random, i & 1 ? KB_CAPSULE_TRIANGLE : KB_CAPSULE_CAPSULE);
        kb_vec3 displacement = kb_scale(kb_random_direction(&random), i & 2 ? 0.4F : 0);
        t.colliders[0].displacement = displacement;
        bool far = is_culled(KB_ISA_SCALAR, &t);
        for (uint32_t j = 1; j < runtime_count(); j++)
            assert_int_equal(is_culled(runtime_at(j)->isa, &t), far);
        for (int j = 0; far && j <= (i & 2); j++) {
            assert_between(true_separation(&t), KB_CONTACT_MARGIN - TOLERANCE, 10);
            move_b(&t, displacement, -0.5F);
        }
        culled += far;
    }
    assert_true(culled > TRIALS / 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(against_capsules_and_spheres),
        cmocka_unit_test(against_boxes),
        cmocka_unit_test(against_triangles),
        cmocka_unit_test(a_culled_pair_stays_apart_for_the_whole_step),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
