// The contact points of a hull, with one pair in each lane.
//
// Seen along the normal, the facing sides of the two shapes are convex polygons. The corners of
// their overlap are among a fixed list of candidates: both ends of each edge of b after clipping
// (Cyrus and Beck, 1978), and the corners of a. So no lane has a list that grows, as it would with
// Sutherland and Hodgman's clipping. The loops run to the most corners that any lane has.
//
// Here a kb_wide3 has x and y across the normal. Its z is a height along it, or a separation.
#pragma once

#include "narrowphase/clipping_lanes.h"
#include "narrowphase/hull/impact_lanes.h"
#include "narrowphase/store_lanes.h"

#define KB_MAX_CORNERS 16U // a face with more is thinned out to this many
#define KB_STEEPEST 0.05F  // the cosine below which a face is taken as edge-on

typedef struct wide_polygon {
    // A lane's last corner is followed by copies of its first, up to corners[most].
    kb_wide3 corners[KB_MAX_CORNERS + 1];
    kb_floats count;
    uint32_t most;
} wide_polygon;

typedef struct candidate_list {
    kb_wide3 at[4 * KB_MAX_CORNERS + 1];
    int count;
} candidate_list;

// In the hull's own frame.
static inline void load_polygon(wide_hull hulls, const wide_face *face, wide_polygon *side) {
    const uint16_t *corners[KB_LANES];
    uint32_t counts[KB_LANES], most = 0;
    float kept[KB_LANES];
    for (uint32_t lane = 0; lane < KB_LANES; lane++) {
        const kb_hull *hull = &hulls[lane]->hull;
        const uint16_t *first = hull->first_corner + face->index[lane];
        corners[lane] = hull->corners + first[0];
        counts[lane] = (uint32_t)(first[1] - first[0]);
        kept[lane] = (float)kb_min_u32(counts[lane], KB_MAX_CORNERS);
        most = kb_max_u32(most, counts[lane]);
    }
    side->count = kb_load(kept);
    side->most = kb_min_u32(most, KB_MAX_CORNERS);
    for (uint32_t i = 0; i < side->most; i++) {
        lane_rows rows;
        KB_UNROLL
        for (uint32_t lane = 0; lane < KB_LANES; lane++) {
            uint32_t corner = i & -(uint32_t)(i < counts[lane]);
            if (most > KB_MAX_CORNERS && counts[lane] > KB_MAX_CORNERS)
                corner = i * counts[lane] / KB_MAX_CORNERS;
            put_row(&rows, lane, hulls[lane]->hull.vertex_rows[corners[lane][corner]]);
        }
        kb_floats unused;
        side->corners[i] = transpose(&rows, &unused);
    }
}

KB_INLINE void set_corner_count(wide_polygon *side, uint32_t count) {
    side->most = count;
    side->count = kb_splat((float)count);
}

// Finds the side of b that faces the hull, about b's centre, and returns its normal toward b.
KB_INLINE kb_wide3 find_side_of_b(const hull_contact *c, kb_mask near, wide_polygon *side) {
    const hull_pair *pair = &c->pair;
    const kb_wide3 normal = c->hit.axis.normal, *axes = c->moving.shapes.b;
    if (pair->kind == KB_HULL_HULL) {
        wide_face face;
        find_faces(pair->b, kb_wide_to_local(pair->matrix, negate(normal)),
                   kb_wide_to_local(pair->matrix, c->on_b), KB_FACE_WEIGHT / pair->size_b, near,
                   &face);
        load_polygon(pair->b, &face, side);
        for (uint32_t i = 0; i < side->most; i++)
            side->corners[i] = kb_wide_to_world(pair->matrix, side->corners[i]);
        return negate(kb_wide_to_world(pair->matrix, face.normal));
    }
    if (pair->kind == KB_HULL_BOX) {
        box_face face = facing_side(axes, c->moving.b.size, negate(normal));
        set_corner_count(side, 4);
        KB_UNROLL
        for (int i = 0; i < 4; i++)
            side->corners[i] =
                face_point(&face, corner_u(i, face.size.x), corner_v(i, face.size.y));
        return negate(face.out);
    }
    if (pair->kind == KB_HULL_TRIANGLE) {
        set_corner_count(side, 3);
        for (int i = 0; i < 3; i++)
            side->corners[i] = axes[i];
        kb_wide3 face = triangle_normal(axes);
        return flip3(face, kb_wide_dot(face, normal));
    }
    set_corner_count(side, 2);
    side->corners[0] = pair->matrix.y;
    side->corners[1] = negate(pair->matrix.y);
    return zero3();
}

