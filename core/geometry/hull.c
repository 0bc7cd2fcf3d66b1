// Makes a kb_hull: it merges the coplanar triangles that Quickhull gives into faces, and lays the
// result out in its principal frame.
#include "geometry/mass.h"
#include "geometry/quickhull.h"
#include "stores/columns.h"
#include <string.h>

#define NO_FACE 0xFFFFU

typedef struct draft {
    kb_triangulated_hull surface;
    kb_geometry_info info;
    kb_dvec3 vertices[KB_MAX_HULL_VERTICES]; // in the principal frame
    kb_dvec3 areas[KB_MAX_HULL_TRIANGLES];   // see kb_darea
    uint16_t face_of[KB_MAX_HULL_TRIANGLES];
    uint32_t face_count;
    kb_dvec3 face_areas[KB_MAX_HULL_TRIANGLES];
    uint16_t first_corner[KB_MAX_HULL_TRIANGLES + 1], corners[3 * KB_MAX_HULL_TRIANGLES];
} draft;

static void move_to_principal_frame(draft *d) {
    const kb_triangulated_hull *s = &d->surface;
    kb_mass_sums sums = {.origin = kb_widen(s->vertices[0])};
    for (const uint32_t(*t)[3] = s->triangles; t < s->triangles + s->triangle_count; t++)
        kb_add_tetrahedron(&sums, s->vertices[(*t)[0]], s->vertices[(*t)[1]], s->vertices[(*t)[2]]);
    kb_finish_mass(&sums, &d->info);
    for (uint32_t i = 0; i < s->vertex_count; i++)
        d->vertices[i] = kb_to_principal(&d->info, s->vertices[i]);
    for (uint32_t i = 0; i < s->triangle_count; i++) {
        const uint32_t *t = s->triangles[i];
        d->areas[i] = kb_darea(d->vertices[t[0]], d->vertices[t[1]], d->vertices[t[2]]);
        d->face_of[i] = NO_FACE;
    }
}

// Three times the triangle on the left of an edge, plus its corner that is opposite the edge.
static uint32_t find_left_of(const kb_triangulated_hull *s, uint32_t tail, uint32_t head) {
    uint32_t at = 0;
    while (s->triangles[at / 3][(at + 1) % 3] != tail || s->triangles[at / 3][(at + 2) % 3] != head)
        at++;
    return at;
}

static bool turns_left(const draft *d, kb_dvec3 normal, uint32_t a, uint32_t b, uint32_t c) {
    return kb_ddot(kb_darea(d->vertices[a], d->vertices[b], d->vertices[c]), normal) > 0;
}

// Starts a face at a triangle, and takes in each neighbour that lies in its plane and leaves the
// face convex.
static void grow_face(draft *d, uint32_t seed) {
    const kb_triangulated_hull *s = &d->surface;
    const uint16_t face = (uint16_t)d->face_count++;
    uint16_t *corners = d->corners + d->first_corner[face];
    uint32_t count = 3;
    for (int i = 0; i < 3; i++)
        corners[i] = (uint16_t)s->triangles[seed][i];
    const kb_dvec3 origin = d->vertices[corners[0]];
    const kb_dvec3 normal = kb_dscale(d->areas[seed], 1 / kb_dlength(d->areas[seed]));
    d->face_of[seed] = face;
    d->face_areas[face] = d->areas[seed];

    for (uint32_t i = 0; i < count;) {
        uint32_t from = corners[i], to = corners[(i + 1) % count];
        uint32_t at = find_left_of(s, to, from), next = at / 3, tip = s->triangles[next][at % 3];
        bool merges = d->face_of[next] == NO_FACE &&
                      fabs(kb_ddot(kb_dsub(d->vertices[tip], origin), normal)) <= s->tolerance &&
                      turns_left(d, normal, corners[(i + count - 1) % count], from, tip) &&
                      turns_left(d, normal, from, tip, to) &&
                      turns_left(d, normal, tip, to, corners[(i + 2) % count]);
        if (!merges) {
            i++;
            continue;
        }
        memmove(corners + i + 2, corners + i + 1, (count++ - i - 1) * sizeof *corners);
        corners[i + 1] = (uint16_t)tip;
        d->face_of[next] = face;
        d->face_areas[face] = kb_dadd(d->face_areas[face], d->areas[next]);
    }
    d->first_corner[face + 1] = (uint16_t)(d->first_corner[face] + count);
}

