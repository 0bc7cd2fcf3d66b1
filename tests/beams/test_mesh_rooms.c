// No beam escapes from, or sticks in, a closed mesh, and none slips between two triangles.
#include "rooms.h"

#include <stdlib.h>

enum {
    MAX_TRIANGLES = MAX_ROOM_EDGES / 3
};

// Triangles share positions, not indices, as in many exported files.
typedef struct soup {
    kb_vec3 vertices[3 * MAX_TRIANGLES];
    uint32_t indices[3 * MAX_TRIANGLES];
    uint32_t count;
} soup;

static void add_triangle(soup *mesh, vec a, vec b, vec c) {
    const vec corners[] = {a, b, c};
    assert_true(mesh->count < 3 * MAX_TRIANGLES);
    for (int i = 0; i < 3; i++) {
        mesh->indices[mesh->count] = mesh->count;
        mesh->vertices[mesh->count++] = narrow(corners[i]);
    }
}

static void place_soup(test_room *room, const soup *mesh) {
    kb_mesh view = {mesh->vertices, mesh->count, mesh->indices, mesh->count / 3};
    add_mesh(&room->scene, room->position, view)->rotation = room->rotation;
    for (uint32_t i = 0; i < mesh->count; i++)
        add_room_edge(room, widen(mesh->vertices[i]),
                      widen(mesh->vertices[i % 3 == 2 ? i - 2 : i + 1]));
}

// A point of a lattice on a cuboid. Neighbours move in and out in turn, which makes saddles.
static vec lattice_point(int side, int u, int v, const int cells[3], vec half, double bump) {
    int index[3], axis = side / 2;
    index[axis] = side % 2 ? cells[axis] : 0;
    index[(axis + 1) % 3] = u;
    index[(axis + 2) % 3] = v;
    vec point = {half.x * (2.0 * index[0] / cells[0] - 1), half.y * (2.0 * index[1] / cells[1] - 1),
                 half.z * (2.0 * index[2] / cells[2] - 1)};
    return times(point, 1 + bump * ((index[0] + 2 * index[1] + 4 * index[2]) % 3 - 1));
}

// Opposite sides wind the same way, so half of the triangles face in.
static void build_lattice(test_room *room, const int cells[3], vec half, double bump) {
    soup mesh = {0};
    for (int side = 0; side < 6; side++)
        for (int u = 0; u < cells[(side / 2 + 1) % 3]; u++)
            for (int v = 0; v < cells[(side / 2 + 2) % 3]; v++) {
                vec a = lattice_point(side, u, v, cells, half, bump);
                vec c = lattice_point(side, u + 1, v + 1, cells, half, bump);
                add_triangle(&mesh, a, lattice_point(side, u + 1, v, cells, half, bump), c);
                add_triangle(&mesh, a, c, lattice_point(side, u, v + 1, cells, half, bump));
            }
    place_soup(room, &mesh);
    room->clearance = 1;
    room->size = 2 * kb_magnitude(narrow(half));
    room->patience = 24;
    if (bump > 0)
        return;
    add_cuboid_planes(room, half);
    room->patience = 3;
    // Turning rounds the vertices, which tilts the triangles a little.
    if (is_turned(room)) {
        room->half_extents = (vec){0, 0, 0};
        room->patience = 6;
    }
}

static void build_cuboid(test_room *room) {
    build_lattice(room, (int[]){1, 1, 1}, (vec){3, 2, 4}, 0);
}

static void build_tiled(test_room *room) {
    build_lattice(room, (int[]){4, 4, 4}, (vec){3, 2, 4}, 0);
}

static void build_bumpy(test_room *room) {
    build_lattice(room, (int[]){5, 5, 5}, (vec){4, 4, 4}, 0.2);
}

static void build_huge(test_room *room) {
    build_lattice(room, (int[]){1, 1, 1}, (vec){2000, 500, 3000}, 0);
}

static void build_slivers(test_room *room) {
    build_lattice(room, (int[]){1, 32, 1}, (vec){100, 2, 60}, 0);
}

