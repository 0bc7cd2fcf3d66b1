// From links to blocks of lanes.
//
// An island is a set of dynamic bodies that solved links connect. Within it, each link takes the
// first colour that neither of its bodies has yet, so links of one colour can be solved at once.
// Colours depend on the island alone: which islands share a group changes no result.
//
// A light body between a heavy one and a wall passes on only its own small share of each impulse,
// so the heavy one would sink through it. The links of such a squeezed body get colours of their
// own, which the solver repeats. So do those of a box that lands on a mesh: if one triangle had its
// way before the others, the box would tip, and friction would throw it sideways.
//
// One thread finds the islands and deals them into groups. Each group is then a job.
#include "contacts/store.h"

#include <string.h>

#define BATCH_LINKS 384U      // a group closes once it has this many; its rows then fit an L2 cache
#define LARGE_LINKS 1536U     // an island with more is spread over the workers
#define SQUEEZING_RATIO 16.0F // of masses

typedef struct node {
    uint32_t root;         // the lowest body of its island
    uint32_t links, walls; // of the island, at its root; the second are among the first
    uint32_t group, slot;  // if it is solved
    uint32_t colours;
    bool awake, roped; // of the island, at its root
    bool squeezed;
} node;

static uint32_t find_root(node *nodes, uint32_t i) {
    while (nodes[i].root != i)
        i = nodes[i].root = nodes[nodes[i].root].root;
    return i;
}

static void reset_nodes(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    node *nodes = context;
    for (uint32_t i = begin; i < end; i++)
        nodes[i] = (node){.root = i};
}

static void wake_for_lost(kb_contacts *contacts, kb_link *link) {
    const kb_body_tag *tags = contacts->bodies.tag;
    link->flags &= (uint8_t)~KB_LINK_LOST;
    if ((tags[link->a].flags | tags[link->b].flags) & KB_ASLEEP) {
        kb_wake_body(contacts, link->a);
        kb_wake_body(contacts, link->b);
    }
}

static void join_bodies(kb_world *world, node *nodes) {
    kb_contacts *contacts = world->contacts;
    const kb_body_tag *tags = contacts->bodies.tag;
    const float *lightness = world->bodies.inverse_mass;
    kb_link *links = contacts->links.data;
    for (uint32_t i = 0, count = contacts->link_count; i < count; i++) {
        if (links[i].flags & KB_LINK_LOST)
            wake_for_lost(contacts, &links[i]);
        if (!(links[i].flags & KB_LINK_SOLVED))
            continue;
        uint32_t a = links[i].a, b = links[i].b;
        nodes[a].links++;
        if (!tags[b].dynamic) {
            nodes[a].walls++;
            nodes[a].squeezed |= kb_is_landing(contacts, &links[i]);
            if (tags[b].flags & KB_DISTURBS)
                kb_wake_body(contacts, a);
            continue;
        }
        if (lightness[a] != lightness[b]) {
            nodes[a].squeezed |= lightness[a] > SQUEEZING_RATIO * lightness[b];
            nodes[b].squeezed |= lightness[b] > SQUEEZING_RATIO * lightness[a];
        }
        a = find_root(nodes, a);
        b = find_root(nodes, b);
        nodes[kb_max_u32(a, b)].root = kb_min_u32(a, b);
    }
}

static void sum_islands(const kb_contacts *contacts, node *nodes) {
    const kb_body_tag *tags = contacts->bodies.tag;
    for (uint32_t i = 0, count = contacts->body_count; i < count; i++) {
        node *root = &nodes[i];
        if (root->root != i) {
            nodes[i].root = nodes[root->root].root;
            root = &nodes[nodes[i].root];
            root->links += nodes[i].links;
            root->walls += nodes[i].walls;
        }
        root->awake |= !(tags[i].flags & KB_RESTED);
        root->roped |= (tags[i].flags & KB_ROPED) != 0;
    }
}

// Each link to a wall gets a solver body of its own, so that no two lanes ever write the same.
static uint32_t choose_group(kb_plan *plan, const node *root) {
    kb_group *groups = plan->groups.data;
    uint32_t chosen = plan->group_count - 1;
    if (root->roped || root->links > LARGE_LINKS) {
        chosen = 0;
    } else if (chosen == 0 || groups[chosen].links >= BATCH_LINKS) {
        chosen = plan->group_count++;
        groups[chosen] = (kb_group){.slots = 1};
    }
    plan->roped |= root->roped;
    groups[chosen].links += root->links;
    groups[chosen].slots += root->walls;
    return chosen;
}