KB_INLINE kb_mask is_within(kb_wide3 a, kb_wide3 b, kb_floats angle) {
    kb_wide3 d = kb_wide_sub(a, b);
    return kb_less(kb_wide_dot(d, d), angle * angle);
}

// Between faces that lie almost flat, rounding picks the feature that gives the normal. So it is
// set to that of one face: the clearly larger shape's, or else the ground's, or else b's.
KB_INLINE void snap_normal(hull_contact *c, kb_mask near, kb_wide3 face_a, kb_wide3 face_b) {
    impact *hit = &c->hit;
    kb_floats handicap = kb_select(c->is_ground[0], kb_splat(0.5F), kb_splat(2));
    kb_mask of_a = kb_greater(c->pair.size_a, handicap * c->pair.size_b);
    kb_wide3 face = kb_wide_select(of_a, face_a, face_b);
    kb_floats other_size = kb_select(of_a, c->pair.size_b, c->pair.size_a);
    kb_floats angle = 0.002F / at_least(2.0F * other_size, 1); // moves it by 1 mm at most
    kb_mask snaps =
        kb_and_not(kb_and(near, is_within(face, hit->axis.normal, angle)), hit->replaced);
    kb_floats closing = at_least(-kb_wide_dot(face, c->moving.displacement), 0);
    hit->axis.normal = kb_wide_select(snaps, face, hit->axis.normal);
    hit->closed = kb_select(snaps, closing * hit->time, hit->closed);
}

// The height of a plane is z + x * point.x + y * point.y.
KB_INLINE kb_floats height_on(kb_wide3 plane, kb_wide3 point) {
    return plane.z + plane.x * point.x + plane.y * point.y;
}

KB_INLINE kb_wide3 plane_through(kb_wide3 point, kb_wide3 normal) {
    kb_floats scale = -inverse_over(normal.z, kb_splat(KB_STEEPEST));
    kb_wide3 plane = {normal.x * scale, normal.y * scale, kb_splat(0)};
    plane.z = point.z - height_on(plane, point);
    return plane;
}

KB_INLINE void scale_polygon(wide_polygon *side, kb_floats change) {
    kb_wide3 *p = side->corners;
    kb_floats x = p[0].x, y = p[0].y;
    for (uint32_t i = 1; i < side->most; i++) {
        kb_mask real = above(side->count, (float)i);
        x = kb_select(real, x + p[i].x, x);
        y = kb_select(real, y + p[i].y, y);
    }
    kb_floats share = 1.0F / side->count;
    for (uint32_t i = 0; i <= side->most; i++) {
        p[i].x += (p[i].x - x * share) * change;
        p[i].y += (p[i].y - y * share) * change;
    }
}

// Adds both ends of what lies over `window` of each edge. The window runs anticlockwise.
KB_INLINE void add_clipped_edges(const wide_polygon *side, const wide_polygon *window,
                                 kb_mask usable, candidate_list *list) {
    const kb_wide3 *w = window->corners;
    const uint32_t edges = side->most == 2 ? 1 : side->most;
    kb_floats before[KB_MAX_CORNERS]; // how far the edge's start is outside each side
    for (uint32_t j = 0; j < window->most; j++)
        before[j] = signed_area(w[j + 1], w[j], side->corners[0]);
    for (uint32_t i = 0; i < edges; i++) {
        const kb_wide3 from = side->corners[i], to = side->corners[i + 1];
        kb_floats head = kb_splat(0), tail = head; // the fractions that are cut off
        for (uint32_t j = 0; j < window->most; j++) {
            kb_floats after = signed_area(w[j + 1], w[j], to);
            kb_floats scale = 1.0F / at_least(kb_lanes_abs(after - before[j]), 1e-20F);
            head = kb_lanes_max(before[j] * scale, head);
            tail = kb_lanes_max(after * scale, tail);
            before[j] = after;
        }
        kb_mask crosses =
            kb_and_not(kb_and(usable, above(side->count, (float)i)), above(head + tail, 1));
        kb_wide3 edge = kb_wide_sub(to, from);
        list->at[list->count++] =
            unless_absent(crosses, kb_wide_add_scaled(from, edge, or_zero(crosses, head)));
        list->at[list->count++] =
            unless_absent(crosses, kb_wide_add_scaled(to, edge, or_zero(crosses, -tail)));
    }
}

