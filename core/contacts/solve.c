// The order of the solver's passes. A batch runs them all on one worker, in that worker's memory;
// the shared group runs each as a parallel loop. Both go through the same code, to the same bits.
#include "contacts/store.h"

#include <string.h>

// Of a contact, in oscillations a substep; twice that against a wall. At 0.2 a wall of boxes
// shivers.
#define STIFFNESS 0.15F
#define MAX_HERTZ 60.0F
// More is not calmer: one pass cannot solve so firm a contact, and a tall frame then never rests.
#define DAMPING_RATIO 1.0F
#define MAX_TURN (KB_PI / 4) // of a box in one substep; beyond it, gaps are far from linear
#define TOUCH_GAP 0.0005F    // a contact begins under this, and ends over the next
#define PART_GAP 0.01F
#define BOUNCE_ROUNDS 16U  // at most
#define SQUEEZE_ROUNDS 16U // more relaxations a substep, for the colours of squeezed bodies

typedef struct run run;
typedef void stage_fn(const run *r, uint32_t begin, uint32_t end);

struct run {
    kb_world *world;
    const kb_group *group;
    kb_solver solver;
    bool parallel;
    uint32_t body_blocks, blocks;
    // Of the loop in progress: a kernel's pass, or else a stage of this file.
    kb_pass pass;
    stage_fn *stage;
    uint32_t first;
};

static size_t body_memory(const kb_group *group) {
    return kb_round_up(group->slots, KB_BLOCK) * sizeof(kb_solver_body);
}

size_t kb_group_memory(const kb_group *group) {
    return body_memory(group) + group->starts[KB_COLOURS + 1] * sizeof(kb_block);
}

static kb_softness softness(float hertz, float substep) {
    float omega = 2 * KB_PI * hertz, damping = 2 * DAMPING_RATIO + substep * omega;
    float firmness = substep * omega * damping;
    return (kb_softness){omega / damping, firmness / (1 + firmness)};
}

static run make_run(kb_world *world, uint32_t index, void *memory) {
    const kb_contacts *contacts = world->contacts;
    const kb_group *group = (const kb_group *)contacts->plan.groups.data + index;
    float substep = world->def.dt / (float)contacts->substeps;
    float hertz = kb_min(STIFFNESS / substep, MAX_HERTZ);
    return (run){.world = world,
                 .group = group,
                 .solver = {.bodies = memory,
                            .blocks = (kb_block *)((char *)memory + body_memory(group)),
                            .manifolds = contacts->manifolds.data,
                            .substep = substep,
                            .soft = {softness(hertz, substep), softness(2 * hertz, substep)}},
                 .parallel = index == 0,
                 .body_blocks = (group->slots + KB_BLOCK - 1) / KB_BLOCK,
                 .blocks = group->starts[KB_COLOURS + 1]};
}

static void run_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const run *r = context;
    if (r->stage)
        r->stage(r, r->first + begin, r->first + end);
    else
        kb_contact_kernels_for(r->world->runtime.isa)
            ->pass[r->pass](&r->solver, r->first + begin, r->first + end);
}

static void run_loop(run *r, stage_fn *stage, kb_pass pass, uint32_t begin, uint32_t end) {
    const uint32_t grain = 4;
    r->stage = stage;
    r->pass = pass;
    r->first = begin;
    if (r->parallel && end - begin > grain)
        kb_run(&r->world->runtime, end - begin, grain, run_range, r);
    else if (begin < end)
        run_range(r, 0, end - begin, 0);
}

static void run_stage(run *r, stage_fn *stage, uint32_t blocks) {
    run_loop(r, stage, KB_PASSES, 0, blocks);
}

// Lanes of the overflow may share bodies. The scalar kernels take them one after another.
static void run_colours(run *r, kb_pass pass) {
    const uint32_t *starts = r->group->starts;
    kb_contact_kernels_scalar.pass[pass](&r->solver, starts[KB_COLOURS], starts[KB_COLOURS + 1]);
    for (uint32_t colour = 0; colour < KB_COLOURS; colour++)
        run_loop(r, NULL, pass, starts[colour], starts[colour + 1]);
}

static void set_row(float row[4], kb_vec3 v) {
    row[0] = v.x;
    row[1] = v.y;
    row[2] = v.z;
}