// Lists the bodies to solve in `solved`, and returns how many there are.
static uint32_t group_islands(kb_contacts *contacts, node *nodes, uint32_t *solved) {
    kb_plan *plan = &contacts->plan;
    kb_group *groups = plan->groups.data;
    kb_body_tag *tags = contacts->bodies.tag;
    groups[0] = (kb_group){.slots = 1};
    plan->group_count = 1;
    plan->roped = false;
    kb_contact_info info = {0};
    uint32_t solved_count = 0;
    for (uint32_t i = 0, count = contacts->body_count; i < count; i++) {
        node *root = &nodes[nodes[i].root];
        tags[i].flags &= (uint8_t) ~(KB_ASLEEP | KB_IN_CONTACT);
        if (root->links == 0)
            continue;
        // An island that nothing holds is drifting, and sleep would take its momentum.
        if (!root->awake && (root->walls || root->roped)) {
            tags[i].flags |= KB_IN_CONTACT | KB_ASLEEP;
            info.sleeping++;
            continue;
        }
        tags[i].flags |= KB_IN_CONTACT;
        if (root == &nodes[i]) {
            root->group = choose_group(plan, root);
            info.islands++;
            info.manifolds += root->links;
        }
        nodes[i].group = root->group;
        nodes[i].slot = ++groups[root->group].bodies;
        solved[solved_count++] = i;
    }
    contacts->info = info;
    return solved_count;
}

