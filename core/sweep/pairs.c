// Runs the kernels on candidate pairs, and keeps each sweep's first hit.
#include "sweep/batch.h"

#include <string.h>

enum {
    MOST_STEPS = 12 // of conservative advancement; a pair that needs more is a graze
};

static inline bool sees(const kb_swept_shape *shape, uint32_t body, uint32_t layer) {
    return (shape->layers >> layer & 1) & (shape->skip != body);
}

static inline bool is_first(const kb_swept_shape *shape, float distance, kb_obstacle obstacle) {
    if (distance != shape->distance)
        return distance < shape->distance;
    return obstacle.body != shape->hit.body ? obstacle.body < shape->hit.body
                                            : obstacle.piece < shape->hit.piece;
}

// The caller sets the point and the normal.
static inline void set_hit(kb_sweep_batch *batch, uint32_t sweep, float distance,
                           kb_obstacle obstacle, bool in_own_frame) {
    kb_swept_shape *shape = &batch->shapes[sweep];
    batch->rays[sweep].t_max = shape->distance = distance;
    shape->hit = obstacle;
    shape->in_own_frame = in_own_frame;
}

// ---- Any convex pair ----

// A body counts only if this smaller shape would touch it too.
static void shrink_by_slop(kb_core *core, const kb_swept_shape *shape) {
    const kb_vec3 size = shape->placed.form.size;
    const float halves[3] = {size.x, size.y, size.z};
    core->radius = shape->inner_radius;
    for (size_t i = 0; !kb_is_rounded(&shape->placed.form) && i < 3; i++) {
        const float half = core->hull ? core->reach : halves[i];
        core->spans[i] = kb_scale(core->spans[i], half > shape->slop ? 1 - shape->slop / half : 0);
    }
}

// True if the shape is sure to go deeper than the slop, as in advance_lanes.h.
static bool is_deep(const kb_swept_shape *shape, const kb_core *still, const kb_core_touch *touch) {
    if (shape->slop == 0 || !kb_is_rounded(&shape->placed.form))
        return shape->slop == 0;
    const float approach = kb_max(-kb_dot(touch->normal, shape->direction), 0);
    const float inner = shape->inner_radius + still->radius;
    return touch->separation * touch->separation * (1 - approach * approach) <= inner * inner;
}

static void offer_touch(kb_sweep_batch *batch, uint32_t sweep, kb_obstacle obstacle,
                        const kb_core_touch *touch) {
    kb_swept_shape *shape = &batch->shapes[sweep];
    if (!is_first(shape, touch->distance, obstacle))
        return;
    set_hit(batch, sweep, touch->distance, obstacle, false);
    shape->point = touch->point;
    shape->normal = kb_is_zero(touch->normal) ? kb_scale(shape->direction, -1) : touch->normal;
}

// The first cast finds the touch. Unless that is plainly deep, a second cast with the shrunken
// shape says whether it is only a graze.
void kb_cast_queued_pairs(kb_sweep_batch *batch) {
    kb_pair_queue *queue = &batch->queue;
    if (queue->count == 0)
        return;
    const kb_gjk_kernels *gjk = kb_gjk_kernels_for(batch->isa);
    kb_core_touch touches[KB_QUEUED_PAIRS], deeper[KB_QUEUED_PAIRS];
    gjk->cast(queue->pairs, queue->count, false, touches);
    uint32_t again[KB_QUEUED_PAIRS], count = 0;
    for (uint32_t i = 0; i < queue->count; i++) {
        const kb_swept_shape *shape = &batch->shapes[queue->sweeps[i]];
        touches[i].distance = kb_max(touches[i].distance, queue->least[i]);
        if (!is_first(shape, touches[i].distance, queue->obstacles[i]))
            continue;
        if (is_deep(shape, &queue->pairs[i].still, &touches[i])) {
            offer_touch(batch, queue->sweeps[i], queue->obstacles[i], &touches[i]);
            continue;
        }
        kb_core_pair *pair = memmove(&queue->pairs[count], &queue->pairs[i], sizeof *pair);
        shrink_by_slop(&pair->moving, shape);
        pair->range = FLT_MAX;
        again[count++] = i;
    }
    gjk->cast(queue->pairs, count, false, deeper);
    for (uint32_t n = 0; n < count; n++) {
        const uint32_t i = again[n];
        if (deeper[n].distance == INFINITY)
            continue;
        // A box that has sunk a little into a floor first touches the edge of a ramp, not its face.
        if (touches[i].separation == 0 && !kb_is_zero(deeper[n].normal))
            touches[i].normal = deeper[n].normal;
        offer_touch(batch, queue->sweeps[i], queue->obstacles[i], &touches[i]);
    }
    queue->count = 0;
}

