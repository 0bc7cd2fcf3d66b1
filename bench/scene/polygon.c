// Ear clipping. The face is flattened along the largest component of its normal, so that it runs
// anticlockwise. An ear is a convex corner whose triangle holds no other corner; cutting one off
// can change the answer for its two neighbours only, so those alone are queued again.
//
// Both "does an edge cross this one?" and "is a corner in this triangle?" search a binary BVH over
// the edges. Edges that follow each other lie close together, so the BVH needs no sorting.
//
// Long edges that lie side by side, as in a star, defeat the BVH. So the searches have a budget,
// and a face that spends it is cut by a plane sweep instead. Ears come first because the sweep
// gives other triangles, and a scene's results depend on them.
#include "scene/polygon.h"

#include "scene/polygon_sweep.h"

// BVH nodes that a face may visit: this many at first, and this many more for each search.
#define FIRST_VISITS (1 << 22)
#define VISITS_PER_SEARCH 512

typedef struct point {
    double x, y;
} point;

typedef struct aabb {
    point low, high;
} aabb;

typedef struct corner {
    point at;
    uint32_t previous, next; // among the corners not yet cut off
    uint32_t behind;         // in the queue
    bool queued, cut;
} corner;

typedef struct polygon {
    const kb_vec3 *vertices;
    const uint32_t *face;
    uint32_t count;
    const kb_runtime *memory;
    kb_u32_array *indices;
    corner *corners;
    aabb *bvh; // node i has the children 2i and 2i + 1; node count + i is the edge from corner i
    uint32_t head, tail, waiting; // the queue
    int64_t visits_left;
} polygon;

typedef bool corner_test(const polygon *shape, uint32_t index, const point triangle[3]);

// Adds twice the area of a, b, c as seen along each axis.
static void add_area(kb_vec3 a, kb_vec3 b, kb_vec3 c, double area[3]) {
    double u[3] = {(double)b.x - a.x, (double)b.y - a.y, (double)b.z - a.z};
    double v[3] = {(double)c.x - a.x, (double)c.y - a.y, (double)c.z - a.z};
    area[0] += u[1] * v[2] - u[2] * v[1];
    area[1] += u[2] * v[0] - u[0] * v[2];
    area[2] += u[0] * v[1] - u[1] * v[0];
}

static bool emit(const polygon *shape, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t triangle[3] = {shape->face[a], shape->face[b], shape->face[c]};
    const kb_vec3 *vertices = shape->vertices;
    double area[3] = {0};
    add_area(vertices[triangle[0]], vertices[triangle[1]], vertices[triangle[2]], area);
    if (area[0] == 0 && area[1] == 0 && area[2] == 0)
        return true;
    return KB_APPEND(shape->memory, *shape->indices, triangle, 3) == KB_OK;
}

static bool emit_fan(const polygon *shape, uint32_t hub) {
    const corner *corners = shape->corners;
    for (uint32_t i = corners[hub].next; corners[i].next != hub; i = corners[i].next)
        if (!emit(shape, hub, i, corners[i].next))
            return false;
    return true;
}

// Positive when c is to the left of the line from a to b.
static double turn(point a, point b, point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool same(point a, point b) {
    return a.x == b.x && a.y == b.y;
}

static void flatten(polygon *shape) {
    const kb_vec3 *vertices = shape->vertices;
    const uint32_t *face = shape->face;
    uint32_t count = shape->count;
    double area[3] = {0};
    for (uint32_t i = 2; i < count; i++)
        add_area(vertices[face[0]], vertices[face[i - 1]], vertices[face[i]], area);
    int axis = fabs(area[1]) > fabs(area[0]) ? 1 : 0;
    if (fabs(area[2]) > fabs(area[axis]))
        axis = 2;
    double mirror = area[axis] < 0 ? -1 : 1;
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 vertex = vertices[face[i]];
        double along[3] = {vertex.x, vertex.y, vertex.z};
        shape->corners[i] = (corner){.at = {mirror * along[(axis + 1) % 3], along[(axis + 2) % 3]},
                                     .previous = (i > 0 ? i : count) - 1,
                                     .next = i + 1 < count ? i + 1 : 0};
    }
}

