// The sides with which a hull and another shape face each other, as polygons.
//
// They end up in a view along the normal. There a kb_wide3 has x and y across the normal, and its z
// is a height along it, or a separation.
#pragma once

#include "narrowphase/clipping_lanes.h"
#include "narrowphase/hull/impact_lanes.h"

// A face's plane may miss the witness by an eighth of the hull's size, if its cosine is better
// by 1.
#define KB_FACE_WEIGHT 8.0F
#define KB_MAX_CORNERS 32U // a face with more is thinned out to this many
#define KB_STEEPEST 0.05F  // the cosine below which a face is taken as edge-on

typedef struct wide_polygon {
    // A lane's last corner is followed by copies of its first, up to corners[most].
    kb_wide3 corners[KB_MAX_CORNERS + 1];
    kb_floats count;
    uint32_t most;
} wide_polygon;

// In the hull's own frame.
static inline void load_polygon(wide_hull hulls, const wide_face *face, wide_polygon *side) {
    const uint16_t *corners[KB_LANES];
    uint32_t counts[KB_LANES], most = 0;
    float kept[KB_LANES];
    for (uint32_t lane = 0; lane < KB_LANES; lane++) {
        const kb_hull *hull = &hulls[lane]->hull;
        const uint16_t *first = hull->first_corner + face->index[lane];
        corners[lane] = hull->corners + first[0];
        counts[lane] = face->lanes >> lane & 1 ? (uint32_t)(first[1] - first[0]) : 3;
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

// The two facing sides, seen along the normal.
typedef struct facing_sides {
    kb_wide_axes view;
    wide_polygon a, b;     // the corners of b have their separations from a's plane
    kb_wide3 plane_a, gap; // the heights of a, and the separations of b's plane from those
    kb_floats top;         // of a
    kb_mask usable[2];     // that side is not edge-on
    kb_mask level[2];      // it is square to the normal
} facing_sides;

static void find_sides(hull_contact *c, kb_mask near, facing_sides *s) {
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