// Twice the area, with the sign of the winding.
KB_INLINE kb_floats area_of(const wide_polygon *side) {
    kb_floats area = kb_splat(0);
    for (uint32_t i = 2; i < side->most; i++)
        area += signed_area(side->corners[0], side->corners[i - 1], side->corners[i]);
    return area;
}

// Adds the corners of `side` that lie over `window`, with the separations that `gap` gives. Some
// also count if they come over it while it moves by `slide`: see find_candidates.
KB_INLINE void add_corners(const wide_polygon *side, const wide_polygon *window, kb_wide3 gap,
                           kb_mask usable, kb_wide3 slide, kb_mask slides, candidate_list *list) {
    const kb_wide3 *w = window->corners;
    const kb_floats winding = area_of(window);
    usable = kb_and(usable, above(kb_lanes_abs(winding), 0));
    for (uint32_t i = 0; i < side->most; i++) {
        kb_wide3 point = side->corners[i];
        kb_floats least = kb_splat(0);
        for (uint32_t j = 0; j < window->most; j++)
            least = kb_lanes_min(least, kb_flip(signed_area(w[j], w[j + 1], point), winding));
        kb_mask inside = kb_and_not(all_lanes(), below(least, 0));
        if (kb_any(slides))
            inside = kb_or(inside,
                           kb_and(slides, is_swept(w, (int)window->most, winding, slide, point)));
        point.z = height_on(gap, point);
        inside = kb_and(inside, kb_and(usable, above(side->count, (float)i)));
        list->at[list->count++] = unless_absent(inside, point);
    }
}

// The two facing sides, seen along the normal.
typedef struct facing_sides {
    kb_wide_axes view;
    wide_polygon a, b;     // the corners of b have their separations from a's plane
    kb_wide3 plane_a, gap; // the heights of a, and the separations of b's plane from those
    kb_floats top;         // of a
    kb_mask usable[2];     // that side is not edge-on
    kb_mask level[2];      // it is square to the normal
} facing_sides;

KB_INLINE void find_sides(hull_contact *c, kb_mask near, facing_sides *s) {
    const hull_pair *pair = &c->pair;
    wide_face face;
    find_faces(pair->a, c->hit.axis.normal, c->on_a, KB_FACE_WEIGHT / pair->size_a, near, &face);
    load_polygon(pair->a, &face, &s->a);
    const kb_wide3 normals[2] = {face.normal, find_side_of_b(c, near, &s->b)};
    snap_normal(c, near, normals[0], normals[1]);
    const kb_wide3 normal = s->view.z = c->hit.axis.normal;
    find_tangents(normal, &s->view.x, &s->view.y);
    const kb_wide_axes view = s->view;
    kb_wide3 seen[2];
    for (int i = 0; i < 2; i++) {
        seen[i] = kb_wide_to_local(view, normals[i]);
        s->usable[i] = above(seen[i].z, KB_STEEPEST);
        s->level[i] = is_within(normals[i], normal, kb_splat(0.01F));
    }

    s->top = kb_wide_dot(c->on_a, normal);
    for (uint32_t i = 0; i < s->a.most; i++) {
        s->a.corners[i] = kb_wide_to_local(view, s->a.corners[i]);
        s->top = kb_lanes_max(s->a.corners[i].z, s->top);
    }
    s->a.corners[s->a.most] = s->a.corners[0];
    s->plane_a = plane_through(s->a.corners[0], seen[0]);
    s->plane_a.z = kb_select(s->usable[0], s->plane_a.z, s->top);

    for (uint32_t i = 0; i < s->b.most; i++)
        s->b.corners[i] = kb_wide_to_local(view, kb_wide_add(s->b.corners[i], c->hit.offset));
    s->gap = kb_wide_sub(plane_through(s->b.corners[0], seen[1]), s->plane_a);
    for (uint32_t i = 0; i < s->b.most; i++)
        s->b.corners[i].z -= height_on(s->plane_a, s->b.corners[i]) + pair->radius;
    s->b.corners[s->b.most] = s->b.corners[0];
}

