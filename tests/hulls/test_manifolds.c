// The hulls' kernels against an oracle, on blocks of random pairs, and the same bits on each ISA.
#include "narrowphase/hull/cull.h"
#include "narrowphase/pair_table.h"
#include "polytope.h"
#include "support/runtimes.h"
#include <string.h>

#ifndef REPEATS
#define REPEATS 1 // raise it for a longer search
#endif

typedef enum hull_style {
    ROCKS,
    PRISMS, // turned by right angles only, so faces and edges are parallel
    PLATES,
    NEEDLES,
    GEMS, // of up to 256 vertices
} hull_style;

typedef struct trial {
    kb_pair_kind kind;
    hull_style style;
    float size_a, size_b;
    float depth; // the greatest overlap, as a fraction of the smaller size
} trial;

typedef struct fixture {
    kb_pair_block block;
    kb_random random;
    trial trial;
    kb_collider colliders[KB_BLOCK][2];
    kb_vec3 corners[KB_BLOCK][3]; // of a triangle, about its collider
    kb_manifold manifolds[KB_BLOCK];
    uint32_t contacts, overlaps, longer_ways, culled;
} fixture;

static kb_geometry *random_hull(kb_random *random, hull_style style, float size) {
    kb_vec3 points[KB_MAX_HULL_VERTICES];
    uint32_t count =
        style == GEMS ? 33 + kb_random_below(random, 224) : 4 + kb_random_below(random, 14);
    kb_vec3 scale =
        kb_scale(kb_random_point(random, kb_v3(0.6F, 0.6F, 0.6F), kb_v3(1, 1, 1)), size);
    scale.y *= style == PLATES || style == NEEDLES ? 0.02F : 1;
    scale.z *= style == NEEDLES ? 0.02F : 1;
    if (style == PRISMS)
        count = 2 * (const uint32_t[]){3, 4, 4, 4, 6, 36}[kb_random_below(random, 6)];
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 p = kb_random_direction(random);
        if (style == PRISMS) {
            float angle = 6.2831853F * (float)((i & ~1U) + 1) / (float)count;
            p = kb_v3(cosf(angle), i & 1 ? 0.7F : -0.7F, sinf(angle));
        }
        points[i] = kb_v3(p.x * scale.x, p.y * scale.y, p.z * scale.z);
    }
    kb_geometry *hull;
    return kb_hull_create(NULL, points, count, &hull) == KB_OK ? hull
                                                               : random_hull(random, style, size);
}

static kb_quat random_turn(fixture *f) {
    if (f->trial.style != PRISMS)
        return kb_random_rotation(&f->random);
    uint32_t axis = kb_random_below(&f->random, 3);
    return kb_quat_from_axis(narrow(unit_axis((int)axis)),
                             90 * (float)kb_random_below(&f->random, 4));
}

static void make_shape(fixture *f, uint32_t lane, int side) {
    const kb_pair_kind kind = side ? f->trial.kind : KB_HULL_HULL;
    const float size = side ? f->trial.size_b : f->trial.size_a;
    kb_collider *c = &f->colliders[lane][side];
    *c = (kb_collider){.rotation = random_turn(f)};
    c->size =
        kb_scale(kb_random_point(&f->random, kb_v3(0.3F, 0.7F, 0.3F), kb_v3(0.6F, 1, 1)), size);
    if (kind == KB_HULL_HULL) {
        const kb_geometry *hull = random_hull(&f->random, f->trial.style, size);
        f->block.geometry[side][lane] = hull;
        c->size = hull->size;
        c->rotation = kb_quat_multiply(c->rotation, hull->info.principal_rotation);
    } else if (kind == KB_HULL_TRIANGLE) {
        const kb_vec3 flat[3] = {{-1, 0, -1}, {1, 0, -1}, {0, 0, 1}};
        for (int i = 0; i < 3; i++)
            f->corners[lane][i] =
                kb_rotate(c->rotation, kb_v3(flat[i].x * c->size.x, 0, flat[i].z * c->size.z));
        c->size = kb_v3(0, 0, 0);
    } else if (kind != KB_HULL_BOX) {
        c->size = kb_v3(c->size.x, kind == KB_HULL_SPHERE ? c->size.x : c->size.y, c->size.x);
    }
}

static double radius_of_b(const fixture *f, uint32_t lane) {
    return f->trial.kind <= KB_HULL_CAPSULE ? f->colliders[lane][1].size.x : 0;
}

