#include "geometry/quickhull.h"

#include "geometry/doubles.h"
#include <stdlib.h>

#define GRID 1048576.0      // cells along the longest side: a product of three fits in 63 bits
#define LEAST_WIDTH 1e-9    // metres
#define FLATNESS 1e-4       // of the longest side: a thinner cloud is flat
#define TOLERANCE 1e-4      // of the longest side
#define THIN_TOLERANCE 0.01 // of the thickness

// Quickhull may pick points that turn out to lie on a face or an edge, so it gets room for more
// vertices than a hull may keep.
enum {
    MOST_VERTICES = 2 * KB_MAX_HULL_VERTICES,
    MOST_FACES = 2 * MOST_VERTICES,
};

typedef struct face {
    uint32_t corner[3]; // points
    kb_dvec3 normal;    // of whole numbers
    double inverse_length;
} face;

// A point that is still outside the hull.
typedef struct outsider {
    uint32_t point, face;
    double height; // over that face
} outsider;

typedef struct builder {
    kb_dvec3 *points; // snapped, so whole numbers
    outsider *outsiders;
    uint32_t outsider_count, face_count, vertex_count;
    double tolerance; // in cells
    face faces[MOST_FACES], visible[MOST_FACES];
    uint32_t new_place[MOST_FACES];
    uint32_t vertices[3 * MOST_FACES], ring[MOST_FACES];
} builder;

static face make_face(const builder *b, uint32_t i, uint32_t j, uint32_t k) {
    kb_dvec3 normal = kb_darea(b->points[i], b->points[j], b->points[k]);
    return (face){{i, j, k}, normal, 1 / kb_dlength(normal)};
}

// Its sign is exact.
static double height_over(const builder *b, const face *f, uint32_t point) {
    kb_dvec3 d = kb_dsub(b->points[point], b->points[f->corner[0]]), n = f->normal;
    int64_t volume =
        (int64_t)n.x * (int64_t)d.x + (int64_t)n.y * (int64_t)d.y + (int64_t)n.z * (int64_t)d.z;
    return (double)volume * f->inverse_length;
}

// The distance from a point to a triangle, which may have no area.
static double distance_to(const builder *b, const uint32_t corner[3], uint32_t point) {
    kb_dvec3 normal = kb_darea(b->points[corner[0]], b->points[corner[1]], b->points[corner[2]]);
    kb_dvec3 from = {0, 0, 0};
    double nearest = INFINITY;
    bool over = true;
    for (int i = 0; i < 3; i++) {
        from = kb_dsub(b->points[point], b->points[corner[i]]);
        kb_dvec3 edge = kb_dsub(b->points[corner[(i + 1) % 3]], b->points[corner[i]]);
        double along = fmin(fmax(kb_ddot(from, edge) / kb_ddot(edge, edge), 0), 1);
        nearest = fmin(nearest, kb_dlength(kb_dsub(from, kb_dscale(edge, along))));
        over = over && kb_ddot(kb_dcross(edge, from), normal) > 0;
    }
    return over ? fabs(kb_ddot(from, normal)) / kb_dlength(normal) : nearest;
}

// Gives each outsider without a face the one from `first` on that it is highest over, and drops it
// if it is over none.
static void assign_outsiders(builder *b, uint32_t first) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < b->outsider_count; i++) {
        outsider o = b->outsiders[i];
        if (o.face == KB_NO_INDEX) {
            o.height = 0;
            for (uint32_t f = first; f < b->face_count; f++) {
                double height = height_over(b, &b->faces[f], o.point);
                o = height > o.height ? (outsider){o.point, f, height} : o;
            }
        }
        if (o.face != KB_NO_INDEX)
            b->outsiders[kept++] = o;
    }
    b->outsider_count = kept;
}

// The outsider that is farthest from the span of the first `known` corners: a point, a line or a
// plane.
static uint32_t farthest_from_span(const builder *b, const uint32_t *corners, int known) {
    kb_dvec3 origin = b->points[corners[0]];
    kb_dvec3 line = known > 1 ? kb_dsub(b->points[corners[1]], origin) : origin;
    kb_dvec3 normal = known > 2 ? kb_dcross(line, kb_dsub(b->points[corners[2]], origin)) : origin;
    uint32_t farthest = corners[0];
    double most = 0;
    for (uint32_t i = 0; i < b->outsider_count; i++) {
        kb_dvec3 d = kb_dsub(b->points[b->outsiders[i].point], origin);
        double measure =
            known > 2 ? fabs(kb_ddot(d, normal)) : kb_dlength(known > 1 ? kb_dcross(d, line) : d);
        if (measure > most)
            most = measure, farthest = b->outsiders[i].point;
    }
    return farthest;
}

