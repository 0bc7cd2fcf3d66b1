#include "polytope.h"

void add_triangle(polytope *p, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t *t = p->triangles[p->triangle_count++];
    t[0] = a, t[1] = b, t[2] = c;
    for (int i = 0; i < 3; i++) {
        if (t[i] > t[(i + 1) % 3] && p->vertex_count > 3)
            continue;
        p->edges[p->edge_count][0] = t[i];
        p->edges[p->edge_count++][1] = t[(i + 1) % 3];
    }
}

static double reach(const polytope *p, vec direction) {
    double most = -INFINITY;
    for (uint32_t i = 0; i < p->vertex_count; i++) {
        double height = dot(p->vertices[i], direction);
        most = height > most ? height : most;
    }
    return most;
}

double separation_along(const polytope *a, const polytope *b, vec normal) {
    return -reach(b, times(normal, -1)) - reach(a, normal);
}

static double either_way(const polytope *a, const polytope *b, vec axis) {
    if (norm(axis) < 1e-30)
        return -INFINITY;
    return fmax(separation_along(a, b, unit(axis)), separation_along(b, a, unit(axis)));
}

static vec edge_of(const polytope *p, uint32_t edge) {
    return minus(p->vertices[p->edges[edge][1]], p->vertices[p->edges[edge][0]]);
}

static vec area_of(const polytope *p, const uint32_t t[3]) {
    return cross(minus(p->vertices[t[1]], p->vertices[t[0]]),
                 minus(p->vertices[t[2]], p->vertices[t[0]]));
}

double best_separation(const polytope *a, const polytope *b) {
    double best = -INFINITY;
    for (uint32_t i = 0; i < a->triangle_count; i++)
        best = fmax(best, either_way(a, b, area_of(a, a->triangles[i])));
    for (uint32_t i = 0; i < b->triangle_count; i++)
        best = fmax(best, either_way(a, b, area_of(b, b->triangles[i])));
    for (uint32_t i = 0; i < a->edge_count; i++)
        for (uint32_t j = 0; j < b->edge_count; j++)
            best = fmax(best, either_way(a, b, cross(edge_of(a, i), edge_of(b, j))));
    return best;
}

double distance_to_surface(const polytope *p, vec point) {
    double least = INFINITY;
    for (uint32_t i = 0; i < p->edge_count; i++) {
        vec from = p->vertices[p->edges[i][0]], edge = edge_of(p, i);
        double fraction = dot(minus(point, from), edge) / (dot(edge, edge) + 1e-300);
        fraction = fraction < 0 ? 0 : fraction > 1 ? 1 : fraction;
        double d = distance(along(from, edge, fraction), point);
        least = d < least ? d : least;
    }
    for (const uint32_t(*t)[3] = p->triangles; t < p->triangles + p->triangle_count; t++) {
        vec area = area_of(p, *t);
        bool over = true;
        for (int i = 0; i < 3 && over; i++) {
            vec from = p->vertices[(*t)[i]], to = p->vertices[(*t)[(i + 1) % 3]];
            over = dot(cross(minus(to, from), minus(point, from)), area) > 0;
        }
        if (over)
            least = fmin(least, fabs(dot(minus(point, p->vertices[(*t)[0]]), unit(area))));
    }
    return least;
}

// If the closest points of their lines are within both edges.
static double crossing_distance(vec from_a, vec a, vec from_b, vec b) {
    vec normal = cross(a, b), between = minus(from_b, from_a);
    double square = dot(normal, normal);
    double s = dot(cross(between, b), normal), t = dot(cross(between, a), normal);
    bool within = s > 0 && s < square && t > 0 && t < square;
    return within && square > 1e-20 * dot(a, a) * dot(b, b) ? fabs(dot(between, unit(normal)))
                                                            : INFINITY;
}

double surface_distance(const polytope *a, const polytope *b) {
    double least = INFINITY;
    for (uint32_t i = 0; i < a->vertex_count; i++)
        least = fmin(least, distance_to_surface(b, a->vertices[i]));
    for (uint32_t i = 0; i < b->vertex_count; i++)
        least = fmin(least, distance_to_surface(a, b->vertices[i]));
    for (uint32_t i = 0; i < a->edge_count; i++) {
        for (uint32_t j = 0; j < b->edge_count; j++) {
            double d = crossing_distance(a->vertices[a->edges[i][0]], edge_of(a, i),
                                         b->vertices[b->edges[j][0]], edge_of(b, j));
            least = d < least ? d : least;
        }
    }
    return least;
}