// A hull is taken from its public surface, which the kernels do not read.
static void describe(const fixture *f, uint32_t lane, int side, polytope *p) {
    const kb_collider *c = &f->colliders[lane][side];
    const kb_geometry *hull = f->block.geometry[side][lane];
    p->edge_count = p->triangle_count = 0;
    if (hull) {
        const kb_mesh *surface = &hull->info.surface;
        p->vertex_count = surface->vertex_count;
        for (uint32_t i = 0; i < p->vertex_count; i++)
            p->vertices[i] =
                unturned(hull->info.principal_rotation,
                         minus(widen(surface->vertices[i]), widen(hull->info.centre_of_mass)));
        for (const uint32_t *t = surface->indices; p->triangle_count < surface->triangle_count;
             t += 3)
            add_triangle(p, t[0], t[1], t[2]);
    } else if (f->trial.kind == KB_HULL_TRIANGLE) {
        p->vertex_count = 3;
        for (int i = 0; i < 3; i++)
            p->vertices[i] = widen(kb_add(f->corners[lane][i], c->position));
        add_triangle(p, 0, 1, 2);
        return;
    } else if (f->trial.kind == KB_HULL_BOX) {
        const uint32_t sides[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                      {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
        p->vertex_count = 8;
        for (int i = 0; i < 8; i++)
            p->vertices[i] = (vec){i & 1 ? c->size.x : -c->size.x, i & 2 ? c->size.y : -c->size.y,
                                   i & 4 ? c->size.z : -c->size.z};
        for (int i = 0; i < 12; i++)
            add_triangle(p, sides[i / 2][0], sides[i / 2][1 + i % 2], sides[i / 2][2 + i % 2]);
    } else {
        p->vertex_count = 2, p->edge_count = 1;
        p->edges[0][0] = 0, p->edges[0][1] = 1;
        p->vertices[0] = (vec){0, c->size.y - c->size.x, 0};
        p->vertices[1] = times(p->vertices[0], -1);
    }
    for (uint32_t i = 0; i < p->vertex_count; i++)
        p->vertices[i] = plus(widen(c->position), turned(c->rotation, p->vertices[i]));
}

// Runs the kernel of every ISA from the same state.
static void collide(fixture *f) {
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        for (int i = 0; i < 3; i++) {
            vec corner = widen(kb_add(f->corners[lane][i], f->colliders[lane][1].position));
            for (int axis = 0; axis < 3; axis++)
                f->block.corners[i][axis][lane] = (float)component(corner, axis);
        }
    }
    const fixture before = *f;
    for (uint32_t i = 0; i < runtime_count(); i++) {
        fixture other = before, *run = i == 0 ? f : &other;
        kb_hull_kernels_for(runtime_at(i)->isa)
            ->collide[f->trial.kind](run->colliders[0], &run->block, run->manifolds);
        assert_memory_equal(run->manifolds, f->manifolds, sizeof f->manifolds);
        assert_memory_equal(run->block.feature, f->block.feature, sizeof f->block.feature);
    }
}

static void forget(fixture *f) {
    memset(f->manifolds, 0, sizeof f->manifolds);
    memset(f->block.feature, 0, sizeof f->block.feature);
}

#define expect_at_most(value, limit) check_at_most(f, lane, (value), (limit), #value)

static void check_at_most(const fixture *f, uint32_t lane, double value, double limit,
                          const char *text) {
    if (!(value <= limit))
        fail_msg("%s is %g, over %g: kind %d, style %d, sizes %g and %g, lane %u", text, value,
                 limit, f->trial.kind, f->trial.style, f->trial.size_a, f->trial.size_b, lane);
}

// Every point is on a, and its separation leads from there to b.
static void check_points(const fixture *f, uint32_t lane, const polytope *a, const polytope *b,
                         double tolerance) {
    const kb_manifold *m = &f->manifolds[lane];
    const double radius = radius_of_b(f, lane);
    for (const struct kb_manifold_point *p = m->points; p < m->points + KB_MANIFOLD_POINTS; p++) {
        if (p->separation >= KB_NO_POINT)
            continue;
        vec on_a = widen(p->at);
        if (f->trial.kind == KB_HULL_SPHERE) // this one is on the sphere
            on_a = along(on_a, widen(m->normal), -p->separation);
        vec on_b = along(on_a, widen(m->normal), p->separation + radius);
        expect_at_most(distance_to_surface(a, on_a), tolerance);
        expect_at_most(distance_to_surface(b, on_b), tolerance);
        expect_at_most(m->points[0].separation - p->separation, 0);
    }
}

static void check_pair(fixture *f, uint32_t lane) {
    static polytope a, b;
    describe(f, lane, 0, &a);
    describe(f, lane, 1, &b);
    const kb_manifold *m = &f->manifolds[lane];
    const double small = fminf(f->trial.size_a, f->trial.size_b), radius = radius_of_b(f, lane);
    const double tolerance = 5e-3 * small + 1e-5 * fmaxf(f->trial.size_a, f->trial.size_b);
    expect_at_most(fabs(norm(widen(m->normal)) - 1), 1e-5);
    const double found = separation_along(&a, &b, unit(widen(m->normal))) - radius;
    if (m->points[0].separation >= KB_NO_POINT) {
        // Level sides that meet only at their rims have no contact until they sink.
        bool rims = f->trial.style == PRISMS && found > -KB_TOUCH_DISTANCE - tolerance;
        expect_at_most(rims ? 0 : KB_CONTACT_MARGIN - found, tolerance);
        return;
    }
    f->contacts++;
    // Of more than four points, the very deepest may give way to one that was used before.
    double hysteresis = m->points[3].separation < KB_NO_POINT ? 0.02 * small : 0;
    expect_at_most(m->points[0].separation - found, tolerance + hysteresis);
    expect_at_most(found - m->points[0].separation, tolerance);
    check_points(f, lane, &a, &b, 2 * tolerance);
    if (found + radius > 0) {
        expect_at_most(surface_distance(&a, &b) - radius - found, tolerance);
    } else if (f->trial.style != GEMS && found + radius < -tolerance) {
        double best = best_separation(&a, &b);
        expect_at_most(best, tolerance);
        f->overlaps++;
        f->longer_ways += found + radius < 1.1 * best - tolerance;
    }
}

static void check_block(fixture *f) {
    collide(f);
    for (uint32_t lane = 0; lane < (f->trial.style == GEMS ? 4 : KB_BLOCK); lane++)
        check_pair(f, lane);
}

// Throws b at a to find where they touch, and leaves it a little to either side of that.
static void place_near(fixture *f) {
    const trial *t = &f->trial;
    const float small = fminf(t->size_a, t->size_b), large = fmaxf(t->size_a, t->size_b);
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        kb_collider *b = &f->colliders[lane][1];
        kb_vec3 way = kb_random_direction(&f->random);
        kb_vec3 aside = kb_scale(kb_random_direction(&f->random), 0.3F * small);
        b->position =
            kb_add_scaled(t->style >= PLATES || lane & 1 ? kb_v3(0, 0, 0) : aside, way, 4 * large);
        b->displacement = kb_scale(way, -4 * large);
    }
    collide(f);
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        kb_collider *b = &f->colliders[lane][1];
        const kb_manifold *m = &f->manifolds[lane];
        float gap = kb_random_between(&f->random, -t->depth * small, fminf(0.03F * small, 0.03F));
        kb_vec3 start = t->kind == KB_HULL_TRIANGLE ? b->position : kb_v3(0, 0, 0);
        b->position = kb_add_scaled(kb_add(start, m->offset), m->normal, gap);
        b->displacement = kb_v3(0, 0, 0);
    }
    forget(f);
}

