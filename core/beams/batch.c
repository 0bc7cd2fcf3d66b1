#include "beams/batch.h"

#include "beams/hits.h"

void kb_open_batch(kb_batch *batch, const kb_cast_setting *setting) {
    batch->setting = setting;
    batch->flying.count = batch->ray_count = batch->ring.count = 0;
    batch->segments = batch->rays_cast = 0;
}

// Writes the entry in any case, and keeps it if `wanted`, so that sorting flights takes no branch.
static void enlist(kb_flight_list *list, uint32_t number, const kb_flight *flight, bool wanted) {
    list->numbers[list->count] = number;
    list->ray_at[list->count] = flight->centre * KB_RAY_FLOATS;
    list->count += wanted;
}

static kb_squad squad_of(kb_batch *batch, kb_flight_list *list) {
    kb_pad_list(list->numbers, list->count);
    kb_pad_list(list->ray_at, list->count);
    return (kb_squad){batch->flights, batch->rays, list->numbers, list->ray_at, list->count};
}

static void add_point(const kb_batch *batch, const kb_flight *flight, kb_vec3 point,
                      uint32_t body) {
    kb_path *path = &batch->setting->paths[flight->path];
    uint32_t at = path->first + path->point_count++;
    batch->setting->points[at] = kb_add(point, kb_v3(0, 0, 0)); // which turns -0 into 0
    batch->setting->bodies[at] = body;
    path->hit_count += body != KB_NO_BODY;
}

static void start_segment(kb_batch *batch, kb_flight *flight) {
    flight->horizon = 0;
    flight->window = batch->setting->window;
    flight->limit = flight->range;
    kb_forget_hits(&batch->rays[flight->centre]);
    if (flight->ring > 0)
        kb_start_looking(flight, &batch->rays[flight->centre], &batch->ring);
}

void kb_launch(kb_batch *batch, const kb_beam *beam, kb_vec3 origin, kb_vec3 direction,
               uint32_t path) {
    if (batch->flying.count == KB_BATCH_FLIGHTS || batch->ray_count + beam->rays > KB_BATCH_RAYS)
        kb_fly(batch);
    uint16_t number = (uint16_t)batch->flying.count, centre = (uint16_t)batch->ray_count;
    kb_flight *flight = &batch->flights[number];
    // Field by field: most of the two records is written before it is read, and need not be
    // cleared.
    flight->radius = beam->rays > 1 ? beam->radius : 0;
    flight->witness = flight->point = origin;
    flight->range = beam->range;
    flight->pad = 0;
    flight->mirror = kb_v3(0, 0, 0);
    flight->path = path;
    flight->reflections = (uint16_t)beam->reflections;
    flight->centre = flight->first_cast = centre;
    flight->ring = (uint16_t)(beam->rays - 1);
    flight->cast_count = 1;
    flight->looking = false;

    kb_ray *ray = &batch->rays[centre];
    ray->origin = origin;
    ray->slop = kb_magnitude(origin) * KB_POSITION_SLOP;
    ray->direction = direction;
    ray->cutoff = beam->range;
    ray->skip = beam->skip < KB_MAX_ITEMS ? beam->skip : KB_NO_BODY;
    ray->layers = beam->layers;
    ray->flight = number;
    ray->leaves_mirror = ray->has_witness = ray->in_ring = ray->lost = false;

    batch->ray_count += beam->rays;
    add_point(batch, flight, origin, KB_NO_BODY);
    start_segment(batch, flight);
    enlist(&batch->flying, number, flight, true);
}

// Makes trials of the first visits, one for each ray being cast. Returns how many visits it took.
static uint32_t make_trials(kb_batch *batch, const uint32_t *visits, uint32_t count, bool all_thin,
                            uint32_t *trial_count) {
    _Static_assert((int)KB_SOLID_FLOATS == (int)KB_TRIANGLE_FLOATS, "one stride serves both");
    uint32_t *restrict ray_at = batch->trials.ray_at, *restrict item_at = batch->trials.item_at;
    if (all_thin) { // so each flight's one ray has the flight's number
        count = kb_min_u32(count, KB_TRIAL_STRIDE);
        for (size_t i = 0; i < count; i++) {
            ray_at[i] = kb_visit_probe(visits[i]) * KB_RAY_FLOATS;
            item_at[i] = kb_visit_target(visits[i]) * KB_SOLID_FLOATS;
        }
        return *trial_count = count;
    }
    enum {
        RUN = 8
    }; // written whole, so that the loop seldom depends on the count of rays
    size_t trials = 0;
    uint32_t taken = 0;
    for (; taken < count && trials < KB_TRIAL_STRIDE; taken++) {
        const kb_flight *flight = &batch->flights[kb_visit_probe(visits[taken])];
        uint32_t item = kb_visit_target(visits[taken]) * KB_SOLID_FLOATS;
        uint32_t rays = flight->cast_count, first = flight->first_cast;
        for (uint32_t run = 0; run < rays; run += RUN) {
            for (uint32_t i = 0; i < RUN; i++) {
                ray_at[trials + run + i] = (first + run) * KB_RAY_FLOATS + i * KB_RAY_FLOATS;
                item_at[trials + run + i] = item;
            }
        }
        trials += rays;
    }
    *trial_count = (uint32_t)trials;
    return taken;
}