static aabb around(point a, point b) {
    return (aabb){{a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y},
                  {a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y}};
}

static aabb merge(aabb a, aabb b) {
    return (aabb){around(a.low, b.low).low, around(a.high, b.high).high};
}

static void build_bvh(polygon *shape) {
    const corner *corners = shape->corners;
    for (size_t i = 0; i < shape->count; i++)
        shape->bvh[shape->count + i] = around(corners[i].at, corners[corners[i].next].at);
    for (size_t i = shape->count - 1; i > 0; i--)
        shape->bvh[i] = merge(shape->bvh[2 * i], shape->bvh[2 * i + 1]);
}

static bool touches(aabb node, aabb bounds, const point triangle[3]) {
    if (node.low.x > bounds.high.x || node.high.x < bounds.low.x || node.low.y > bounds.high.y ||
        node.high.y < bounds.low.y)
        return false;
    for (int i = 0; i < 3; i++) {
        point from = triangle[i], to = triangle[(i + 1) % 3];
        point leftmost = {to.y > from.y ? node.low.x : node.high.x,
                          to.x > from.x ? node.high.y : node.low.y};
        if (turn(from, to, leftmost) < 0)
            return false;
    }
    return true;
}

// Does `test` hold for a corner whose edge's AABB touches the anticlockwise triangle?
static bool any_near(polygon *shape, const point triangle[3], corner_test *test) {
    aabb bounds = merge(around(triangle[0], triangle[1]), around(triangle[1], triangle[2]));
    size_t stack[64] = {1};
    shape->visits_left += VISITS_PER_SEARCH;
    for (int depth = 1; depth > 0; shape->visits_left--) {
        size_t node = stack[--depth];
        if (!touches(shape->bvh[node], bounds, triangle))
            continue;
        if (node < shape->count) {
            stack[depth++] = 2 * node;
            stack[depth++] = 2 * node + 1;
        } else if (test(shape, (uint32_t)(node - shape->count), triangle)) {
            return true;
        }
    }
    return false;
}

static bool edge_crosses(const polygon *shape, uint32_t index, const point edge[3]) {
    point from = shape->corners[index].at;
    point to = shape->corners[shape->corners[index].next].at;
    return turn(edge[0], edge[1], from) * turn(edge[0], edge[1], to) < 0 &&
           turn(from, to, edge[0]) * turn(from, to, edge[1]) < 0;
}

static bool crosses_itself(polygon *shape) {
    for (uint32_t i = 0; i < shape->count && shape->visits_left > 0; i++) {
        const corner *from = &shape->corners[i];
        point edge[3] = {from->at, shape->corners[from->next].at, from->at};
        if (!same(edge[0], edge[1]) && any_near(shape, edge, edge_crosses))
            return true;
    }
    return false;
}

// A corner at the same position as one of the triangle's is a point where the face touches itself.
static bool corner_blocks(const polygon *shape, uint32_t index, const point triangle[3]) {
    const corner *other = &shape->corners[index];
    for (int i = 0; i < 3; i++)
        if (same(other->at, triangle[i]) || turn(triangle[i], triangle[(i + 1) % 3], other->at) < 0)
            return false;
    return !other->cut;
}

static bool is_ear(polygon *shape, const corner *tip) {
    point a = shape->corners[tip->previous].at, b = tip->at, c = shape->corners[tip->next].at;
    double area = turn(a, b, c);
    // A repeated corner or a spike is removed. A corner along a straight edge is kept: the next
    // face may end there, and skipping it would leave a crack.
    if (area == 0)
        return (b.x - a.x) * (c.x - b.x) + (b.y - a.y) * (c.y - b.y) <= 0;
    point triangle[3] = {a, b, c};
    return area > 0 && !any_near(shape, triangle, corner_blocks);
}