static void nudge(fixture *f, float degrees) {
    const float small = fminf(f->trial.size_a, f->trial.size_b);
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        kb_collider *c = &f->colliders[lane][f->trial.size_b < f->trial.size_a];
        kb_quat turn = kb_quat_from_axis(kb_random_direction(&f->random), degrees);
        c->rotation = kb_quat_multiply(turn, c->rotation);
        kb_vec3 *position = &f->colliders[lane][1].position;
        *position =
            kb_add_scaled(*position, kb_random_direction(&f->random), 0.005F * degrees * small);
    }
}

// Moves b out along each normal, to either side of the margin. The cull must take just the pairs
// that are clear along it.
static void check_cull(fixture *f) {
    const kb_shape shapes[] = {KB_SHAPE_SPHERE, KB_SHAPE_CAPSULE, KB_SHAPE_BOX, KB_SHAPE_HULL};
    kb_hull_cull_block block = {.count = KB_BLOCK};
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        kb_collider *b = &f->colliders[lane][1];
        const kb_vec3 normal = f->manifolds[lane].normal;
        b->position = kb_add_scaled(b->position, normal, kb_random_between(&f->random, 0, 0.06F));
        b->displacement = kb_scale(normal, lane & 1 ? -0.01F : 0.01F);
        block.colliders[0][lane] = f->block.a[lane];
        block.colliders[1][lane] = f->block.b[lane];
        block.manifold[lane] = f->block.manifold[lane];
        block.shapes[0][lane] = KB_SHAPE_HULL;
        block.shapes[1][lane] = (float)shapes[f->trial.kind - KB_HULL_SPHERE];
    }
    memcpy((void *)block.geometry, (const void *)f->block.geometry, sizeof block.geometry);
    const uint32_t far = kb_hull_cull_kernels_scalar.cull(f->colliders[0], f->manifolds, &block);
    for (uint32_t i = 1; i < runtime_count(); i++)
        assert_int_equal(kb_hull_cull_kernels_for(runtime_at(i)->isa)
                             ->cull(f->colliders[0], f->manifolds, &block),
                         far);
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        static polytope a, b;
        describe(f, lane, 0, &a);
        describe(f, lane, 1, &b);
        double spare = separation_along(&a, &b, unit(widen(f->manifolds[lane].normal))) -
                       radius_of_b(f, lane) - KB_CONTACT_MARGIN - (lane & 1 ? 0.01 : 0);
        expect_at_most(far >> lane & 1 ? -spare : spare,
                       2e-5 * fmaxf(f->trial.size_a, f->trial.size_b) + 1e-6);
        f->culled += far >> lane & 1;
    }
}