// Starts the hull as a large tetrahedron of the outsiders. Returns its height, or 0 if there is
// none.
static double start_hull(builder *b) {
    uint32_t c[4] = {b->outsiders[0].point};
    c[0] = farthest_from_span(b, c, 1);
    for (int known = 1; known < 4; known++)
        c[known] = farthest_from_span(b, c, known);
    if (c[3] == c[0])
        return 0;
    face base = make_face(b, c[0], c[1], c[2]);
    double height = height_over(b, &base, c[3]);
    b->faces[0] = base = height > 0 ? make_face(b, c[0], c[2], c[1]) : base;
    for (int i = 0; i < 3; i++)
        b->faces[1 + i] = make_face(b, base.corner[(i + 1) % 3], base.corner[i], c[3]);
    b->face_count = 4;
    assign_outsiders(b, 0);
    return fabs(height);
}

static bool has_edge(const face *faces, uint32_t count, uint32_t tail, uint32_t head) {
    for (uint32_t f = 0; f < count; f++)
        for (int i = 0; i < 3; i++)
            if (faces[f].corner[i] == tail && faces[f].corner[(i + 1) % 3] == head)
                return true;
    return false;
}

// Replaces the faces that the point sees by a cone from it to their horizon. That adds at most two.
static void add_vertex(builder *b, uint32_t point) {
    uint32_t kept = 0, visible = 0;
    for (uint32_t f = 0; f < b->face_count; f++) {
        bool seen = height_over(b, &b->faces[f], point) > 0;
        b->new_place[f] = seen ? KB_NO_INDEX : kept;
        *(seen ? &b->visible[visible++] : &b->faces[kept++]) = b->faces[f];
    }
    b->face_count = kept;
    for (uint32_t f = 0; f < visible; f++) {
        for (int i = 0; i < 3; i++) {
            uint32_t from = b->visible[f].corner[i], to = b->visible[f].corner[(i + 1) % 3];
            if (!has_edge(b->visible, visible, to, from))
                b->faces[b->face_count++] = make_face(b, from, to, point);
        }
    }
    for (uint32_t i = 0; i < b->outsider_count; i++)
        b->outsiders[i].face = b->new_place[b->outsiders[i].face];
    assign_outsiders(b, kept);
}

static bool is_near_hull(const builder *b, uint32_t point, double tolerance) {
    for (uint32_t f = 0; f < b->face_count; f++)
        if (height_over(b, &b->faces[f], point) > 0 &&
            distance_to(b, b->faces[f].corner, point) <= tolerance)
            return true;
    return false;
}

// The highest outsider, or KB_NO_INDEX if all are within the tolerance. One that is low over every
// face may still be far beyond a sharp edge.
static uint32_t next_vertex(builder *b, double tolerance) {
    outsider highest = {KB_NO_INDEX, 0, tolerance};
    for (uint32_t i = 0; i < b->outsider_count; i++)
        highest = b->outsiders[i].height > highest.height ? b->outsiders[i] : highest;
    for (; highest.point == KB_NO_INDEX && b->outsider_count > 0; b->outsider_count--) {
        uint32_t point = b->outsiders[b->outsider_count - 1].point;
        if (!is_near_hull(b, point, tolerance))
            return point;
    }
    return highest.point;
}

static int compare_points(const void *a, const void *b) {
    uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
    return (i > j) - (i < j);
}

// Takes in the outsiders, and lists the vertices in ascending order.
static kb_status grow_hull(builder *b, double tolerance) {
    for (uint32_t point; (point = next_vertex(b, tolerance)) != KB_NO_INDEX;) {
        if (b->face_count + 2 > MOST_FACES)
            return KB_OVER_LIMIT;
        add_vertex(b, point);
    }
    for (uint32_t i = 0; i < 3 * b->face_count; i++)
        b->vertices[i] = b->faces[i / 3].corner[i % 3];
    qsort(b->vertices, 3 * (size_t)b->face_count, sizeof *b->vertices, compare_points);
    b->vertex_count = 1;
    for (uint32_t i = 1; i < 3 * b->face_count; i++)
        if (b->vertices[i] != b->vertices[b->vertex_count - 1])
            b->vertices[b->vertex_count++] = b->vertices[i];
    return KB_OK;
}

