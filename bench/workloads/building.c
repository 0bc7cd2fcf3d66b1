// Each storey is the same grid of cells. Every third row of cells is a corridor, and the others are
// rooms. Some corners of the grid are moved, which turns their walls off the axes:
//
//     +------+----+-------+
//     | room  \   | room  |      The structure comes first: the ground, floors, walls with their
//     +--  ----+  +--  ---+      trim, stairs and pipes. It takes about a third of the triangles.
//     |     corridor      |      Props then fill random rooms until the count is reached.
//     +--  --+--  -+--  --+
//     | room | room| room |
//     +------+-----+------+
#include "workloads/building.h"

#include "workloads/streams.h"

#include <stdlib.h>

enum {
    TRIANGLES_PER_ROOM = 1000,
    MOST_STOREYS = 3,
    FLOOR_STRIPS = 8,
    STEPS = 16, // of a staircase
};

// In metres.
#define STOREY_HEIGHT 4.0F
#define WALL_THICKNESS 0.3F
#define CORRIDOR_WIDTH 3.0F

typedef struct builder {
    kb_building *building;
    uint32_t triangles; // wanted; any more are left out
    kb_random random;
    uint32_t columns, rows, storeys;
    kb_vec3 *corners; // of the cells on the ground, row by row
} builder;

// The corners of one cell's floor, in order around it.
typedef struct cell {
    kb_vec3 corners[4];
} cell;

static float between(builder *b, float low, float high) {
    return kb_random_between(&b->random, low, high);
}

static bool one_in(builder *b, uint32_t count) {
    return kb_random_below(&b->random, count) == 0;
}

static kb_vec3 raised(kb_vec3 point, float height) {
    return kb_v3(point.x, point.y + height, point.z);
}

static kb_vec3 mix(kb_vec3 from, kb_vec3 to, float fraction) {
    return kb_add_scaled(from, kb_sub(to, from), fraction);
}

static kb_vec3 heading(float degrees) {
    return kb_v3(kb_cos_degrees(degrees), 0, kb_sin_degrees(degrees));
}

static bool is_full(const builder *b) {
    return b->building->triangle_count == b->triangles;
}

// The corners run anticlockwise, seen from the front.
static void add_quad(builder *b, kb_vec3 p, kb_vec3 q, kb_vec3 r, kb_vec3 s) {
    kb_building *building = b->building;
    if (is_full(b))
        return;
    uint32_t first = building->vertex_count;
    const kb_vec3 corners[4] = {p, q, r, s};
    for (int i = 0; i < 4; i++)
        building->vertices[building->vertex_count++] = corners[i];
    for (uint32_t half = 1; half <= 2 && !is_full(b); half++) {
        uint32_t *indices = building->indices + (size_t)building->triangle_count++ * 3;
        indices[0] = first;
        indices[1] = first + half;
        indices[2] = first + half + 1;
    }
}

// A box whose lower face has its centre line from `from` to `to`. That line may slope.
static void add_bar(builder *b, kb_vec3 from, kb_vec3 to, float width, float height) {
    kb_vec3 along = kb_sub(to, from);
    kb_vec3 across = kb_scale(kb_normalize(kb_v3(-along.z, 0, along.x)), width);
    const kb_vec3 edges[3] = {along, {0, height, 0}, across};
    kb_vec3 low = kb_add_scaled(from, across, -0.5F);
    for (int axis = 0; axis < 3; axis++) {
        kb_vec3 u = edges[(axis + 1) % 3], v = edges[(axis + 2) % 3];
        kb_vec3 both = kb_add(u, v), high = kb_add(low, edges[axis]);
        add_quad(b, low, kb_add(low, v), kb_add(low, both), kb_add(low, u));
        add_quad(b, high, kb_add(high, u), kb_add(high, both), kb_add(high, v));
    }
}

// An upright box with a square base, whose centre is `base`.
static void add_post(builder *b, kb_vec3 base, kb_vec3 direction, float side, float height) {
    add_bar(b, kb_add_scaled(base, direction, -side / 2), kb_add_scaled(base, direction, side / 2),
            side, height);
}

