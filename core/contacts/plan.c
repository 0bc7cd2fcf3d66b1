// From links to blocks of lanes.
//
// An island is a set of dynamic bodies that solved links connect. Within it, each link takes the
// first colour that neither of its bodies has yet, so links of one colour can be solved at once.
// Colours depend on the island alone: which islands share a group changes no result.
#include "contacts/store.h"

#include <string.h>

#define BATCH_LINKS 384U  // a group closes once it has this many; its rows then fit an L2 cache
#define LARGE_LINKS 1536U // an island with more is spread over the workers

typedef struct node {
    uint32_t root;  // the lowest body of its island
    uint32_t links; // of the island, at its root
    uint32_t group; // KB_NOWHERE if it is not solved
    uint32_t slot;
    uint32_t colours;
    bool awake, roped; // of the island, at its root
} node;

static uint32_t find_root(node *nodes, uint32_t i) {
    while (nodes[i].root != i)
        i = nodes[i].root = nodes[nodes[i].root].root;
    return i;
}

static void find_islands(kb_contacts *contacts, node *nodes) {
    const kb_body_tag *tags = contacts->bodies.tag;
    for (uint32_t i = 0; i < contacts->body_count; i++)
        nodes[i] = (node){.root = i, .group = KB_NOWHERE};
    kb_link *links = contacts->links.data;
    for (uint32_t i = 0; i < contacts->link_count; i++) {
        kb_link *link = &links[i];
        if ((link->flags & KB_LINK_LOST) &&
            ((tags[link->a].flags | tags[link->b].flags) & KB_ASLEEP)) {
            kb_wake_body(contacts, link->a);
            kb_wake_body(contacts, link->b);
        }
        link->flags &= (uint8_t)~KB_LINK_LOST;
        if (!(link->flags & KB_LINK_SOLVED))
            continue;
        nodes[link->a].links++;
        if (tags[link->b].dynamic) {
            uint32_t a = find_root(nodes, link->a), b = find_root(nodes, link->b);
            nodes[kb_max_u32(a, b)].root = kb_min_u32(a, b);
        } else if (tags[link->b].flags & KB_DISTURBS) {
            kb_wake_body(contacts, link->a);
        }
    }
    for (uint32_t i = 0; i < contacts->body_count; i++) {
        nodes[i].root = nodes[nodes[i].root].root;
        node *root = &nodes[nodes[i].root];
        root->links += root == &nodes[i] ? 0 : nodes[i].links;
        root->awake |= !(tags[i].flags & KB_RESTED);
        root->roped |= (tags[i].flags & KB_ROPED) != 0;
    }
}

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
    return chosen;
}

static void group_islands(kb_contacts *contacts, node *nodes) {
    kb_plan *plan = &contacts->plan;
    kb_group *groups = plan->groups.data;
    groups[0] = (kb_group){.slots = 1};
    plan->group_count = 1;
    plan->roped = false;
    contacts->info = (kb_contact_info){0};
    for (uint32_t i = 0; i < contacts->body_count; i++) {
        node *root = &nodes[nodes[i].root];
        uint8_t *flags = &contacts->bodies.tag[i].flags;
        *flags &= (uint8_t) ~(KB_ASLEEP | KB_IN_CONTACT);
        if (root->links == 0)
            continue;
        *flags |= KB_IN_CONTACT | (root->awake ? 0 : KB_ASLEEP);
        contacts->info.sleeping += !root->awake;
        if (!root->awake)
            continue;
        if (root == &nodes[i]) {
            root->group = choose_group(plan, root);
            contacts->info.islands++;
            contacts->info.manifolds += root->links;
        }
        nodes[i].group = root->group;
        nodes[i].slot = groups[root->group].slots++;
    }
}

static bool is_planned(const node *nodes, const kb_link *link) {
    return (link->flags & KB_LINK_SOLVED) && nodes[link->a].group != KB_NOWHERE;
}

// Walls take colours from the far end. They are then solved last, and have the last word. Each link
// to a wall gets a solver body of its own, so that no two lanes or threads ever write the same.
static void colour_links(kb_contacts *contacts, node *nodes) {
    kb_group *groups = contacts->plan.groups.data;
    kb_link *links = contacts->links.data;
    for (uint32_t i = 0; i < contacts->link_count; i++) {
        if (!is_planned(nodes, &links[i]))
            continue;
        node *a = &nodes[links[i].a], *b = &nodes[links[i].b];
        bool wall = b->group == KB_NOWHERE;
        uint32_t unused = ~(a->colours | b->colours) & ((1U << KB_COLOURS) - 1),
                 colour = KB_COLOURS;
        if (unused)
            colour = (uint32_t)(wall ? 31 - __builtin_clz(unused) : __builtin_ctz(unused));
        a->colours |= 1U << colour;
        b->colours |= wall ? 0 : 1U << colour;
        links[i].colour = (uint8_t)colour;
        groups[a->group].starts[colour + 1]++;
        groups[a->group].slots += wall;
    }
}