// Is the vertex within the tolerance of the hull of its neighbours? Most stand clear of them all
// along the sum of their faces' normals, which spares the search.
static bool is_redundant(builder *b, uint32_t vertex) {
    uint32_t count = 0;
    kb_dvec3 outward = {0, 0, 0};
    for (const face *f = b->faces; f < b->faces + b->face_count; f++) {
        for (int i = 0; i < 3; i++) {
            if (f->corner[i] == vertex) {
                b->ring[count++] = f->corner[(i + 1) % 3];
                outward = kb_dadd(outward, kb_dscale(f->normal, f->inverse_length));
            }
        }
    }
    double clearance = INFINITY;
    for (uint32_t i = 0; i < count; i++)
        clearance =
            fmin(clearance, kb_ddot(kb_dsub(b->points[vertex], b->points[b->ring[i]]), outward));
    if (clearance > b->tolerance * kb_dlength(outward))
        return false;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = i + 1; j < count; j++)
            for (uint32_t k = j + 1; k < count; k++)
                if (distance_to(b, (uint32_t[]){b->ring[i], b->ring[j], b->ring[k]}, vertex) <=
                    b->tolerance)
                    return true;
    return false;
}

// Builds the hull again without each vertex that lies on a face or an edge of it.
static kb_status drop_redundant_vertices(builder *b) {
    for (uint32_t i = b->vertex_count; i-- > 0;) {
        if (i >= b->vertex_count || !is_redundant(b, b->vertices[i]))
            continue;
        b->outsider_count = 0;
        for (uint32_t other = 0; other < b->vertex_count; other++)
            if (other != i)
                b->outsiders[b->outsider_count++] = (outsider){b->vertices[other], KB_NO_INDEX, 0};
        if (start_hull(b) == 0)
            return KB_INVALID_ARGUMENT;
        KB_TRY(grow_hull(b, 0));
    }
    return KB_OK;
}

static void write_hull(const builder *b, const kb_vec3 *points, kb_triangulated_hull *hull) {
    hull->vertex_count = b->vertex_count;
    hull->triangle_count = b->face_count;
    for (uint32_t v = 0; v < b->vertex_count; v++) {
        hull->vertices[v] = points[b->vertices[v]];
        for (uint32_t i = 0; i < 3 * b->face_count; i++)
            if (b->faces[i / 3].corner[i % 3] == b->vertices[v])
                hull->triangles[i / 3][i % 3] = v;
    }
}

static kb_status build(builder *b, const kb_vec3 *points, uint32_t count,
                       kb_triangulated_hull *hull) {
    kb_vec3 low = points[0], high = low;
    for (uint32_t i = 1; i < count; i++)
        low = kb_lowest(low, points[i]), high = kb_highest(high, points[i]);
    kb_dvec3 sides = kb_dsub(kb_widen(high), kb_widen(low));
    double cell = fmax(fmax(sides.x, sides.y), sides.z) / GRID;
    if (cell * GRID < LEAST_WIDTH)
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++) {
        kb_dvec3 p = kb_dscale(kb_dsub(kb_widen(points[i]), kb_widen(low)), 1 / cell);
        b->points[i] = (kb_dvec3){floor(p.x + 0.5), floor(p.y + 0.5), floor(p.z + 0.5)};
        b->outsiders[i] = (outsider){i, KB_NO_INDEX, 0};
    }
    b->outsider_count = count;

    // In cells: how far the snapping, and the rounding of the points to floats, can move a point.
    double noise = 2 + FLT_EPSILON * kb_max(kb_magnitude(low), kb_magnitude(high)) / cell;
    double thickness = start_hull(b);
    if (thickness < fmax(FLATNESS * GRID - noise, 4 * noise))
        return KB_INVALID_ARGUMENT;
    b->tolerance = fmax(noise, fmin(TOLERANCE * GRID, THIN_TOLERANCE * thickness));
    KB_TRY(grow_hull(b, b->tolerance));
    KB_TRY(drop_redundant_vertices(b));
    if (b->vertex_count > KB_MAX_HULL_VERTICES)
        return KB_OVER_LIMIT;
    hull->tolerance = b->tolerance * cell;
    write_hull(b, points, hull);
    return KB_OK;
}

kb_status kb_quickhull(const kb_runtime *runtime, const kb_vec3 *points, uint32_t count,
                       kb_triangulated_hull *hull) {
    if (count < 4)
        return KB_INVALID_ARGUMENT;
    size_t bytes = sizeof(builder) + count * (sizeof(kb_dvec3) + sizeof(outsider));
    builder *b = kb_allocate(runtime, bytes);
    if (!b)
        return KB_OUT_OF_MEMORY;
    b->points = (kb_dvec3 *)(b + 1);
    b->outsiders = (outsider *)(b->points + count);
    kb_status status = build(b, points, count, hull);
    kb_release(runtime, b, bytes);
    return status;
}