// A surface of revolution about an upright axis. Its radius swells and shrinks along the height.
static void add_lathed(builder *b, kb_vec3 base, float radius, float height, uint32_t sides,
                       uint32_t rings) {
    float phase = between(b, 0, 360);
    for (uint32_t ring = 0; ring < rings; ring++) {
        kb_vec3 centres[2];
        float radii[2];
        for (uint32_t i = 0; i < 2; i++) {
            float fraction = (float)(ring + i) / (float)rings;
            centres[i] = raised(base, height * fraction);
            radii[i] = radius * (1 + 0.4F * kb_sin_degrees(phase + 360 * fraction));
        }
        for (uint32_t side = 0; side < sides; side++) {
            kb_vec3 p = heading(360 * (float)side / (float)sides);
            kb_vec3 q = heading(360 * (float)((side + 1) % sides) / (float)sides);
            add_quad(b, kb_add_scaled(centres[0], p, radii[0]),
                     kb_add_scaled(centres[1], p, radii[1]), kb_add_scaled(centres[1], q, radii[1]),
                     kb_add_scaled(centres[0], q, radii[0]));
        }
    }
}

static bool is_corridor(uint32_t row) {
    return row % 3 == 1;
}

static kb_vec3 corner_at(const builder *b, uint32_t column, uint32_t row, uint32_t storey) {
    return raised(b->corners[row * (b->columns + 1) + column], STOREY_HEIGHT * (float)storey);
}

static cell cell_at(const builder *b, uint32_t column, uint32_t row, uint32_t storey) {
    return (cell){{corner_at(b, column, row, storey), corner_at(b, column, row + 1, storey),
                   corner_at(b, column + 1, row + 1, storey),
                   corner_at(b, column + 1, row, storey)}};
}

// `u` and `v` are fractions of the cell's width and depth.
static kb_vec3 point_in(const cell *room, float u, float v) {
    const kb_vec3 *corners = room->corners;
    return mix(mix(corners[0], corners[3], u), mix(corners[1], corners[2], u), v);
}

static void place_corners(builder *b) {
    kb_vec3 *corner = b->corners;
    for (uint32_t column = 0; column <= b->columns; column++, corner++)
        *corner = kb_v3(column ? corner[-1].x + between(b, 5, 14) : 0, 0, 0);
    float z = 0;
    for (uint32_t row = 0; row < b->rows; row++) {
        z += is_corridor(row) ? CORRIDOR_WIDTH : between(b, 5, 14);
        for (uint32_t column = 0; column <= b->columns; column++)
            *corner++ = kb_v3(b->corners[column].x, 0, z);
    }
    for (kb_vec3 *moved = b->corners; moved < corner; moved++)
        if (one_in(b, 2))
            *moved =
                kb_add(*moved, kb_random_point(&b->random, kb_v3(-2, 0, -0.8F), kb_v3(2, 0, 0.8F)));
}

// An opening is a door when `sill` is 0, and otherwise a window.
static void add_wall_with_opening(builder *b, kb_vec3 from, kb_vec3 to, float sill) {
    const float lintel = 2.6F, frame = 0.08F;
    float start = between(b, 0.15F, 0.55F);
    float width = between(b, 0.15F, 0.3F);
    kb_vec3 left = mix(from, to, start), right = mix(from, to, start + width);
    add_bar(b, from, left, WALL_THICKNESS, STOREY_HEIGHT);
    add_bar(b, right, to, WALL_THICKNESS, STOREY_HEIGHT);
    add_bar(b, raised(left, lintel), raised(right, lintel), WALL_THICKNESS, STOREY_HEIGHT - lintel);
    if (sill > 0)
        add_bar(b, left, right, WALL_THICKNESS, sill);
    kb_vec3 half_frame = kb_scale(kb_normalize(kb_sub(to, from)), frame / 2);
    const kb_vec3 jambs[2] = {raised(left, sill), raised(right, sill)};
    for (int i = 0; i < 2; i++)
        add_bar(b, kb_sub(jambs[i], half_frame), kb_add(jambs[i], half_frame),
                WALL_THICKNESS + frame, lintel - sill);
}

// Two crossed braces.
static void add_truss(builder *b, kb_vec3 from, kb_vec3 to) {
    const float low = 2.4F, high = STOREY_HEIGHT - 0.4F;
    add_bar(b, raised(from, low), raised(to, high), 0.1F, 0.1F);
    add_bar(b, raised(from, high), raised(to, low), 0.1F, 0.1F);
}