static void build_tetrahedron(test_room *room) {
    const vec corners[] = {{3, 3, 3}, {3, -3, -3}, {-3, 3, -3}, {-3, -3, 3}};
    soup mesh = {0};
    for (int i = 0; i < 4; i++) {
        add_triangle(&mesh, corners[(i + 1) % 4], corners[(i + 2) % 4], corners[(i + 3) % 4]);
        add_room_plane(room, times(unit(corners[i]), -1), sqrt(3));
    }
    place_soup(room, &mesh);
    room->clearance = 0.5;
    room->size = 8;
    room->patience = 12;
}

static void a_cuboid(void **state) {
    (void)state;
    hunt_for_leaks(build_cuboid);
}

static void flat_walls_of_many_triangles(void **state) {
    (void)state;
    hunt_for_leaks(build_tiled);
}

static void a_tetrahedron(void **state) {
    (void)state;
    hunt_for_leaks(build_tetrahedron);
}

static void bumps_and_saddles(void **state) {
    (void)state;
    hunt_for_leaks(build_bumpy);
}

static void very_large_triangles(void **state) {
    (void)state;
    hunt_for_leaks(build_huge);
}

static void very_thin_triangles(void **state) {
    (void)state;
    hunt_for_leaks(build_slivers);
}

// The rays are steeper than any slope of the sheet, so each must cross it exactly once.
static uint32_t count_slips(kb_vec3 position, kb_quat rotation, float roughness) {
    enum {
        COUNT = 3001,
        CELLS = 8
    };
    test_scene scene = {0};
    test_body *sheet = add_terrain(&scene, position, CELLS, 1, roughness);
    sheet->rotation = rotation;
    kb_beam *beams = allocate_array(COUNT, sizeof *beams);
    vec *targets = allocate_array(COUNT, sizeof *targets);
    kb_random random = {1};
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t cell = CELLS * (1 + kb_random_below(&random, CELLS - 2));
        cell += 1 + kb_random_below(&random, CELLS - 2);
        triangle face = mesh_triangle(sheet, 2 * cell + i / 2 % 2);
        vec from = face.corners[i % 3], edge = minus(face.corners[(i + 1) % 3], from);
        targets[i] = along(from, edge, i % 5 < 2 ? 0 : kb_random_between(&random, 0, 1));
        vec back = widen(kb_random_point(&random, kb_v3(-2, 5, -2), kb_v3(2, 9, 2)));
        if (i % 7 == 0)
            back.x = back.z = 0;
        kb_vec3 origin = narrow(along(targets[i], turned(rotation, back), i % 2 ? 1 : -1));
        beams[i] = beam_of(origin, narrow(minus(targets[i], widen(origin))), 0);
    }
    kb_paths paths = cast_all(&scene, beams, COUNT);
    uint32_t slips = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        path_view path = path_at(&paths, i);
        double band = 2 * rounding_at(kb_magnitude(position) + 10);
        if (distance(widen(path.points[1]), targets[i]) > band && slips++ == 0)
            print_path(&beams[i], path, 1);
    }
    free(targets);
    free(beams);
    free_scene(&scene);
    return slips;
}

static void shared_edges_and_vertices_have_no_cracks(void **state) {
    (void)state;
    for (uint32_t kind = 0; kind < 8; kind++)
        assert_int_equal(count_slips(kind & 1 ? kb_v3(6000, -800, -8000) : kb_v3(0, 0, 0),
                                     kind & 2 ? (kb_quat){1, -2, 3, 4} : kb_no_rotation(),
                                     kind & 4 ? 0.15F : 0),
                         0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cuboid),
        cmocka_unit_test(flat_walls_of_many_triangles),
        cmocka_unit_test(a_tetrahedron),
        cmocka_unit_test(bumps_and_saddles),
        cmocka_unit_test(very_large_triangles),
        cmocka_unit_test(very_thin_triangles),
        cmocka_unit_test(shared_edges_and_vertices_have_no_cracks),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_casting);
}
