// How many substeps the ropes need. With h = dt/n, the rules ω·h <= 0.5 and γ·h <= 1 are
//
//   n² >= Σ 8·dt²·k/m    and    n >= Σ 2·dt·c/m
//
// over all the springs of one mass. Each term is a load. Loads are rounded up to whole units and
// summed as integers, so taking a rope off undoes putting it on exactly, however often ropes come
// and go. A count of the masses that need each n gives the world's need without a pass over them.
//
// A rope that is tied off a body's centre also turns it, so the point's effective mass is less than
// the body's. That makes a second, "turning" demand. Automatic substeps meet it, up to their limit,
// but no rope is refused for it: springs/chains_torque.c keeps the body calm where it is not met.
#include "geometry/shapes.h"
#include "world/state.h"

#define DEFAULT_SUBSTEPS 4U
#define UNITS 0x1p18                // to a load of 1
#define MOST_UNITS (0x1p21 * UNITS) // is past KB_MAX_SUBSTEPS², and KB_MAX_ITEMS of it fit 64 bits

typedef struct load {
    double stiffness, damping; // in units
} load;

// Of one of the rope's springs on a mass.
static load load_on(const kb_world *world, const kb_rope_def *def, double mass) {
    double dt = world->def.dt, scale = def->segments / mass * UNITS;
    return (load){ceil(8 * dt * dt * def->stiffness * scale),
                  ceil(2 * dt * ((double)def->damping + def->tangential_damping) * scale)};
}

// What an arm adds to the inverse effective mass of a body of unit mass, in the worst direction.
// That is the largest eigenvalue of [r]ᵀ·I⁻¹·[r], where [r] is the matrix of the cross product with
// the arm. One eigenvalue is 0, so the other two are the roots of a quadratic.
static double turning_inverse_mass(const kb_world *world, uint32_t body, kb_vec3 arm) {
    kb_form form = kb_form_of(&world->bodies, body);
    kb_vec3 inertia = kb_shape_table[form.shape].unit_inertia(&form);
    double a = 1.0 / inertia.x, b = 1.0 / inertia.y, c = 1.0 / inertia.z;
    double x = (double)arm.x * arm.x, y = (double)arm.y * arm.y, z = (double)arm.z * arm.z;
    double sum = a * (y + z) + b * (x + z) + c * (x + y);
    double product = (x + y + z) * (b * c * x + a * c * y + a * b * z);
    return (sum + sqrt(fmax(sum * sum - 4 * product, 0))) / 2;
}

// Adds a load to a sum, or takes it off. One that has overflowed counts as MOST_UNITS.
static void count_load(uint64_t *sum, double units, bool adding) {
    uint64_t whole = (uint64_t)fmin(units, MOST_UNITS);
    *sum += adding ? whole : -whole;
}

static uint32_t substeps_for(load sum) {
    double n = ceil(fmax(sqrt(sum.stiffness / UNITS), sum.damping / UNITS));
    return n < UINT32_MAX ? (uint32_t)n : UINT32_MAX;
}

static uint32_t substeps_for_nodes(const kb_world *world, const kb_rope_def *def) {
    if (def->segments == 1)
        return 0;
    // Two springs on a node load it as one spring loads half its mass.
    return substeps_for(load_on(world, def, 0.5 * def->mass / (def->segments - 1)));
}

uint32_t kb_substeps_allowed(const kb_world *world) {
    return world->def.substeps ? world->def.substeps : KB_MAX_SUBSTEPS;
}

uint32_t kb_substeps_to_take(const kb_world *world) {
    uint32_t asked = kb_max_u32(world->tallies.needed.highest, world->tallies.turning.highest);
    return world->def.substeps ? world->def.substeps : kb_max_u32(DEFAULT_SUBSTEPS, asked);
}

uint32_t kb_substeps_for_body(const kb_world *world, uint32_t body) {
    const kb_body_record *record = &world->bodies.record[body];
    return substeps_for((load){(double)record->stiffness_load + record->proposed_stiffness,
                               (double)record->damping_load + record->proposed_damping});
}