static void load_body(const run *r, uint32_t index, kb_solver_body *body) {
    const kb_body_store *bodies = &r->world->bodies;
    const kb_contact_columns *columns = &r->world->contacts->bodies;
    *body = (kb_solver_body){.max_spin = 1, .rotation = kb_no_rotation(), .index = KB_NO_BODY};
    if (index == KB_NO_BODY || columns->tag[index].shape == KB_SHAPE_MESH)
        return;
    const kb_contact_body *start = &columns->start[index];
    const kb_collider *collider = &columns->collider[index];
    kb_body_tag tag = columns->tag[index];
    body->velocity = start->motion.velocity;
    body->spin = start->motion.angular_velocity;
    body->max_speed = r->world->contacts->speed_cap;
    body->max_spin = tag.dynamic && tag.shape == KB_SHAPE_BOX ? MAX_TURN / r->solver.substep : 1e9F;
    body->rotation = start->pose.rotation;
    body->anchor = collider->position;
    set_row(body->before_contacts[0], body->velocity);
    set_row(body->before_contacts[1], body->spin);
    set_row(body->shift, kb_sub(start->pose.position, collider->position));
    if (tag.shape == KB_SHAPE_BOX)
        set_row(body->turn, kb_turn_between(collider->rotation, start->pose.rotation));
    if (!tag.dynamic)
        return;
    body->index = index;
    set_row(body->acceleration[0], start->acceleration.velocity);
    set_row(body->acceleration[1], start->acceleration.angular_velocity);
    body->inverse_mass[0] = bodies->inverse_mass[index];
    body->inverse_mass[1] = tag.planar ? 0 : bodies->inverse_mass[index];
    kb_inverse_inertia inverse = kb_inverse_inertia_of(bodies, index, start->pose.rotation);
    memcpy(body->inverse_inertia, &inverse, sizeof inverse);
}

static void load_bodies(const run *r, uint32_t begin, uint32_t end) {
    const uint32_t *slots =
        (const uint32_t *)r->world->contacts->plan.slots.data + r->group->first_slot;
    for (uint32_t i = begin * KB_BLOCK; i < end * KB_BLOCK; i++)
        load_body(r, slots[i], &r->solver.bodies[i]);
}

static kb_vec3 position_of(const kb_solver_body *body) {
    return kb_add(body->anchor, kb_v3(body->shift[0], body->shift[1], body->shift[2]));
}

static void store_body(const run *r, const kb_solver_body *body) {
    kb_body_store *bodies = &r->world->bodies;
    kb_vec3 velocity = body->velocity;
    if (kb_dot(velocity, velocity) > body->max_speed * body->max_speed)
        velocity = kb_scale(velocity, body->max_speed / kb_length(velocity));
    kb_quat q = body->rotation;
    // Masses or sizes at the ends of a float's range can overflow. The body then moves freely.
    if (!isfinite(kb_dot(velocity, body->spin) + body->shift[0] + body->shift[1] + body->shift[2] +
                  q.w))
        return;
    kb_put3(bodies->position, body->index, kb_without_minus_zero(position_of(body)));
    kb_put4(bodies->rotation, body->index,
            (kb_quat){q.x + 0.0F, q.y + 0.0F, q.z + 0.0F, q.w + 0.0F});
    kb_put3(bodies->velocity, body->index, kb_without_minus_zero(velocity));
    kb_put3(bodies->angular_velocity, body->index, kb_without_minus_zero(body->spin));
    if (!(bodies->flags[body->index] & KB_FLAG_SPINNING) && !kb_is_zero(body->spin))
        bodies->flags[body->index] |= KB_FLAG_SPINNING;
}

static void store_bodies(const run *r, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin * KB_BLOCK; i < end * KB_BLOCK; i++)
        if (r->solver.bodies[i].index != KB_NO_BODY)
            store_body(r, &r->solver.bodies[i]);
}

static bool is_roped(const run *r, const kb_solver_body *body) {
    return body->index != KB_NO_BODY &&
           (r->world->contacts->bodies.tag[body->index].flags & KB_ROPED);
}

static void store_roped_bodies(const run *r, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin * KB_BLOCK; i < end * KB_BLOCK; i++)
        if (is_roped(r, &r->solver.bodies[i]))
            store_body(r, &r->solver.bodies[i]);
}

// The world has just taken a substep. What it did to a roped body's velocity is its acceleration.
static void take_rope_forces(const run *r, uint32_t begin, uint32_t end) {
    const kb_body_store *bodies = &r->world->bodies;
    for (uint32_t i = begin * KB_BLOCK; i < end * KB_BLOCK; i++) {
        kb_solver_body *body = &r->solver.bodies[i];
        if (!is_roped(r, body))
            continue;
        kb_vec3 velocity = kb_get3(bodies->velocity, body->index);
        kb_vec3 rate = kb_scale(kb_sub(velocity, body->velocity), 1 / r->solver.substep);
        // Any move beyond its velocity's is a rope at its max_length putting it back.
        kb_vec3 put_back = kb_sub(kb_get3(bodies->position, body->index),
                                  kb_add_scaled(position_of(body), velocity, r->solver.substep));
        if (bodies->record[body->index].planar)
            rate.z = put_back.z = 0;
        set_row(body->acceleration[0], rate);
        set_row(body->shift,
                kb_add(kb_v3(body->shift[0], body->shift[1], body->shift[2]), put_back));
    }
}