// The largest triangles go first, since their planes are the best known.
static void merge_faces(draft *d) {
    for (;;) {
        uint32_t seed = KB_NO_INDEX;
        double largest = -1;
        for (uint32_t i = 0; i < d->surface.triangle_count; i++)
            if (d->face_of[i] == NO_FACE && kb_ddot(d->areas[i], d->areas[i]) > largest)
                largest = kb_ddot(d->areas[i], d->areas[i]), seed = i;
        if (seed == KB_NO_INDEX)
            return;
        grow_face(d, seed);
    }
}

// Hands out the arrays that follow a geometry in its allocation. Without memory, it only counts.
typedef struct carver {
    char *memory;
    size_t used;
} carver;

static void *carve(carver *c, size_t bytes, const void *contents) {
    char *at = c->memory ? c->memory + c->used : NULL;
    c->used += kb_round_up(bytes, KB_CACHE_LINE);
    if (at && contents)
        memcpy(at, contents, bytes);
    return at;
}

// The arrays that are computed after they are carved.
typedef struct columns {
    float *vertex[3], *normal[3], *offset;
    float (*vertex_rows)[4], (*plane_rows)[4];
    kb_hull_edge *edges;
} columns;

static uint32_t padded(uint32_t count) {
    return (uint32_t)kb_round_up(count, KB_HULL_PADDING);
}

static columns lay_out(const draft *d, carver *c, kb_geometry *geometry) {
    const kb_triangulated_hull *s = &d->surface;
    const uint32_t corner_count = d->first_corner[d->face_count];
    kb_hull *hull = &geometry->hull;
    *hull = (kb_hull){.vertex_count = s->vertex_count,
                      .face_count = d->face_count,
                      .edge_count = corner_count / 2};
    columns out;
    carve(c, sizeof *geometry, NULL);
    for (int i = 0; i < 3; i++)
        hull->vertex[i] = out.vertex[i] = carve(c, padded(s->vertex_count) * sizeof(float), NULL);
    for (int i = 0; i < 3; i++)
        hull->normal[i] = out.normal[i] = carve(c, padded(d->face_count) * sizeof(float), NULL);
    hull->offset = out.offset = carve(c, padded(d->face_count) * sizeof(float), NULL);
    out.vertex_rows = carve(c, s->vertex_count * sizeof *out.vertex_rows, NULL);
    out.plane_rows = carve(c, d->face_count * sizeof *out.plane_rows, NULL);
    hull->vertex_rows = (const float(*)[4])out.vertex_rows;
    hull->plane_rows = (const float(*)[4])out.plane_rows;
    hull->first_corner = carve(c, (d->face_count + 1) * sizeof(uint16_t), d->first_corner);
    hull->corners = carve(c, corner_count * sizeof(uint16_t), d->corners);
    hull->edges = out.edges = carve(c, hull->edge_count * sizeof(kb_hull_edge), NULL);
    geometry->info = d->info;
    kb_mesh *surface = &geometry->info.surface;
    *surface = (kb_mesh){.vertex_count = s->vertex_count, .triangle_count = s->triangle_count};
    surface->vertices = carve(c, s->vertex_count * sizeof *s->vertices, s->vertices);
    surface->indices = carve(c, s->triangle_count * sizeof *s->triangles, s->triangles);
    return out;
}