// GJK's own point is added where clipping has found none as deep, so a contact is never lost.
// Level sides that are `trimmed` may have none, until they sink by the touch distance.
KB_INLINE void add_witness(const hull_contact *c, const facing_sides *s, kb_mask trimmed,
                           candidate_list *list) {
    const impact *hit = &c->hit;
    kb_floats deepest = kb_splat(KB_NO_POINT);
    for (int i = 0; i < list->count; i++) {
        list->at[i].z = kb_lanes_max(list->at[i].z, hit->axis.separation);
        deepest = kb_lanes_min(deepest, list->at[i].z);
    }
    kb_wide3 a = kb_wide_to_local(s->view, c->on_a);
    kb_wide3 b = kb_wide_to_local(s->view, kb_wide_add(c->on_b, hit->offset));
    kb_wide3 point = is_round(c->pair.kind) ? b : kb_wide_select(c->is_ground[0], b, a);
    point.z = kb_select(hit->replaced, b.z - a.z - c->pair.radius, hit->axis.separation);
    kb_mask at_rims = kb_and_not(kb_and(trimmed, above(point.z, -KB_TOUCH_DISTANCE)),
                                 below(deepest, KB_NO_POINT));
    kb_mask needed = kb_and_not(kb_greater(deepest, point.z + 0.25F * c->pair.clearance), at_rims);
    list->at[list->count++] = unless_absent(needed, point);
}

// Fills in the points of the `near` lanes, and may change their normals a little.
KB_INLINE void set_hull_points(hull_contact *c, kb_mask near, kb_floats range, kb_wide3 old_first,
                               wide_manifold *m) {
    const impact *hit = &c->hit;
    facing_sides s;
    find_sides(c, near, &s);
    // Level sides that meet only along an edge get no contact, as with boxes: see adjust_face. Any
    // other side grows by more than its rounding, for an edge that lies along its own.
    kb_mask trimmed =
        kb_and_not(kb_and(s.level[0], s.level[1]), kb_or(above(hit->closed, 0), hit->replaced));
    kb_floats trim = kb_lanes_min(kb_splat(0.002F), KB_TOUCH_DISTANCE / c->pair.size_a);
    scale_polygon(&s.a, kb_select(trimmed, -trim, 0.05F * trim));

    kb_wide3 slide =
        kb_wide_to_local(s.view, kb_wide_scale(c->moving.displacement, 1.0F - hit->time));
    kb_mask moves =
        above(kb_lanes_max(kb_lanes_abs(slide.x), kb_lanes_abs(slide.y)), KB_TOUCH_DISTANCE);
    kb_mask onto_a = kb_and(moves, kb_and(c->is_ground[0], s.level[0]));
    kb_mask onto_b = kb_and(moves, kb_and(c->is_ground[1], s.level[1]));
    candidate_list list;
    list.count = 0;
    if (c->pair.kind != KB_HULL_CAPSULE)
        add_corners(&s.a, &s.b, s.gap, kb_and(s.usable[0], s.usable[1]), slide, onto_b, &list);
    add_clipped_edges(&s.b, &s.a, s.usable[0], &list);
    if (kb_any(onto_a)) {
        const int first = list.count;
        add_corners(&s.b, &s.a, zero3(), onto_a, negate(slide), onto_a, &list);
        for (int i = first; i < list.count; i++)
            list.at[i].z += s.b.corners[i - first].z;
    }
    add_witness(c, &s, trimmed, &list);

    kb_wide3 chosen[KB_MANIFOLD_POINTS];
    kb_floats half_width = least_of(c->moving.a.size);
    if (c->pair.kind != KB_HULL_TRIANGLE)
        half_width = kb_lanes_min(half_width, least_of(c->moving.b.size));
    choose_points(list.at, list.count, range, kb_wide_to_local(s.view, old_first), half_width,
                  chosen);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        m->separations[i] = kb_select(near, chosen[i].z, kb_splat(KB_NO_POINT));
        chosen[i].z = kb_lanes_min(height_on(s.plane_a, chosen[i]), s.top);
        m->points[i] = kb_wide_to_world(c->moving.frame, kb_wide_to_world(s.view, chosen[i]));
        m->points[i] = kb_wide_select(near, m->points[i], zero3());
    }
}