// Half of the inner walls are only a truss, which joins their rooms into halls.
static void add_wall(builder *b, kb_vec3 from, kb_vec3 to, bool is_outer, bool needs_door) {
    if (!is_outer && one_in(b, 2)) {
        add_truss(b, from, to);
    } else if (needs_door || one_in(b, 2)) {
        add_wall_with_opening(b, from, to, is_outer ? 1 : 0);
    } else {
        add_bar(b, from, to, WALL_THICKNESS, STOREY_HEIGHT);
        add_bar(b, from, to, WALL_THICKNESS + 0.04F, 0.12F); // the skirting board
    }
    float cornice = STOREY_HEIGHT - 0.4F;
    add_bar(b, raised(from, cornice), raised(to, cornice), WALL_THICKNESS + 0.1F, 0.06F);
}

static void add_walls(builder *b, uint32_t storey) {
    for (uint32_t row = 0; row <= b->rows; row++)
        for (uint32_t column = 0; column <= b->columns; column++) {
            kb_vec3 corner = corner_at(b, column, row, storey);
            bool outer_row = row == 0 || row == b->rows;
            bool outer_column = column == 0 || column == b->columns;
            if (column < b->columns)
                add_wall(b, corner, corner_at(b, column + 1, row, storey), outer_row,
                         !outer_row && (is_corridor(row) || is_corridor(row - 1)));
            if (row < b->rows && (outer_column || !is_corridor(row)))
                add_wall(b, corner, corner_at(b, column, row + 1, storey), outer_column, false);
        }
}

static void add_stairs(builder *b, const cell *room) {
    const float width = 1.4F, rise = STOREY_HEIGHT / STEPS;
    kb_vec3 foot = point_in(room, 0.25F, 0.15F), head = point_in(room, 0.6F, 0.95F);
    for (int step = 0; step < STEPS; step++)
        add_bar(b, raised(mix(foot, head, (float)step / STEPS), rise * (float)step),
                raised(mix(foot, head, (float)(step + 1) / STEPS), rise * (float)step), width,
                rise);
    for (int side = -1; side <= 1; side += 2) {
        kb_vec3 offset = {(float)side * width / 2, 1, 0};
        add_bar(b, kb_add(foot, offset), raised(kb_add(head, offset), STOREY_HEIGHT), 0.05F, 0.05F);
    }
}

// A level editor cuts a floor wherever something touches it, which leaves long, slanted strips.
static void add_floor(builder *b, const cell *room) {
    float near = 0, far = 0;
    for (int strip = 1; strip <= FLOOR_STRIPS; strip++) {
        float fraction = (float)strip / FLOOR_STRIPS;
        float next_near = fraction * fraction, next_far = fraction * (2 - fraction);
        add_quad(b, point_in(room, near, 0), point_in(room, far, 1), point_in(room, next_far, 1),
                 point_in(room, next_near, 0));
        near = next_near;
        far = next_far;
    }
}

// The floors at `storey`, or the roof above the last. A room with stairs has no floor above it.
static void add_floors(builder *b, uint32_t storey) {
    for (uint32_t row = 0; row < b->rows; row++)
        for (uint32_t column = 0; column < b->columns; column++) {
            if (storey > 0 && !is_corridor(row) && one_in(b, 6)) {
                cell below = cell_at(b, column, row, storey - 1);
                add_stairs(b, &below);
                continue;
            }
            cell floor = cell_at(b, column, row, storey);
            add_floor(b, &floor);
        }
}

// Each runs the whole length of a corridor.
static void add_pipes(builder *b, uint32_t storey) {
    for (uint32_t row = 1; row < b->rows; row += 3) {
        cell first = cell_at(b, 0, row, storey), last = cell_at(b, b->columns - 1, row, storey);
        for (int pipe = 0; pipe < 2; pipe++) {
            float v = between(b, 0.3F, 0.7F);
            float height = between(b, 3, 3.5F);
            add_bar(b, raised(point_in(&first, 0, v), height),
                    raised(point_in(&last, 1, v), height), 0.1F, 0.1F);
        }
    }
}

// The ground, and a box of sky around everything: the largest triangles, facing inward.
static void add_surroundings(builder *b) {
    const float margin = 8;
    kb_vec3 far = corner_at(b, b->columns, b->rows, b->storeys);
    kb_vec3 middle = {far.x / 2, far.y + margin, far.z / 2};
    kb_vec3 half = {far.x / 2 + margin, 0, 0};
    add_bar(b, kb_sub(middle, half), kb_add(middle, half), far.z + 2 * margin, -middle.y - 0.2F);
}