static const kb_block_plan *block_plan(const run *r, uint32_t block) {
    return (const kb_block_plan *)r->world->contacts->plan.blocks.data + r->group->first_block +
           block;
}

static void load_blocks(const run *r, uint32_t begin, uint32_t end) {
    const kb_link *links = r->world->contacts->links.data;
    for (uint32_t i = begin; i < end; i++) {
        const kb_block_plan *plan = block_plan(r, i);
        kb_block *block = &r->solver.blocks[i];
        memcpy(block->a, plan->a, sizeof block->a);
        memcpy(block->b, plan->b, sizeof block->b);
        block->count = plan->count;
        for (uint32_t lane = 0; lane < KB_BLOCK; lane++)
            block->manifold[lane] = links[plan->link[lane < plan->count ? lane : 0]].manifold *
                                    KB_FLOATS_IN(kb_manifold);
    }
    kb_contact_kernels_for(r->world->runtime.isa)->pass[KB_PASS_PREPARE](&r->solver, begin, end);
}

static void store_blocks(const run *r, uint32_t begin, uint32_t end) {
    kb_contacts *contacts = r->world->contacts;
    kb_contact_kernels_for(r->world->runtime.isa)->pass[KB_PASS_KEEP](&r->solver, begin, end);
    bool began = false;
    for (uint32_t i = begin; i < end; i++) {
        const kb_block_plan *plan = block_plan(r, i);
        for (uint32_t lane = 0; lane < plan->count; lane++) {
            kb_link *link = (kb_link *)contacts->links.data + plan->link[lane];
            bool touched = link->flags & KB_LINK_TOUCHED;
            bool touching = r->solver.blocks[i].nearest[lane] < (touched ? PART_GAP : TOUCH_GAP);
            link->flags =
                (uint8_t)((link->flags & ~KB_LINK_TOUCHING) | (touching ? KB_LINK_TOUCHING : 0));
            began |= touching && !touched;
        }
    }
    kb_raise(contacts, began ? KB_CONTACTS_BEGAN : 0);
}

static void start_group(run *r) {
    run_stage(r, load_bodies, r->body_blocks);
    run_stage(r, load_blocks, r->blocks);
}

static void substep_group(run *r, uint32_t substep) {
    r->solver.last_substep = substep + 1 == r->world->contacts->substeps;
    run_loop(r, NULL, KB_PASS_ACCELERATE, 0, r->body_blocks);
    if (substep == 0)
        run_colours(r, KB_PASS_WARM_START);
    run_colours(r, KB_PASS_SOLVE);
    run_loop(r, NULL, KB_PASS_ADVANCE, 0, r->body_blocks);
    run_colours(r, KB_PASS_RELAX);
    const uint32_t *starts = r->group->starts;
    for (uint32_t i = 0; i < SQUEEZE_ROUNDS && starts[KB_PLAIN_COLOURS] < starts[KB_COLOURS]; i++)
        for (uint32_t colour = KB_PLAIN_COLOURS; colour < KB_COLOURS; colour++)
            run_loop(r, NULL, KB_PASS_RELAX, starts[colour], starts[colour + 1]);
}

static void finish_group(run *r) {
    atomic_uint bounced = r->group->springy;
    r->solver.bounced = &bounced;
    for (uint32_t round = 0; round < BOUNCE_ROUNDS && atomic_exchange(&bounced, false); round++)
        run_colours(r, KB_PASS_BOUNCE);
    r->solver.bounced = NULL;
    run_stage(r, store_blocks, r->blocks);
    run_stage(r, store_bodies, r->body_blocks);
}

static void step_group(run *r) {
    start_group(r);
    for (uint32_t i = 0; i < r->world->contacts->substeps; i++)
        substep_group(r, i);
    finish_group(r);
}

static void step_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    kb_world *world = context;
    const kb_plan *plan = &world->contacts->plan;
    for (uint32_t i = begin; i < end; i++) {
        run r = make_run(world, i + 1, (char *)plan->batches.data + worker * plan->batch_size);
        step_group(&r);
    }
}

void kb_start_solving(kb_world *world) {
    run shared = make_run(world, 0, world->contacts->plan.shared.data);
    if (world->contacts->plan.roped)
        start_group(&shared);
}

void kb_substep_contacts(kb_world *world, uint32_t substep) {
    run shared = make_run(world, 0, world->contacts->plan.shared.data);
    run_stage(&shared, take_rope_forces, shared.body_blocks);
    substep_group(&shared, substep);
    run_stage(&shared, store_roped_bodies, shared.body_blocks);
}

void kb_finish_solving(kb_world *world) {
    const kb_plan *plan = &world->contacts->plan;
    run shared = make_run(world, 0, plan->shared.data);
    if (plan->roped)
        finish_group(&shared);
    else if (shared.blocks)
        step_group(&shared);
    kb_run(&world->runtime, plan->group_count - 1, 1, step_batches, world);
}
