#include "rooms.h"

#include <stdlib.h>

enum {
    THIN_BEAMS = 900,
    THICK_BEAMS = 200
};

typedef enum fault {
    FAULT_NONE,
    FAULT_ESCAPES,
    FAULT_STICKS,
    FAULT_STRAYS,
    FAULT_KINDS,
} fault;

void add_room_plane(test_room *room, vec normal, double offset) {
    assert_true(room->plane_count < MAX_ROOM_PLANES);
    room->normals[room->plane_count] = normal;
    room->offsets[room->plane_count++] = offset;
}

void add_room_edge(test_room *room, vec from, vec to) {
    assert_true(room->edge_count < MAX_ROOM_EDGES);
    room->edges[room->edge_count][0] = from;
    room->edges[room->edge_count++][1] = to;
}

void add_cuboid_planes(test_room *room, vec half_extents) {
    for (int side = 0; side < 6; side++)
        add_room_plane(room, times(unit_axis(side / 2), side % 2 ? -1 : 1),
                       component(half_extents, side / 2));
    room->half_extents = half_extents;
}

bool is_turned(const test_room *room) {
    return room->rotation.w != 1;
}

static vec in_room(const test_room *room, kb_vec3 point) {
    return unturned(room->rotation, minus(widen(point), widen(room->position)));
}

static double room_rounding(const test_room *room) {
    return rounding_at(kb_magnitude(room->position) + room->size);
}

// Half of the beams aim at an edge's end and half along it. A third are exact; the rest miss by a
// tiny distance, from a small part of a float step to hundreds of them.
static kb_beam aim_beam(const test_room *room, kb_random *random, uint32_t index) {
    const vec *edge = room->edges[kb_random_below(random, room->edge_count)];
    float fraction = kb_random_between(random, 0, 1);
    vec target = along(edge[0], minus(edge[1], edge[0]), index % 2 ? roundf(fraction) : fraction);
    double miss_distance = room_rounding(room) * pow(2, kb_random_between(random, -7, 5));
    target = along(target, widen(kb_random_direction(random)), index % 3 ? miss_distance : 0);

    vec start = widen(kb_random_point(random, kb_v3(-1, -1, -1), kb_v3(1, 1, 1)));
    if (index % 5 == 0)
        start = (vec){round(start.x), round(start.y), round(start.z)};
    start = times(start, room->clearance);
    kb_vec3 origin = narrow(plus(widen(room->position), turned(room->rotation, start)));
    vec direction = turned(room->rotation, minus(target, in_room(room, origin)));

    kb_beam beam = beam_of(origin, narrow(direction), index % 7 ? 7 : KB_MAX_REFLECTIONS);
    beam.range = (float)(400 * room->size);
    if (index >= THIN_BEAMS)
        beam = thickened(beam, index % 4 ? 0.2F : (float)miss_distance, index % 11 ? 5 : 8);
    return beam;
}

// Mirrored at each wall, a path in a cuboid is a straight line. So the distance gone tells where
// the beam is, and how many walls it has met.
static bool follows_the_unfolded_line(const test_room *room, const kb_beam *beam, vec point,
                                      double gone, uint32_t hits) {
    vec start = in_room(room, beam->origin);
    vec direction = unturned(room->rotation, unit(widen(beam->direction)));
    double slack = room_rounding(room) * (1 + hits) + rounding_at(gone) * hits, most = 0, least = 0;
    for (int axis = 0; axis < 3; axis++) {
        double half = component(room->half_extents, axis);
        double line = component(start, axis) + component(direction, axis) * gone;
        double folded = fabs(remainder(line + half, 4 * half)) - half;
        if (fabs(folded - component(point, axis)) > slack)
            return false;
        most += floor((fabs(line) + half + slack) / (2 * half));
        least += floor((fabs(line) + half - slack) / (2 * half));
    }
    return hits <= most && hits + 2 >= least;
}

// Also gives the point at which the fault shows.
static fault judge_path(const test_room *room, const kb_beam *beam, path_view path, uint32_t *at) {
    double band = room_rounding(room), gone = 0;
    uint32_t run_start = 1;
    for (*at = 1; *at <= path.hit_count; ++*at) {
        vec point = in_room(room, path.points[*at]);
        for (uint32_t i = 0; i < room->plane_count; i++)
            if (dot(room->normals[i], point) > room->offsets[i] + 2 * band)
                return FAULT_ESCAPES;
        if (distance(point, in_room(room, path.points[run_start])) > band)
            run_start = *at;
        if (*at - run_start >= room->patience)
            return FAULT_STICKS;
        gone += distance(point, in_room(room, path.points[*at - 1]));
        if (room->half_extents.x > 0 && beam->rays == 1 &&
            !follows_the_unfolded_line(room, beam, point, gone, *at))
            return FAULT_STRAYS;
    }
    return path.hit_count > beam->reflections ? FAULT_NONE : FAULT_ESCAPES;
}

// Prints the shortest example of each fault, and returns how many beams had any.
static uint32_t report_faults(const test_room *room, const kb_beam *beams, const kb_paths *paths,
                              uint32_t begin, uint32_t end) {
    static const char *const verbs[] = {"", "escape", "stick", "stray"};
    uint32_t counts[FAULT_KINDS] = {0}, example[FAULT_KINDS] = {0}, earliest[FAULT_KINDS] = {0};
    for (uint32_t i = begin; i < end; i++) {
        uint32_t at;
        fault kind = judge_path(room, &beams[i], path_at(paths, i), &at);
        if (counts[kind]++ == 0 || at < earliest[kind]) {
            example[kind] = i;
            earliest[kind] = at;
        }
    }
    for (fault kind = FAULT_ESCAPES; kind < FAULT_KINDS; kind++) {
        if (counts[kind] == 0)
            continue;
        print_error("%u of %u %s beams %s in the %s room at x = %g, such as:\n", counts[kind],
                    end - begin, begin ? "thick" : "thin", verbs[kind],
                    is_turned(room) ? "turned" : "straight", room->position.x);
        print_path(&beams[example[kind]], path_at(paths, example[kind]), earliest[kind]);
    }
    return end - begin - counts[FAULT_NONE];
}

void hunt_for_leaks(room_builder *build) {
    enum {
        COUNT = THIN_BEAMS + THICK_BEAMS
    };
    test_room *room = allocate_array(1, sizeof *room);
    kb_beam *beams = allocate_array(COUNT, sizeof *beams);
    uint32_t faults = 0;
    for (uint32_t placing = 0; placing < 4; placing++) {
        kb_random random = {placing};
        *room =
            (test_room){.position = placing & 1 ? kb_v3(-8400, 2100, 5000) : kb_v3(0, 0, 0),
                        .rotation = placing & 2 ? kb_random_rotation(&random) : kb_no_rotation()};
        build(room);
        for (uint32_t i = 0; i < COUNT; i++)
            beams[i] = aim_beam(room, &random, i);
        kb_paths paths = cast_all(&room->scene, beams, COUNT);
        faults += report_faults(room, beams, &paths, 0, THIN_BEAMS);
        faults += report_faults(room, beams, &paths, THIN_BEAMS, COUNT);
        free_scene(&room->scene);
    }
    free(beams);
    free(room);
    assert_int_equal(faults, 0);
}