static void add_table(builder *b, kb_vec3 base, kb_vec3 direction) {
    const float height = 0.75F;
    kb_vec3 along = kb_scale(direction, between(b, 0.5F, 1.2F));
    kb_vec3 across = kb_scale(kb_v3(-direction.z, 0, direction.x), 0.4F);
    kb_vec3 ends[2] = {kb_sub(base, along), kb_add(base, along)};
    add_bar(b, raised(ends[0], height), raised(ends[1], height), 0.9F, 0.04F);
    for (int leg = 0; leg < 4; leg++)
        add_post(b, kb_add_scaled(ends[leg / 2], across, leg % 2 ? 1 : -1), direction, 0.06F,
                 height);
}

static void add_prop(builder *b) {
    uint32_t column = kb_random_below(&b->random, b->columns);
    uint32_t row = kb_random_below(&b->random, b->rows);
    cell room = cell_at(b, column, row, kb_random_below(&b->random, b->storeys));
    float u = between(b, 0.15F, 0.85F);
    float v = between(b, 0.15F, 0.85F);
    kb_vec3 base = point_in(&room, u, v);
    kb_vec3 direction = heading(between(b, 0, 360));
    float size = between(b, 0.5F, 1.5F);
    uint32_t kind = kb_random_below(&b->random, 16);
    if (kind < 5) // a crate
        add_post(b, base, direction, size, size);
    else if (kind < 8)
        add_table(b, base, direction);
    else if (kind < 11) // a pillar
        add_lathed(b, base, 0.25F * size, STOREY_HEIGHT, 12, 1);
    else if (kind < 13) // a rafter, across the room
        add_bar(b, raised(point_in(&room, 0, u), 3.7F), raised(point_in(&room, 1, v), 3.7F), 0.15F,
                0.2F);
    else if (kind < 15) // a hanging lamp
        add_lathed(b, raised(base, 3), 0.12F * size, 0.3F, 8, 5);
    else // a vase, with the smallest triangles
        add_lathed(b, base, 0.15F * size, 0.6F * size, 20, 14);
}

// A storey is about square. Two rows of cells in three are rooms.
static void choose_grid(builder *b) {
    uint32_t rooms = b->triangles > TRIANGLES_PER_ROOM ? b->triangles / TRIANGLES_PER_ROOM : 1;
    b->storeys = rooms < 8 ? 1 : rooms < 32 ? 2 : MOST_STOREYS;
    rooms /= b->storeys;
    uint32_t room_rows = (uint32_t)sqrt(rooms);
    b->rows = room_rows + room_rows / 2;
    b->columns = rooms / room_rows;
}

kb_status kb_generate_building(kb_building *building, uint32_t triangles, uint64_t seed) {
    *building = (kb_building){0};
    if (triangles == 0)
        return KB_INVALID_ARGUMENT;
    if (triangles > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    builder b = {.building = building,
                 .triangles = triangles,
                 .random = kb_open_stream(seed, KB_STREAM_BUILDING)};
    choose_grid(&b);
    b.corners = calloc((size_t)(b.columns + 1) * (b.rows + 1), sizeof(kb_vec3));
    building->vertices = malloc(sizeof(kb_vec3) * 4 * ((triangles + 1) / 2));
    building->indices = malloc(sizeof(uint32_t) * 3 * triangles);
    if (!b.corners || !building->vertices || !building->indices) {
        free(b.corners);
        kb_free_building(building);
        return KB_OUT_OF_MEMORY;
    }
    place_corners(&b);
    add_surroundings(&b);
    for (uint32_t storey = 0; storey < b.storeys; storey++) {
        add_floors(&b, storey);
        add_walls(&b, storey);
        add_pipes(&b, storey);
    }
    add_floors(&b, b.storeys);
    while (!is_full(&b))
        add_prop(&b);
    free(b.corners);
    return KB_OK;
}

void kb_free_building(kb_building *building) {
    free(building->vertices);
    free(building->indices);
    *building = (kb_building){0};
}

kb_mesh kb_building_mesh(const kb_building *building) {
    return (kb_mesh){building->vertices, building->vertex_count, building->indices,
                     building->triangle_count};
}
