// The scenes of contacts.pile and contacts.pyramid: 1 m boxes that must stand.
#include "workloads/contacts.h"
#include "workloads/inputs.h"
#include "workloads/streams.h"

#define WALL_SIDE 10U // boxes along a wall, and up it
#define PITCH 1.05F   // of the boxes of one row

static kb_status open_stacks(kb_blueprint *blueprint, uint32_t boxes, uint32_t lead_in) {
    kb_status status = kb_open_blueprint(blueprint, boxes + 1, 0);
    blueprint->stands = true;
    blueprint->lead_in = lead_in;
    return status;
}

static void append_box(kb_blueprint *blueprint, kb_vec3 centre) {
    kb_body_def box = kb_default_body_def();
    box.shape = KB_SHAPE_BOX;
    box.position = centre;
    kb_append_body(blueprint, box);
}

// The walls are built row by row. The seed moves whole walls, and never brings two into contact.
kb_status kb_generate_pile(kb_blueprint *blueprint, const kb_workload_setup *setup) {
    kb_status status = open_stacks(blueprint, setup->size, 10);
    if (status != KB_OK)
        return status;
    kb_random random = kb_open_stream(setup->seed, KB_STREAM_PILE);
    const kb_vec3 plot = {13, 0, 3.25F}; // four deep make a square
    uint32_t walls = (setup->size + WALL_SIDE * WALL_SIDE - 1) / (WALL_SIDE * WALL_SIDE);
    uint32_t across = 1;
    while (4 * across * across < walls)
        across++;
    float half = plot.x * (float)across / 2;
    for (uint32_t wall = 0; wall < walls; wall++) {
        uint32_t line = wall / across;
        kb_vec3 corner = kb_random_point(&random, kb_v3(0.5F, 0.5F, 0.5F), kb_v3(1.5F, 0.5F, 1.5F));
        corner.x += plot.x * (float)(wall % across) - half;
        corner.z += plot.z * (float)line - half;
        for (uint32_t i = 0; i < WALL_SIDE * WALL_SIDE && blueprint->body_count < setup->size;
             i++) {
            uint32_t row = i / WALL_SIDE, column = i % WALL_SIDE;
            float along = PITCH * (float)column + (row % 2 ? 0.3F : 0);
            append_box(blueprint, kb_add(corner, kb_v3(along, (float)row, 0)));
        }
    }
    kb_append_body(blueprint, kb_floor(half + 5));
    return KB_OK;
}

// The layers are square, and each box rests on four of the layer below. The top is left unfinished
// when the boxes run out. The seed moves each box by up to a centimetre.
kb_status kb_generate_pyramid(kb_blueprint *blueprint, const kb_workload_setup *setup) {
    kb_status status = open_stacks(blueprint, setup->size, 40);
    if (status != KB_OK)
        return status;
    kb_random random = kb_open_stream(setup->seed, KB_STREAM_PILE);
    uint32_t base = 0;
    for (uint32_t room = 0; room < setup->size; room += base * base)
        base++;
    // Contacts are springs, and both their number and their load grow with the height.
    blueprint->give = 1e-4F * (float)(base * base);
    for (uint32_t side = base; side > 0; side--) {
        float edge = -PITCH * (float)(side - 1) / 2, height = (float)(base - side) + 0.5F;
        for (uint32_t i = 0; i < side * side && blueprint->body_count < setup->size; i++) {
            uint32_t row = i / side, column = i % side;
            kb_vec3 even = {edge + PITCH * (float)column, height, edge + PITCH * (float)row};
            kb_vec3 shift =
                kb_random_point(&random, kb_v3(-0.01F, 0, -0.01F), kb_v3(0.01F, 0, 0.01F));
            append_box(blueprint, kb_add(even, shift));
        }
    }
    kb_append_body(blueprint, kb_floor(PITCH * (float)base / 2 + 5));
    return KB_OK;
}