static kb_status place_bodies(kb_world *world, const uint32_t *solved, uint32_t count) {
    kb_plan *plan = &world->contacts->plan;
    const node *nodes = plan->nodes.data;
    kb_group *groups = plan->groups.data;
    uint32_t total = 0;
    for (kb_group *group = groups; group < groups + plan->group_count; group++) {
        group->slots += group->bodies;
        if (group->slots > INT32_MAX / KB_FLOATS_IN(kb_solver_body))
            return KB_OVER_LIMIT;
        group->first_slot = total;
        total += (uint32_t)kb_round_up(group->slots, KB_BLOCK);
    }
    KB_TRY(kb_reserve(&world->runtime, &plan->slots, total * sizeof(uint32_t)));
    uint32_t *slots = memset(plan->slots.data, 0xFF, total * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        slots[groups[nodes[solved[i]].group].first_slot + nodes[solved[i]].slot] = solved[i];
    return KB_OK;
}

static kb_link_range links_in_slot(const kb_contacts *contacts, const kb_group *group,
                                   uint32_t slot) {
    uint32_t body = ((const uint32_t *)contacts->plan.slots.data)[group->first_slot + slot];
    return kb_links_of(contacts, body, body + 1);
}

// Walls take colours from the far end. They are then solved last, and have the last word.
static uint32_t choose_colour(node *a, node *b, bool wall) {
    const uint32_t plain = (1U << KB_PLAIN_COLOURS) - 1, all = (1U << KB_COLOURS) - 1;
    uint32_t unused = ~(a->colours | b->colours) & all, colour = KB_COLOURS;
    unused &= (a->squeezed || b->squeezed) && unused > plain ? ~plain : plain;
    if (unused)
        colour = (uint32_t)(wall ? 31 - __builtin_clz(unused) : __builtin_ctz(unused));
    a->colours |= 1U << colour;
    if (!wall)
        b->colours |= 1U << colour;
    return colour;
}

static void colour_group(const kb_contacts *contacts, kb_group *group) {
    node *nodes = contacts->plan.nodes.data;
    const kb_collider *colliders = contacts->bodies.collider;
    uint32_t counts[KB_COLOURS + 1] = {0};
    bool springy = false;
    for (uint32_t slot = 1; slot <= group->bodies; slot++) {
        kb_link_range links = links_in_slot(contacts, group, slot);
        for (kb_link *link = links.begin; link < links.end; link++) {
            if (!(link->flags & KB_LINK_SOLVED))
                continue;
            link->colour = (uint8_t)choose_colour(&nodes[link->a], &nodes[link->b],
                                                  !contacts->bodies.tag[link->b].dynamic);
            counts[link->colour]++;
            springy |= colliders[link->a].restitution + colliders[link->b].restitution > 0;
        }
    }
    group->springy = springy;
    for (uint32_t colour = 0; colour <= KB_COLOURS; colour++)
        group->starts[colour + 1] =
            group->starts[colour] + (counts[colour] + KB_BLOCK - 1) / KB_BLOCK;
}

static void colour_groups(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_contacts *contacts = context;
    for (uint32_t i = begin; i < end; i++)
        colour_group(contacts, (kb_group *)contacts->plan.groups.data + i);
}

static kb_status place_blocks(kb_world *world) {
    kb_plan *plan = &world->contacts->plan;
    kb_group *groups = plan->groups.data;
    uint32_t blocks = 0;
    plan->batch_size = 0;
    for (uint32_t i = 0; i < plan->group_count; i++) {
        groups[i].first_block = blocks;
        blocks += groups[i].starts[KB_COLOURS + 1];
        if (i > 0 && kb_group_memory(&groups[i]) > plan->batch_size)
            plan->batch_size = kb_group_memory(&groups[i]);
    }
    const kb_runtime *runtime = &world->runtime;
    KB_TRY(kb_reserve(runtime, &plan->blocks, blocks * sizeof(kb_block_plan)));
    KB_TRY(kb_reserve(runtime, &plan->shared, kb_group_memory(&groups[0])));
    return kb_reserve(runtime, &plan->batches, plan->batch_size * runtime->scheduler.workers);
}

static void fill_group(const kb_contacts *contacts, const kb_group *group) {
    const node *nodes = contacts->plan.nodes.data;
    uint32_t *slots = (uint32_t *)contacts->plan.slots.data + group->first_slot;
    kb_block_plan *blocks = (kb_block_plan *)contacts->plan.blocks.data + group->first_block;
    memset(blocks, 0, group->starts[KB_COLOURS + 1] * sizeof *blocks);
    uint32_t filled[KB_COLOURS + 1] = {0}, last_wall = group->bodies;
    for (uint32_t slot = 1; slot <= group->bodies; slot++) {
        kb_link_range links = links_in_slot(contacts, group, slot);
        for (const kb_link *link = links.begin; link < links.end; link++) {
            if (!(link->flags & KB_LINK_SOLVED))
                continue;
            uint32_t b = nodes[link->b].slot;
            if (!contacts->bodies.tag[link->b].dynamic) {
                b = ++last_wall;
                slots[b] = link->b;
            }
            kb_block_plan *block =
                blocks + group->starts[link->colour] + filled[link->colour]++ / KB_BLOCK;
            uint32_t lane = block->count++;
            block->a[lane] = slot * KB_FLOATS_IN(kb_solver_body);
            block->b[lane] = b * KB_FLOATS_IN(kb_solver_body);
            block->link[lane] = (uint32_t)(link - (const kb_link *)contacts->links.data);
        }
    }
}

static void fill_groups(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_contacts *contacts = context;
    for (uint32_t i = begin; i < end; i++)
        fill_group(contacts, (const kb_group *)contacts->plan.groups.data + i);
}

kb_status kb_update_plan(kb_world *world) {
    kb_contacts *contacts = world->contacts;
    kb_plan *plan = &contacts->plan;
    const kb_runtime *runtime = &world->runtime;
    if (plan->group_count && !kb_is_pending(contacts, KB_PLAN_STALE))
        return KB_OK;
    kb_raise(contacts, KB_PLAN_STALE);
    uint32_t count = contacts->body_count;
    KB_TRY(kb_reserve(runtime, &plan->nodes, count * (sizeof(node) + sizeof(uint32_t))));
    KB_TRY(kb_reserve(runtime, &plan->groups,
                      (contacts->link_count / BATCH_LINKS + 2) * sizeof(kb_group)));
    node *nodes = plan->nodes.data;
    uint32_t *solved = (uint32_t *)(nodes + count);
    kb_run(runtime, count, 16 * KB_BODIES_PER_JOB, reset_nodes, nodes);
    join_bodies(world, nodes);
    sum_islands(contacts, nodes);
    KB_TRY(place_bodies(world, solved, group_islands(contacts, nodes, solved)));
    kb_run(runtime, plan->group_count, 1, colour_groups, contacts);
    KB_TRY(place_blocks(world));
    KB_TRY(kb_reserve(runtime, &contacts->events,
                      contacts->info.manifolds * sizeof(kb_contact_event)));
    kb_run(runtime, plan->group_count, 1, fill_groups, contacts);
    kb_lower(contacts, KB_PLAN_STALE);
    return KB_OK;
}
