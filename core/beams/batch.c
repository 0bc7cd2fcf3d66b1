#include "beams/batch.h"

#include "beams/hits.h"
#include "beams/trials.h"

void kb_open_batch(kb_batch *batch, const kb_cast_setting *setting) {
    batch->setting = setting;
    batch->flying.count = batch->ray_count = batch->ring.count = 0;
    batch->segments = batch->rays_cast = 0;
}

// Writes the entry in any case, and keeps it if `wanted`, so that sorting flights takes no branch.
// Returns the new count.
static size_t enlist(kb_flight_list *list, size_t count, uint32_t number, uint32_t ray_at,
                     bool wanted) {
    list->numbers[count] = number;
    list->ray_at[count] = ray_at;
    return count + wanted;
}

static kb_squad squad_of(kb_batch *batch, kb_flight_list *list) {
    kb_pad_list(list->numbers, list->count);
    kb_pad_list(list->ray_at, list->count);
    return (kb_squad){batch->flights, batch->rays, list->numbers, list->ray_at, list->count};
}

static inline void add_point(const kb_cast_setting *setting, kb_flight *flight, kb_vec3 point,
                             uint32_t body) {
    size_t at = flight->next_point++;
    setting->points[at] = kb_add(point, kb_v3(0, 0, 0)); // which turns -0 into 0
    setting->bodies[at] = body;
    flight->path->point_count++;
}

static inline void start_segment(kb_batch *batch, kb_flight *flight, kb_ray *ray) {
    flight->horizon = 0;
    flight->window = batch->setting->window;
    flight->limit = flight->range;
    kb_forget_hits(ray);
}

void kb_launch(kb_batch *batch, const kb_beam *beam, kb_vec3 origin, kb_vec3 direction,
               uint32_t path) {
    uint32_t ray_count = 2 * beam->rays - 1;
    if (batch->flying.count == KB_BATCH_FLIGHTS || batch->ray_count + ray_count > KB_BATCH_RAYS)
        kb_fly(batch);
    uint32_t number = batch->flying.count, centre_at = batch->ray_count * KB_RAY_FLOATS;
    kb_flight *flight = &batch->flights[number];
    // Field by field: most of the two records is written before it is read, and need not be
    // cleared.
    flight->radius = beam->rays > 1 ? beam->radius : 0;
    flight->witness = flight->point = origin;
    flight->range = beam->range;
    flight->pad = 0;
    flight->mirror = kb_v3(0, 0, 0);
    flight->path = &batch->setting->paths[path];
    flight->next_point = flight->path->first;
    flight->reflections = (uint16_t)beam->reflections;
    flight->centre_at = centre_at;
    flight->ring = beam->rays - 1;
    flight->unseen = 0;
    flight->cast_count = 1;

    kb_ray *ray = kb_ray_at(batch->rays, centre_at);
    ray->origin = origin;
    ray->slop = kb_max(kb_magnitude(origin) * KB_POSITION_SLOP, KB_LEAST_SLOP);
    ray->direction = direction;
    ray->cutoff = beam->range;
    ray->skip = beam->skip < KB_MAX_ITEMS ? beam->skip : KB_NO_BODY;
    ray->layers = beam->layers;
    ray->flight = number;
    ray->has_witness = ray->in_ring = ray->lost = ray->looking = false;
    ray->height = INFINITY;
    ray->rise = 0;

    batch->ray_count += ray_count;
    add_point(batch->setting, flight, origin, KB_NO_BODY);
    start_segment(batch, flight, ray);
    batch->flying.count = (uint32_t)enlist(&batch->flying, number, number, centre_at, true);
}

// Solids or triangles, and the functions for them.
typedef struct target {
    const kb_geometry *geometry;
    kb_list_trials_fn *list;
    kb_trial_fn *try;
    kb_offer_fn *offer;
} target;

static void run_trials(kb_batch *batch, const target *t) {
    const void *items = t->geometry->records.data;
    uint32_t met = t->try(batch->rays, items, &batch->trials);
    t->offer(batch->rays, batch->flights, items, &batch->trials, met);
}

static void sweep(kb_batch *batch, const target *t) {
    const float *items = t->geometry->records.data;
    const kb_trial_setting setting = {batch->flights, batch->rays, items};
    kb_traverse_rays(&batch->walk, &t->geometry->tree, batch->setting->isa, batch->probes,
                     batch->flying.numbers, batch->flying.count);
    const uint32_t *visits;
    for (uint32_t count; (count = kb_next_primitives(&batch->walk, &visits)) > 0;) {
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(items + (size_t)kb_work_target(visits[i]) * KB_SOLID_FLOATS);
        for (uint32_t i = 0; i < count;) {
            i += t->list(&setting, visits + i, count - i, &batch->trials);
            run_trials(batch, t);
        }
    }
}