static void sweep(kb_batch *batch, const kb_geometry *geometry, kb_trial_fn *try,
                  kb_offer_fn *offer, bool all_thin) {
    kb_walk_rays(&batch->walk, &geometry->tree, batch->setting->isa, batch->probes,
                 batch->flying.numbers, batch->flying.count);
    const uint32_t *visits;
    for (uint32_t count; (count = kb_walk_next_items(&batch->walk, &visits)) > 0;) {
        for (uint32_t i = 0; i < count; i++)
            __builtin_prefetch((const kb_solid *)geometry->records.data +
                               kb_visit_target(visits[i]));
        for (uint32_t i = 0, trials = 0; i < count;) {
            i += make_trials(batch, visits + i, count - i, all_thin, &trials);
            kb_pad_list(batch->trials.ray_at, trials);
            kb_pad_list(batch->trials.item_at, trials);
            uint32_t met = try(batch->rays, geometry->records.data, &batch->trials, trials);
            offer(batch->rays, batch->flights, geometry->records.data, &batch->trials, met);
        }
    }
}

static const kb_solid *solids_of(const kb_batch *batch) {
    return batch->setting->scenery.solids->records.data;
}

// Takes in what the last stretch found, and says whether that decides the segment.
static bool segment_is_over(kb_batch *batch, kb_flight *flight) {
    kb_ray *rays = &batch->rays[flight->centre];
    if (flight->ring == 0) {
        flight->limit = rays->cutoff;
        return flight->horizon >= flight->limit;
    }
    if (flight->looking) {
        kb_finish_looking(flight, rays);
        flight->horizon = 0;
        flight->window = batch->setting->window;
        return false;
    }
    flight->limit = kb_thick_limit(flight, rays, solids_of(batch));
    if (flight->horizon < flight->limit)
        return false;
    kb_elect_ray(flight, rays, solids_of(batch));
    return true;
}

// Leaves those that must search on in `flying`, and those that have hit something in `landed`.
static void sort_flights(kb_batch *batch) {
    kb_flight_list *flying = &batch->flying, *landed = &batch->landed;
    uint32_t count = flying->count;
    flying->count = landed->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = flying->numbers[i];
        kb_flight *flight = &batch->flights[number];
        kb_ray *ray = &batch->rays[flight->centre];
        bool over = segment_is_over(batch, flight), hit = kb_has_hit(ray);
        enlist(flying, number, flight, !over);
        enlist(landed, number, flight, over & hit);
        batch->segments += over;
        batch->rays_cast += (uint64_t)over * flight->cast_count;
        if (over & !hit)
            add_point(batch, flight, kb_add_scaled(ray->origin, ray->direction, flight->range),
                      KB_NO_BODY);
    }
}

static void bounce(kb_batch *batch, const kb_beam_kernels *kernels) {
    kb_flight_list *landed = &batch->landed;
    for (uint32_t i = 0; i < landed->count; i++) {
        kb_ray *ray = (kb_ray *)((float *)batch->rays + landed->ray_at[i]);
        if (kb_chosen_hit(ray, solids_of(batch)) != &ray->nearest)
            ray->nearest = ray->cleanest;
    }
    kernels->reflect(squad_of(batch, landed));
    for (uint32_t i = 0; i < landed->count; i++) {
        kb_flight *flight = &batch->flights[landed->numbers[i]];
        kb_ray *ray = &batch->rays[flight->centre];
        add_point(batch, flight, flight->point, ray->nearest.body);
        ray->skip = ray->nearest.item;
        ray->leaves_mirror = ray->has_witness = true;
        bool goes_on = (flight->reflections-- > 0) & (flight->range > 0);
        if (flight->ring == 0 || goes_on)
            start_segment(batch, flight);
        enlist(&batch->flying, landed->numbers[i], flight, goes_on);
    }
}

void kb_fly(kb_batch *batch) {
    const kb_cast_setting *setting = batch->setting;
    const kb_beam_kernels *kernels = kb_beam_kernels_for(setting->isa);
    bool all_thin = batch->ray_count == batch->flying.count;
    while (batch->flying.count > 0) {
        kernels->aim(squad_of(batch, &batch->flying), setting->ball, batch->probes);
        sweep(batch, setting->scenery.solids, kernels->try_solids, kb_offer_solids, all_thin);
        sweep(batch, setting->scenery.triangles, kernels->try_triangles, kb_offer_triangles,
              all_thin);
        sort_flights(batch);
        bounce(batch, kernels);
    }
    batch->ray_count = 0;
}
