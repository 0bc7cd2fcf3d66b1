// No beam escapes from, or sticks in, a room built of boxes.
#include "rooms.h"

static const vec half_room = {3, 2, 4};

// `tilt` turns the block about the room's z axis, in degrees.
static void add_block(test_room *room, vec centre, vec half_extents, float tilt) {
    vec position = plus(widen(room->position), turned(room->rotation, centre));
    add_box(&room->scene, narrow(position), narrow(half_extents))->rotation =
        kb_quat_multiply(room->rotation, kb_quat_from_axis(kb_v3(0, 0, 1), tilt));
}

// One wall as tiles by tiles blocks, each `overlap` larger on its four sides than its share.
static void add_wall(test_room *room, int side, int tiles, double thickness, double overlap) {
    int axis = side / 2, first = (axis + 1) % 3, second = (axis + 2) % 3;
    vec out = times(unit_axis(axis), side % 2 ? -1 : 1);
    vec u = times(unit_axis(first), component(half_room, first) / tiles);
    vec v = times(unit_axis(second), component(half_room, second) / tiles);
    vec half = along(along(u, unit(u), overlap), unit(v), norm(v) + overlap);
    half = along(half, unit_axis(axis), thickness / 2);
    for (int tile = 0; tile < tiles * tiles; tile++) {
        int column = tile % tiles, row = tile / tiles;
        vec face = times(out, component(half_room, axis));
        face = along(along(face, u, 2 * column + 1 - tiles), v, 2 * row + 1 - tiles);
        add_block(room, along(face, out, thickness / 2), half, 0);
        for (int sign = -1; sign <= 1; sign += 2) {
            add_room_edge(room, along(minus(face, u), v, sign), along(plus(face, u), v, sign));
            add_room_edge(room, along(minus(face, v), u, sign), along(plus(face, v), u, sign));
        }
    }
}

static void build_cuboid(test_room *room, int tiles, double thickness, double overlap) {
    for (int side = 0; side < 6; side++)
        add_wall(room, side, tiles, thickness, overlap);
    add_cuboid_planes(room, half_room);
    room->clearance = 1;
    room->size = 8;
    room->patience = 3;
}

static void build_touching(test_room *room) {
    build_cuboid(room, 1, 1, 0);
}

static void build_overlapping(test_room *room) {
    build_cuboid(room, 1, 1, 1);
}

static void build_thin(test_room *room) {
    build_cuboid(room, 1, 0.0078125, 0.25);
}

// Turned blocks are flush only up to rounding, so a beam may meet a real step at a seam.
static void build_tiled(test_room *room) {
    build_cuboid(room, 4, 0.5, 0);
    if (is_turned(room)) {
        room->half_extents = (vec){0, 0, 0};
        room->patience = 8;
    }
}

// A prism along z, whose sharp edge lies at x = -length. Light leaves a wedge after at most
// 180 / degrees reflections.
static void build_wedge(test_room *room, float degrees, double length) {
    double angle = degrees / 2 * RADIANS_PER_DEGREE, rise = (length + 2) * tan(angle);
    for (int sign = -1; sign <= 1; sign += 2) {
        vec normal = {-sin(angle), sign * cos(angle), 0};
        double offset = length * sin(angle);
        add_room_plane(room, normal, offset);
        add_block(room, times(normal, offset + 0.5), (vec){length + 4, 0.5, 3},
                  (float)sign * degrees / 2);
        add_room_plane(room, (vec){0, 0, sign}, 2);
        add_block(room, (vec){0, 0, sign * 2.5}, (vec){length + 1, rise + 1, 0.5}, 0);
        add_room_edge(room, (vec){-length, 0, -2}, (vec){-length, 0, 2});
        add_room_edge(room, (vec){2, sign * rise, -2}, (vec){2, sign * rise, 2});
        add_room_edge(room, (vec){-length, 0, 2}, (vec){2, sign * rise, 2});
    }
    add_room_plane(room, unit_axis(0), 2);
    add_block(room, (vec){2.5, 0, 0}, (vec){0.5, rise + 1, 3}, 0);
    room->clearance = 0.25;
    room->size = length + 4;
    room->patience = (uint32_t)ceilf(180 / degrees) + 2;
}

static void build_wide_wedge(test_room *room) {
    build_wedge(room, 50, 4);
}

static void build_sharp_wedge(test_room *room) {
    build_wedge(room, 8, 8);
}

// Spheres sunk into the walls make creases between curved and flat faces.
static void build_studded(test_room *room) {
    build_overlapping(room);
    room->half_extents = (vec){0, 0, 0};
    room->patience = 12;
    room->edge_count = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        vec centre = {sign * 3, 0, 0};
        add_sphere(&room->scene,
                   narrow(plus(widen(room->position), turned(room->rotation, centre))), 1);
        for (int step = 0; step < 36; step++) {
            double angle = 10 * step * RADIANS_PER_DEGREE;
            vec crease = plus(centre, (vec){0, cos(angle), sin(angle)});
            add_room_edge(room, crease, crease);
        }
    }
}

static void walls_that_only_touch(void **state) {
    (void)state;
    hunt_for_leaks(build_touching);
}

static void walls_that_overlap(void **state) {
    (void)state;
    hunt_for_leaks(build_overlapping);
}

static void walls_under_a_centimetre_thick(void **state) {
    (void)state;
    hunt_for_leaks(build_thin);
}

static void walls_of_many_blocks(void **state) {
    (void)state;
    hunt_for_leaks(build_tiled);
}

static void a_wide_wedge(void **state) {
    (void)state;
    hunt_for_leaks(build_wide_wedge);
}

static void a_sharp_wedge(void **state) {
    (void)state;
    hunt_for_leaks(build_sharp_wedge);
}

static void spheres_sunk_into_walls(void **state) {
    (void)state;
    hunt_for_leaks(build_studded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walls_that_only_touch),
        cmocka_unit_test(walls_that_overlap),
        cmocka_unit_test(walls_under_a_centimetre_thick),
        cmocka_unit_test(walls_of_many_blocks),
        cmocka_unit_test(a_wide_wedge),
        cmocka_unit_test(a_sharp_wedge),
        cmocka_unit_test(spheres_sunk_into_walls),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_casting);
}