static void enqueue(polygon *shape, uint32_t index) {
    if (shape->corners[index].queued)
        return;
    shape->corners[index].queued = true;
    if (shape->waiting++ == 0)
        shape->head = index;
    else
        shape->corners[shape->tail].behind = index;
    shape->tail = index;
}

static uint32_t dequeue(polygon *shape) {
    uint32_t index = shape->head;
    shape->corners[index].queued = false;
    shape->head = shape->corners[index].behind;
    shape->waiting--;
    return index;
}

static bool sweep_face(polygon *shape) {
    flatten(shape); // which links the corners again
    KB_ARRAY(kb_flat_point) outline = {0};
    kb_u32_array triangles = {0};
    bool crosses = false, done = KB_RESIZE(shape->memory, outline, shape->count) == KB_OK;
    for (uint32_t i = 0; done && i < shape->count; i++)
        outline.at[i] =
            (kb_flat_point){(float)shape->corners[i].at.x, (float)shape->corners[i].at.y};
    done = done &&
           kb_sweep_polygon(shape->memory, outline.at, shape->count, &triangles, &crosses) == KB_OK;
    for (size_t i = 0; done && !crosses && i < triangles.count; i += 3)
        done = emit(shape, triangles.at[i], triangles.at[i + 1], triangles.at[i + 2]);
    KB_FREE_ARRAY(shape->memory, outline);
    KB_FREE_ARRAY(shape->memory, triangles);
    return done && (!crosses || emit_fan(shape, 0));
}

static bool clip_ears(polygon *shape) {
    size_t indices_before = shape->indices->count;
    // Every other corner first, so that the triangles stay small rather than fan out from one.
    for (uint32_t first = 0; first < 2; first++)
        for (uint32_t i = 1 - first; i < shape->count; i += 2)
            enqueue(shape, i);
    uint32_t kept = 0;
    for (uint32_t left = shape->count; left > 3 && shape->waiting > 0;) {
        if (shape->visits_left <= 0) {
            shape->indices->count = indices_before;
            return sweep_face(shape);
        }
        uint32_t index = dequeue(shape);
        corner *tip = &shape->corners[index];
        if (!is_ear(shape, tip))
            continue;
        if (!emit(shape, tip->previous, index, tip->next))
            return false;
        tip->cut = true;
        shape->corners[tip->previous].next = tip->next;
        shape->corners[tip->next].previous = tip->previous;
        enqueue(shape, tip->previous);
        enqueue(shape, tip->next);
        kept = tip->next;
        left--;
    }
    return emit_fan(shape, kept);
}

// True of a convex face, and of a star that winds round twice. A fan is right for both.
static bool always_turns_left(const polygon *shape) {
    const corner *corners = shape->corners;
    for (uint32_t i = 0; i < shape->count; i++)
        if (turn(corners[corners[i].previous].at, corners[i].at, corners[corners[i].next].at) <= 0)
            return false;
    return true;
}

static bool split(polygon *shape) {
    flatten(shape);
    if (always_turns_left(shape))
        return emit_fan(shape, 0);
    build_bvh(shape);
    shape->visits_left = FIRST_VISITS;
    return crosses_itself(shape) ? emit_fan(shape, 0) : clip_ears(shape);
}

bool kb_triangulate(const kb_runtime *memory, const kb_vec3 *vertices, const uint32_t *face,
                    uint32_t count, kb_u32_array *indices) {
    polygon shape = {
        .vertices = vertices, .face = face, .count = count, .memory = memory, .indices = indices};
    if (count <= 3)
        return count < 3 || emit(&shape, 0, 1, 2);
    KB_ARRAY(corner) corners = {0};
    KB_ARRAY(aabb) bvh = {0};
    bool done = KB_RESIZE(memory, corners, count) == KB_OK &&
                KB_RESIZE(memory, bvh, 2 * (size_t)count) == KB_OK;
    shape.corners = corners.at;
    shape.bvh = bvh.at;
    done = done && split(&shape);
    KB_FREE_ARRAY(memory, corners);
    KB_FREE_ARRAY(memory, bvh);
    return done;
}