static void run_block(fixture *f) {
    f->block = (kb_pair_block){.count = KB_BLOCK};
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        f->block.a[lane] = 2 * lane * KB_FLOATS_IN(kb_collider);
        f->block.b[lane] = (2 * lane + 1) * KB_FLOATS_IN(kb_collider);
        f->block.manifold[lane] = lane * KB_FLOATS_IN(kb_manifold);
        f->block.is_ground[lane] = f->trial.kind == KB_HULL_TRIANGLE ? 1 : (float)(lane % 3) - 1;
        make_shape(f, lane, 0);
        make_shape(f, lane, 1);
    }
    forget(f);
    place_near(f);
    check_block(f); // as new pairs, and then from what the step before has left
    nudge(f, 0.02F);
    check_block(f);
    nudge(f, 3);
    check_block(f);
    if (f->trial.kind != KB_HULL_TRIANGLE)
        check_cull(f);
    for (uint32_t i = 0; i < 2 * KB_BLOCK; i++)
        kb_drop_geometry(f->block.geometry[i / KB_BLOCK][i % KB_BLOCK]);
}

// An overlap may have several ways out, and a few pairs may take one that is not the shortest.
static void run_trials(trial t, int blocks, uint64_t seed) {
    static fixture f;
    f = (fixture){.trial = t, .random = {seed}};
    for (int kind = KB_HULL_SPHERE; kind < KB_PAIR_KINDS; kind++) {
        f.trial.kind = (kb_pair_kind)kind;
        for (int i = 0; i < blocks * REPEATS; i++)
            run_block(&f);
    }
    assert_true(f.contacts > 25U * (uint32_t)blocks);
    assert_true(f.culled > 0 || t.depth == 1);
    assert_true(f.longer_ways <= f.overlaps / 20 + 1);
}

static void rocks_meet_every_shape(void **unused) {
    (void)unused;
    run_trials((trial){.style = ROCKS, .size_a = 0.5F, .size_b = 0.5F, .depth = 0.03F}, 6, 1);
}

static void faces_and_edges_may_be_parallel(void **unused) {
    (void)unused;
    run_trials((trial){.style = PRISMS, .size_a = 0.5F, .size_b = 0.5F, .depth = 0.02F}, 3, 2);
}

static void hulls_may_be_thin(void **unused) {
    (void)unused;
    run_trials((trial){.style = PLATES, .size_a = 1, .size_b = 1, .depth = 0.005F}, 2, 3);
    run_trials((trial){.style = NEEDLES, .size_a = 1, .size_b = 1, .depth = 0.005F}, 2, 4);
}

static void hulls_may_be_tiny_or_huge(void **unused) {
    (void)unused;
    const float sizes[][2] = {{0.01F, 0.01F}, {100, 100}, {0.2F, 200}, {200, 0.2F}};
    for (uint32_t i = 0; i < 2 * COUNT_OF(sizes); i++)
        run_trials((trial){.style = i & 1 ? PRISMS : ROCKS,
                           .size_a = sizes[i / 2][0],
                           .size_b = sizes[i / 2][1],
                           .depth = i / 2 == 1 ? 0.001F : 0.02F},
                   1, 5 + i);
}

static void hulls_may_have_many_vertices(void **unused) {
    (void)unused;
    run_trials((trial){.style = GEMS, .size_a = 0.5F, .size_b = 0.5F, .depth = 0.02F}, 1, 20);
}

static void deep_overlaps_take_a_short_way_out(void **unused) {
    (void)unused;
    run_trials((trial){.style = ROCKS, .size_a = 0.5F, .size_b = 0.5F, .depth = 1}, 2, 21);
    run_trials((trial){.style = PRISMS, .size_a = 0.5F, .size_b = 0.5F, .depth = 1}, 1, 22);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rocks_meet_every_shape),
        cmocka_unit_test(faces_and_edges_may_be_parallel),
        cmocka_unit_test(hulls_may_be_thin),
        cmocka_unit_test(hulls_may_be_tiny_or_huge),
        cmocka_unit_test(hulls_may_have_many_vertices),
        cmocka_unit_test(deep_overlaps_take_a_short_way_out),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