// Returns the pair, whose still core the caller sets.
static kb_core_pair *queue_pair(kb_sweep_batch *batch, uint32_t sweep, kb_obstacle obstacle,
                                float least) {
    kb_pair_queue *queue = &batch->queue;
    if (queue->count == KB_QUEUED_PAIRS)
        kb_cast_queued_pairs(batch);
    const kb_swept_shape *shape = &batch->shapes[sweep];
    queue->sweeps[queue->count] = sweep;
    queue->obstacles[queue->count] = obstacle;
    queue->least[queue->count] = least;
    kb_core_pair *pair = &queue->pairs[queue->count++];
    pair->moving = kb_core_of(&shape->placed.form, shape->origin, kb_swept_axes(shape));
    pair->direction = shape->direction;
    pair->range = shape->distance;
    return pair;
}

void kb_sweep_solids(kb_sweep_batch *batch, const kb_scene_part *part, const uint32_t *work,
                     uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t sweep = kb_work_query(work[i]), item = kb_work_target(work[i]);
        const kb_solid *solid = &batch->scene->solids[part->range][item];
        const uint32_t body = part->range == KB_LISTED_SOLIDS ? kb_listed_body(solid) : item;
        if (!sees(&batch->shapes[sweep], body, solid->tag & KB_SOLID_LAYER) ||
            (part->hidden && kb_is_hidden(part->hidden, item)))
            continue;
        const kb_form form = kb_solid_form(batch->scene->geometry, solid, body);
        for (uint32_t piece = 0; piece < kb_part_count(&form); piece++) {
            kb_core_pair *pair = queue_pair(batch, sweep, (kb_obstacle){body, piece}, 0);
            pair->still = kb_core_of_part(&form, piece, solid->centre, kb_solid_axes(solid));
            batch->queue.count -= !kb_cores_may_touch(&pair->moving, pair->direction, &pair->still);
        }
    }
}

// ---- Triangles ----

static inline kb_obstacle obstacle_of(const kb_triangle *triangle) {
    return (kb_obstacle){triangle->body, triangle->number | KB_TRIANGLE_PIECE};
}

static void queue_triangle(kb_sweep_batch *batch, const kb_triangle *triangles, uint32_t item,
                           float least) {
    const kb_triangle *triangle = &triangles[kb_work_target(item)];
    const uint32_t sweep = kb_work_query(item);
    if (sees(&batch->shapes[sweep], triangle->body, triangle->layer))
        queue_pair(batch, sweep, obstacle_of(triangle), least)->still =
            kb_core_of_triangle(triangle);
}

static inline kb_vec3 column_vector(const float columns[3][KB_TRIANGLE_PAIRS], uint32_t at) {
    return kb_v3(columns[0][at], columns[1][at], columns[2][at]);
}

static void take_results(kb_sweep_batch *batch, const kb_triangle *triangles,
                         const kb_step_results *results) {
    for (uint32_t n = 0; n < results->hit_count; n++) {
        const uint32_t i = results->hits[n], sweep = kb_work_query(results->work[i]);
        const kb_triangle *triangle = &triangles[kb_work_target(results->work[i])];
        kb_swept_shape *shape = &batch->shapes[sweep];
        if (!sees(shape, triangle->body, triangle->layer) ||
            !is_first(shape, results->t[i], obstacle_of(triangle)))
            continue;
        set_hit(batch, sweep, results->t[i], obstacle_of(triangle), true);
        shape->point = column_vector(results->point, i);
        shape->normal = column_vector(results->normal, i);
    }
    for (uint32_t n = 0; n < results->undecided_count; n++) {
        const uint32_t i = results->undecided[n];
        queue_triangle(batch, triangles, results->work[i], results->t[i]);
    }
}

static void advance_pairs(kb_sweep_batch *batch, const kb_triangle *triangles,
                          kb_triangle_pairs *pairs) {
    const kb_sweep_kernels *kernels = kb_sweep_kernels_for(batch->isa);
    kb_step_results results;
    memset(pairs->t, 0, kb_round_up(pairs->count, KB_MAX_LANES) * sizeof *pairs->t);
    for (uint32_t step = 0; step < MOST_STEPS && pairs->count > 0; step++) {
        kb_pad_list(pairs->work, pairs->count);
        kernels->advance(batch->shapes, triangles, pairs, &results);
        take_results(batch, triangles, &results);
    }
    for (uint32_t i = 0; i < pairs->count; i++)
        queue_triangle(batch, triangles, pairs->work[i], pairs->t[i]);
}

void kb_sweep_triangles(kb_sweep_batch *batch, const kb_triangle *triangles, const uint32_t *work,
                        uint32_t count) {
    for (uint32_t first = 0; first < count; first += KB_TRIANGLE_PAIRS) {
        const uint32_t taken = kb_min_u32(count - first, KB_TRIANGLE_PAIRS);
        kb_triangle_pairs pairs;
        pairs.count = batch->all_rounded ? taken : 0;
        memcpy(pairs.work, work + first, pairs.count * sizeof *work);
        for (uint32_t i = first; !batch->all_rounded && i < first + taken; i++) {
            if (kb_is_rounded(&batch->shapes[kb_work_query(work[i])].placed.form))
                pairs.work[pairs.count++] = work[i];
            else
                queue_triangle(batch, triangles, work[i], 0);
        }
        advance_pairs(batch, triangles, &pairs);
    }
}