static void write_vertices(const draft *d, const columns *out, kb_geometry *geometry) {
    const uint32_t count = d->surface.vertex_count;
    for (uint32_t i = 0; i < padded(count); i++) {
        kb_vec3 vertex = kb_narrow(d->vertices[kb_min_u32(i, count - 1)]);
        kb_put3(out->vertex, i, vertex);
        geometry->size = kb_highest(geometry->size, kb_abs(vertex));
        geometry->radius = kb_max(geometry->radius, kb_length(vertex));
    }
}

// A merged face is not quite flat, so its plane is moved out until it has every vertex inside.
static void write_planes(const draft *d, const columns *out, kb_geometry *geometry) {
    geometry->inner_radius = FLT_MAX;
    for (uint32_t i = 0; i < padded(d->face_count); i++) {
        kb_dvec3 area = d->face_areas[kb_min_u32(i, d->face_count - 1)];
        kb_vec3 normal = kb_narrow(kb_dscale(area, 1 / kb_dlength(area)));
        double offset = 0;
        for (uint32_t v = 0; v < d->surface.vertex_count; v++)
            offset = fmax(offset, kb_ddot(kb_widen(normal), kb_widen(kb_get3(out->vertex, v))));
        kb_put3(out->normal, i, normal);
        out->offset[i] = (float)offset;
        geometry->inner_radius = kb_min(geometry->inner_radius, (float)offset);
    }
}

static void write_rows(const draft *d, const columns *out) {
    for (uint32_t i = 0; i < d->surface.vertex_count; i++)
        for (int j = 0; j < 4; j++)
            out->vertex_rows[i][j] = j < 3 ? out->vertex[j][i] : (float)i;
    for (uint32_t i = 0; i < d->face_count; i++)
        for (int j = 0; j < 4; j++)
            out->plane_rows[i][j] = j < 3 ? out->normal[j][i] : out->offset[i];
}

static void write_edges(const draft *d, kb_hull_edge *edges) {
    for (uint32_t face = 0; face < d->face_count; face++) {
        const uint32_t begin = d->first_corner[face], end = d->first_corner[face + 1];
        for (uint32_t i = begin; i < end; i++) {
            uint16_t from = d->corners[i], to = d->corners[i + 1 < end ? i + 1 : begin];
            if (from < to)
                *edges++ = (kb_hull_edge){from, to, (uint16_t)face,
                                          d->face_of[find_left_of(&d->surface, to, from) / 3]};
        }
    }
}

static kb_status finish(const kb_runtime *runtime, draft *d, kb_geometry **hull) {
    d->info.shape = KB_SHAPE_HULL;
    move_to_principal_frame(d);
    merge_faces(d);
    carver counter = {0};
    lay_out(d, &counter, &(kb_geometry){0});
    kb_geometry *geometry = kb_allocate_geometry(runtime, counter.used);
    if (!geometry)
        return KB_OUT_OF_MEMORY;
    columns out = lay_out(d, &(carver){(char *)geometry, 0}, geometry);
    write_vertices(d, &out, geometry);
    write_planes(d, &out, geometry);
    write_rows(d, &out);
    write_edges(d, out.edges);
    *hull = geometry;
    return KB_OK;
}

static kb_status create(const kb_runtime *given, const kb_vec3 *points, uint32_t count,
                        kb_geometry **hull) {
    if (hull)
        *hull = NULL;
    if (!hull || !points)
        return KB_INVALID_ARGUMENT;
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(kb_check_point(points[i]));
    kb_runtime runtime;
    KB_TRY(kb_resolve_runtime(given, &runtime));
    draft *d = kb_allocate(&runtime, sizeof *d);
    if (!d)
        return KB_OUT_OF_MEMORY;
    kb_status status = kb_quickhull(&runtime, points, count, &d->surface);
    if (status == KB_OK)
        status = finish(&runtime, d, hull);
    kb_release(&runtime, d, sizeof *d);
    return status;
}

kb_status kb_hull_create(const kb_runtime *runtime, const kb_vec3 *points, uint32_t count,
                         kb_geometry **hull) {
    KB_RETURN_IN_IEEE_MODE(create(runtime, points, count, hull));
}