// The walk passes over the item that a beam has just left. Visibility rays that dip under its face
// must still meet it.
static void look_back(kb_batch *batch, kb_squad starting, const target *t) {
    kb_trials *trials = &batch->trials;
    for (uint32_t i = 0; i < starting.count && t->geometry->tree.item_count > 0;) {
        uint32_t listed = 0;
        for (; i < starting.count && listed < KB_TRIAL_STRIDE; i++) {
            const kb_flight *flight = &batch->flights[starting.numbers[i]];
            uint32_t left = kb_ray_at(batch->rays, flight->centre_at)->skip;
            uint32_t item = left ^ t->geometry->tree.mark, at = kb_first_look_at(flight);
            for (uint32_t n = 0; n < flight->ring; n++, at += KB_RAY_FLOATS) {
                trials->ray_at[listed] = at;
                trials->item_at[listed] = item * KB_SOLID_FLOATS;
                listed += (item < KB_MAX_ITEMS) & (kb_ray_at(batch->rays, at)->skip != left);
            }
        }
        kb_close_trials(trials, listed);
        run_trials(batch, t);
    }
}

static void start_thick_segments(kb_batch *batch, kb_squad starting, const target targets[2]) {
    kb_make_rings(starting, &batch->ring);
    look_back(batch, starting, &targets[0]);
    look_back(batch, starting, &targets[1]);
}

// Takes in what the last stretch found, and says whether that decides the segment.
static inline bool segment_is_over(const kb_cast_setting *setting, kb_flight *flight,
                                   kb_ray *rays) {
    if (flight->ring == 0) {
        flight->limit = rays->cutoff;
        return flight->horizon >= flight->limit;
    }
    return kb_elect_ray(flight, rays, setting->scenery.solids->records.data);
}

// Leaves those that must search on in `flying`, those that have hit something in `landed`, and
// those that have run out of range in `spent`.
static void sort_flights(kb_batch *batch) {
    kb_flight_list *flying = &batch->flying;
    size_t count = flying->count, again = 0, landed = 0, spent = 0, rays_cast = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = flying->numbers[i], ray_at = flying->ray_at[i];
        kb_flight *flight = &batch->flights[number];
        kb_ray *ray = kb_ray_at(batch->rays, ray_at);
        bool over = segment_is_over(batch->setting, flight, ray), hit = kb_has_hit(ray);
        again = enlist(flying, again, number, ray_at, !over);
        landed = enlist(&batch->landed, landed, number, ray_at, over & hit);
        spent = enlist(&batch->spent, spent, number, ray_at, over & !hit);
        rays_cast += (size_t)over * flight->cast_count;
    }
    flying->count = (uint32_t)again;
    batch->landed.count = (uint32_t)landed;
    batch->spent.count = (uint32_t)spent;
    batch->segments += landed + spent;
    batch->rays_cast += rays_cast;
}

static void end_paths(kb_batch *batch) {
    for (uint32_t i = 0; i < batch->spent.count; i++) {
        kb_flight *flight = &batch->flights[batch->spent.numbers[i]];
        const kb_ray *ray = kb_ray_at(batch->rays, batch->spent.ray_at[i]);
        add_point(batch->setting, flight, kb_add_scaled(ray->origin, ray->direction, flight->range),
                  KB_NO_BODY);
    }
}

static void bounce(kb_batch *batch, const kb_beam_kernels *kernels) {
    const kb_cast_setting setting = *batch->setting;
    kb_flight_list *landed = &batch->landed;
    const size_t count = landed->count;
    for (size_t i = 0; i < count; i++) {
        kb_ray *ray = kb_ray_at(batch->rays, landed->ray_at[i]);
        if (kb_chosen_hit(ray, setting.scenery.solids->records.data) != &ray->nearest)
            ray->nearest = ray->cleanest;
    }
    kernels->reflect(squad_of(batch, landed));
    size_t flying = batch->flying.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = landed->numbers[i], ray_at = landed->ray_at[i];
        kb_flight *flight = &batch->flights[number];
        kb_ray *ray = kb_ray_at(batch->rays, ray_at);
        add_point(&setting, flight, flight->point, ray->nearest.body);
        flight->path->hit_count++;
        ray->skip = ray->nearest.item;
        ray->has_witness = true;
        bool goes_on = flight->reflections-- > 0;
        goes_on &= flight->range > 0;
        start_segment(batch, flight, ray);
        flying = enlist(&batch->flying, flying, number, ray_at, goes_on);
    }
    batch->flying.count = (uint32_t)flying;
}

void kb_fly(kb_batch *batch) {
    const kb_cast_setting *setting = batch->setting;
    const kb_beam_kernels *kernels = kb_beam_kernels_for(setting->isa);
    bool all_thin = batch->ray_count == batch->flying.count;
    const target targets[2] = {
        {setting->scenery.solids,
         all_thin ? kernels->list_thin_trials : kernels->list_trials_of_solids, kernels->try_solids,
         kb_offer_solids},
        {setting->scenery.triangles,
         all_thin ? kernels->list_thin_trials : kb_list_trials_of_triangles, kernels->try_triangles,
         kb_offer_triangles}};
    for (uint32_t going_on = 0; batch->flying.count > 0;) {
        kb_squad squad = squad_of(batch, &batch->flying), starting = squad;
        starting.numbers += going_on;
        starting.ray_at += going_on;
        starting.count -= going_on;
        if (!all_thin)
            start_thick_segments(batch, starting, targets);
        kernels->aim(squad, setting->ball, batch->probes);
        sweep(batch, &targets[0]);
        sweep(batch, &targets[1]);
        sort_flights(batch);
        going_on = batch->flying.count; // `bounce` lists those that start a segment after these
        end_paths(batch);
        bounce(batch, kernels);
    }
    batch->ray_count = 0;
}
