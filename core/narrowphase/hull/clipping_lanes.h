// The contact points of a hull, with one pair in each lane.
//
// Seen along the normal, the facing sides of the two shapes are convex polygons. The corners of
// their overlap are among a fixed list of candidates: both ends of each edge of b after clipping
// (Cyrus and Beck, 1978), and the corners of a. So no lane has a list that grows, as it would with
// Sutherland and Hodgman's clipping. The loops run to the most corners that any lane has.
#pragma once

#include "narrowphase/hull/sides_lanes.h"
#include "narrowphase/store_lanes.h"

// Only what some lane has is kept, so the list is short where the polygons have many corners.
typedef struct candidate_list {
    kb_wide3 at[4 * KB_MAX_CORNERS + 1];
    int count;
    kb_floats least, limit; // of the separations that are believed, and that are of any use
    kb_floats deepest;
} candidate_list;

KB_INLINE void add_candidate(candidate_list *list, kb_mask present, kb_wide3 point) {
    present = kb_and(present, kb_less(point.z, list->limit));
    point.z = kb_select(present, kb_lanes_max(point.z, list->least), kb_splat(KB_NO_POINT));
    list->deepest = kb_lanes_min(list->deepest, point.z);
    list->at[list->count] = point;
    list->count += kb_any(present);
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
static void add_clipped_edges(const wide_polygon *side, const wide_polygon *window, kb_mask usable,
                              candidate_list *list) {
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
        add_candidate(list, crosses, kb_wide_add_scaled(from, edge, head));
        // An end that is not cut off is the start of the next edge.
        add_candidate(list, edges == 1 ? crosses : kb_and(crosses, above(tail, 0)),
                      kb_wide_add_scaled(to, edge, -tail));
    }
}

// Twice the area, with the sign of the winding.
KB_INLINE kb_floats area_of(const wide_polygon *side) {
    kb_floats area = kb_splat(0);
    for (uint32_t i = 2; i < side->most; i++)
        area += signed_area(side->corners[0], side->corners[i - 1], side->corners[i]);
    return area;
}

// Adds the corners of `side` that lie over `window`, with the separations that `gap` gives, or
// else their own. Some also count if they come over it while it moves by `slide`: see
// find_candidates.
static void add_corners(const wide_polygon *side, const wide_polygon *window, const kb_wide3 *gap,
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
        if (gap)
            point.z = height_on(*gap, point);
        inside = kb_and(inside, kb_and(usable, above(side->count, (float)i)));
        add_candidate(list, inside, point);
    }
}

// GJK's own point is added where clipping has found none as deep, so a contact is never lost.
// Level sides that are `trimmed` may have none, until they sink by the touch distance.
KB_INLINE void add_witness(const hull_contact *c, const facing_sides *s, kb_mask trimmed,
                           candidate_list *list) {
    const impact *hit = &c->hit;
    const kb_floats deepest = list->deepest;
    kb_wide3 a = kb_wide_to_local(s->view, c->on_a);
    kb_wide3 b = kb_wide_to_local(s->view, kb_wide_add(c->on_b, hit->offset));
    kb_wide3 point = is_round(c->pair.kind) ? b : kb_wide_select(c->is_ground[0], b, a);
    point.z = kb_select(hit->replaced, b.z - a.z - c->pair.radius, hit->axis.separation);
    kb_mask at_rims = kb_and_not(kb_and(trimmed, above(point.z, -KB_TOUCH_DISTANCE)),
                                 below(deepest, KB_NO_POINT));
    kb_mask needed = kb_and_not(kb_greater(deepest, point.z + 0.25F * c->pair.clearance), at_rims);
    add_candidate(list, needed, point);
}

// A wheel that rolls on its rim lands on the corner next to its deepest, which adds little area and
// is not chosen. It replaces the highest point, if that is more than `reach` above the deepest.
KB_INLINE void keep_second_deepest(const candidate_list *list, kb_floats reach,
                                   kb_wide3 points[KB_MANIFOLD_POINTS]) {
    const kb_wide3 others = {points[1].z, points[2].z, points[3].z};
    const kb_floats highest = -least_of(negate(others)), lowest = least_of(others);
    kb_mask wanted = kb_and(below(highest, KB_NO_POINT), kb_greater(highest, points[0].z + reach));
    if (!kb_any(wanted))
        return;
    choice second = {points[0], -lowest};
    for (const kb_wide3 *p = list->at; p < list->at + list->count; p++) {
        kb_floats away = kb_lanes_abs(p->x - points[0].x) + kb_lanes_abs(p->y - points[0].y);
        kb_mask usable = above(away, KB_TOUCH_DISTANCE);
        keep_better(&second, *p, -p->z, kb_select(usable, lowest, kb_splat(-KB_NO_POINT)));
    }
    wanted = kb_and(wanted, kb_greater(second.score, -lowest));
    // The hysteresis of the first point may even have left out the very deepest.
    const kb_mask deeper = kb_and(wanted, kb_less(second.point.z, points[0].z));
    const kb_wide3 added = kb_wide_select(deeper, points[0], second.point);
    points[0] = kb_wide_select(deeper, second.point, points[0]);
    for (uint32_t i = 1; i < KB_MANIFOLD_POINTS; i++) {
        kb_mask replaced = kb_and(wanted, kb_greater_equal(points[i].z, highest));
        points[i] = kb_wide_select(replaced, added, points[i]);
        wanted = kb_and_not(wanted, replaced);
    }
}

// Fills in the points of the `near` lanes, and may change their normals a little.
static void set_hull_points(hull_contact *c, kb_mask near, kb_floats range, kb_wide3 old_first,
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
    list.least = hit->axis.separation;
    list.limit = kb_select(near, at_least(list.least, 0) + range, kb_splat(-KB_NO_POINT));
    list.deepest = kb_splat(KB_NO_POINT);
    if (c->pair.kind != KB_HULL_CAPSULE)
        add_corners(&s.a, &s.b, &s.gap, kb_and(s.usable[0], s.usable[1]), slide, onto_b, &list);
    add_clipped_edges(&s.b, &s.a, s.usable[0], &list);
    if (kb_any(onto_a))
        add_corners(&s.b, &s.a, NULL, onto_a, negate(slide), onto_a, &list);
    add_witness(c, &s, trimmed, &list);

    kb_wide3 chosen[KB_MANIFOLD_POINTS];
    kb_floats half_width = least_of(c->moving.a.size);
    if (c->pair.kind != KB_HULL_TRIANGLE)
        half_width = kb_lanes_min(half_width, least_of(c->moving.b.size));
    choose_points(list.at, list.count, range, kb_wide_to_local(s.view, old_first), half_width,
                  chosen);
    const kb_floats sweep = c->moving.a.rotation_sweep + c->moving.b.rotation_sweep;
    keep_second_deepest(&list, 2.0F * (sweep + KB_TOUCH_DISTANCE), chosen);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        m->separations[i] = chosen[i].z;
        chosen[i].z = kb_lanes_min(height_on(s.plane_a, chosen[i]), s.top);
        m->points[i] = kb_wide_to_world(c->moving.frame, kb_wide_to_world(s.view, chosen[i]));
        m->points[i] = kb_wide_select(near, m->points[i], zero3());
    }
}