// Turns each colour's count of links into its first block, and makes room for everything.
static kb_status lay_out(kb_world *world) {
    kb_plan *plan = &world->contacts->plan;
    kb_group *groups = plan->groups.data;
    uint32_t slots = 0, blocks = 0;
    plan->batch_size = 0;
    for (uint32_t i = 0; i < plan->group_count; i++) {
        kb_group *group = &groups[i];
        for (uint32_t colour = 0; colour <= KB_COLOURS; colour++)
            group->starts[colour + 1] =
                group->starts[colour] + (group->starts[colour + 1] + KB_BLOCK - 1) / KB_BLOCK;
        if (group->slots > INT32_MAX / KB_FLOATS_IN(kb_solver_body))
            return KB_OVER_LIMIT;
        group->first_slot = slots;
        group->first_block = blocks;
        slots += (uint32_t)kb_round_up(group->slots, KB_BLOCK);
        blocks += group->starts[KB_COLOURS + 1];
        if (i > 0 && kb_group_memory(group) > plan->batch_size)
            plan->batch_size = kb_group_memory(group);
    }
    const kb_runtime *runtime = &world->runtime;
    KB_TRY(kb_reserve(runtime, &plan->slots, slots * sizeof(uint32_t)));
    KB_TRY(kb_reserve(runtime, &plan->blocks, blocks * sizeof(kb_block_plan)));
    KB_TRY(kb_reserve(runtime, &plan->shared, kb_group_memory(&groups[0])));
    KB_TRY(kb_reserve(runtime, &plan->batches, plan->batch_size * runtime->scheduler.workers));
    memset(plan->slots.data, 0xFF, slots * sizeof(uint32_t));
    memset(plan->blocks.data, 0, blocks * sizeof(kb_block_plan));
    return KB_OK;
}

static void fill_blocks(kb_contacts *contacts, const node *nodes) {
    kb_plan *plan = &contacts->plan;
    kb_group *groups = plan->groups.data;
    uint32_t *slots = plan->slots.data;
    for (uint32_t i = 0; i < plan->group_count; i++) {
        groups[i].next_wall = groups[i].slots;
        memset(groups[i].filled, 0, sizeof groups[i].filled);
    }
    for (uint32_t i = 0; i < contacts->body_count; i++)
        if (nodes[i].group != KB_NOWHERE)
            slots[groups[nodes[i].group].first_slot + nodes[i].slot] = i;
    const kb_link *links = contacts->links.data;
    for (uint32_t i = 0; i < contacts->link_count; i++) {
        const kb_link *link = &links[i];
        if (!is_planned(nodes, link))
            continue;
        kb_group *group = &groups[nodes[link->a].group];
        uint32_t b = nodes[link->b].slot;
        if (nodes[link->b].group == KB_NOWHERE) {
            b = --group->next_wall;
            slots[group->first_slot + b] = link->b;
        }
        kb_block_plan *block = (kb_block_plan *)plan->blocks.data + group->first_block +
                               group->starts[link->colour] +
                               group->filled[link->colour]++ / KB_BLOCK;
        uint32_t lane = block->count++;
        block->a[lane] = nodes[link->a].slot * KB_FLOATS_IN(kb_solver_body);
        block->b[lane] = b * KB_FLOATS_IN(kb_solver_body);
        block->link[lane] = i;
    }
}

kb_status kb_update_plan(kb_world *world) {
    kb_contacts *contacts = world->contacts;
    kb_plan *plan = &contacts->plan;
    const kb_runtime *runtime = &world->runtime;
    if (plan->group_count && !kb_is_pending(contacts, KB_PLAN_STALE))
        return KB_OK;
    kb_raise(contacts, KB_PLAN_STALE);
    KB_TRY(kb_reserve(runtime, &plan->nodes, contacts->body_count * sizeof(node)));
    KB_TRY(kb_reserve(runtime, &plan->groups,
                      (contacts->link_count / BATCH_LINKS + 2) * sizeof(kb_group)));
    find_islands(contacts, plan->nodes.data);
    group_islands(contacts, plan->nodes.data);
    colour_links(contacts, plan->nodes.data);
    KB_TRY(lay_out(world));
    KB_TRY(kb_reserve(runtime, &contacts->events,
                      contacts->info.manifolds * sizeof(kb_contact_event)));
    fill_blocks(contacts, plan->nodes.data);
    kb_lower(contacts, KB_PLAN_STALE);
    return KB_OK;
}