// Changes what one mass, or one rope's nodes, ask of the world. 0 asks nothing.
static void set_demand(kb_demand *all, uint16_t *demand, uint32_t substeps) {
    all->masses[*demand] -= *demand > 0;
    all->masses[substeps] += substeps > 0;
    *demand = (uint16_t)substeps;
    uint32_t highest = kb_max_u32(all->highest, substeps);
    while (highest > 0 && all->masses[highest] == 0)
        highest--;
    all->highest = highest;
}

static bool is_dynamic(const kb_world *world, uint32_t body) {
    return world->bodies.record[body].type == KB_BODY_DYNAMIC;
}

static uint32_t substeps_for_turning(const kb_body_record *record) {
    if (record->turning_stiffness_load == 0 && record->turning_damping_load == 0)
        return 0;
    load sum = {(double)(record->stiffness_load + record->turning_stiffness_load),
                (double)(record->damping_load + record->turning_damping_load)};
    return kb_min_u32(substeps_for(sum), KB_MAX_SUBSTEPS);
}

void kb_refresh_demand(kb_world *world, uint32_t body) {
    kb_body_record *record = &world->bodies.record[body];
    bool dynamic = is_dynamic(world, body);
    set_demand(&world->tallies.needed, &record->substeps,
               dynamic ? kb_substeps_for_body(world, body) : 0);
    uint32_t turning = dynamic ? substeps_for_turning(record) : 0;
    if (turning != record->turning_substeps)
        set_demand(&world->tallies.turning, &record->turning_substeps, turning);
}

void kb_load_rope(kb_world *world, kb_rope *rope, bool adding) {
    const kb_rope_def *def = &rope->def;
    set_demand(&world->tallies.needed, &rope->node_substeps,
               adding ? substeps_for_nodes(world, def) : 0);
    for (uint32_t end = 0; end < kb_rope_end_count(def); end++) {
        uint32_t body = kb_rope_end_body(def, end);
        kb_body_record *record = &world->bodies.record[body];
        load one = load_on(world, def, record->mass);
        count_load(&record->stiffness_load, one.stiffness, adding);
        count_load(&record->damping_load, one.damping, adding);
        kb_vec3 arm = end == 0 ? def->body_anchor : def->anchor;
        if (!kb_is_zero(arm) && kb_is_solid(record->shape)) {
            double factor = fmin(turning_inverse_mass(world, body, arm), MOST_UNITS);
            count_load(&record->turning_stiffness_load, ceil(one.stiffness * factor), adding);
            count_load(&record->turning_damping_load, ceil(one.damping * factor), adding);
        }
        kb_refresh_demand(world, body);
    }
}

// Adds the rope to its bodies' proposed loads, and returns what its masses then need.
static uint32_t propose_rope(kb_world *world, const kb_rope_def *def) {
    uint32_t needed = substeps_for_nodes(world, def);
    for (uint32_t end = 0; end < kb_rope_end_count(def); end++) {
        uint32_t body = kb_rope_end_body(def, end);
        if (!is_dynamic(world, body))
            continue;
        kb_body_record *record = &world->bodies.record[body];
        load one = load_on(world, def, record->mass);
        record->proposed_stiffness += one.stiffness;
        record->proposed_damping += one.damping;
        needed = kb_max_u32(needed, kb_substeps_for_body(world, body));
    }
    return needed;
}

uint32_t kb_substeps_with_ropes(kb_world *world, const kb_rope_def *defs, uint32_t count,
                                uint32_t *worst) {
    uint32_t most = 0, neediest = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t needed = kb_can_attach(world, &defs[i]) ? propose_rope(world, &defs[i]) : 0;
        if (needed > most) {
            most = needed;
            neediest = i;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t end = 0; end < kb_rope_end_count(&defs[i]); end++) {
            kb_body_record *record = &world->bodies.record[kb_rope_end_body(&defs[i], end)];
            record->proposed_stiffness = record->proposed_damping = 0;
        }
    }
    if (worst)
        *worst = neediest;
    return kb_max_u32(1, kb_max_u32(most, world->tallies.needed.highest));
}
