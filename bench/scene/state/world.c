// The state file, and in it the world's bodies, sensors, ropes, joints, beams and queries.
#include "scene/state/writer.h"

#include <inttypes.h>

static void put_body(kb_writer *out, uint32_t index) {
    const kb_world *world = out->scene->now.world;
    kb_body_id id = kb_world_body_at(world, index);
    kb_body_state body;
    if (!kb_note_status(out, kb_world_get_bodies(world, &id, 1, &body)))
        return;
    kb_put_key(out, "type");
    fprintf(out->stream, "\"%s\"", kb_body_type_words[body.type]);
    kb_put_flag(out, "alive", body.alive);
    kb_put_block(out, id);
    kb_put_vector(out, "position", body.pose.position);
    kb_put_rotation(out, "rotation", body.pose.rotation);
    if (kb_world_body_columns(world).geometry[index])
        kb_put_vector(out, "centre_of_mass", body.centre_of_mass);
    kb_put_vector(out, "velocity", body.motion.velocity);
    kb_put_vector(out, "angular_velocity", body.motion.angular_velocity);
    kb_put_flag(out, "sleeping", body.sleeping);
}

// Debris is all that the world holds past the scene's own bodies.
static void put_debris(kb_writer *out, uint32_t first) {
    const kb_world *world = out->scene->now.world;
    uint32_t end = kb_world_body_columns(world).shapes.count, written = 0;
    kb_put(out, ",\n \"debris\": [");
    for (uint32_t index = first; index < end; index++) {
        if (kb_world_body_at(world, index).generation == 0)
            continue;
        kb_open_item(out, written++, KB_BODIES, index);
        put_body(out, index);
        kb_put(out, "}");
    }
    kb_put(out, "]");
}

static void put_joint(kb_writer *out, uint32_t index) {
    const kb_scene *scene = out->scene;
    kb_joint_state joint;
    if (!kb_note_status(
            out, kb_world_get_joints(scene->now.world, &scene->joint_ids.at[index], 1, &joint)))
        return;
    kb_joint_kind kind = scene->joints.at[index].kind;
    kb_put_text(out, "kind", kb_joint_kind_words[kind]);
    kb_put_flag(out, "attached", joint.attached);
    if (kind == KB_JOINT_BALL || kind == KB_JOINT_HINGE)
        kb_put_float(out, "angle", joint.position);
    if (kind == KB_JOINT_BALL)
        kb_put_float(out, "swing", joint.swing);
    if (kind == KB_JOINT_SLIDER || kind == KB_JOINT_DISTANCE)
        kb_put_float(out, "travel", joint.position);
    kb_put_float(out, "gap", joint.gap);
    kb_put_float(out, "force", kb_length(joint.force));
    kb_put_float(out, "torque", kb_length(joint.torque));
    kb_put_vector(out, "force_vector", joint.force);
    kb_put_vector(out, "torque_vector", joint.torque);
}

// Writes the bodies that are paired with `sensor`, and takes those pairs off the front of the list.
static void put_sensed(kb_writer *out, const char *key, uint32_t sensor, kb_body_pairs *rest) {
    kb_put_key(out, key);
    kb_put(out, "[");
    for (size_t written = 0; rest->count > 0 && rest->pairs->a.index == sensor; written++) {
        kb_put_separator(out, written);
        kb_put_name(out, KB_BODIES, rest->pairs->b.index);
        rest->pairs++;
        rest->count--;
    }
    kb_put(out, "]");
}

static void put_sensors(kb_writer *out) {
    const kb_u32_array *sensors = &out->scene->sensors;
    kb_sensor_events events = kb_world_sensor_events(out->scene->now.world);
    kb_put(out, ",\n \"sensors\": [");
    for (size_t i = 0; i < sensors->count; i++) {
        kb_open_item(out, i, KB_BODIES, sensors->at[i]);
        put_sensed(out, "bodies", sensors->at[i], &events.touching);
        put_sensed(out, "began", sensors->at[i], &events.began);
        put_sensed(out, "ended", sensors->at[i], &events.ended);
        kb_put(out, "}");
    }
    kb_put(out, "]");
}

static void put_rope(kb_writer *out, uint32_t index) {
    const kb_rope_id *ids = out->scene->rope_ids.at;
    kb_rope_state rope;
    if (!kb_note_status(out, kb_world_get_ropes(out->scene->now.world, ids + index, 1, &rope)))
        return;
    kb_put_flag(out, "attached", rope.attached);
    kb_put_float(out, "distance", rope.distance);
    kb_put_float(out, "tension", rope.tension);
    kb_put_float(out, "centrifugal", rope.centrifugal);
}

static void put_beam(kb_writer *out, uint32_t index) {
    const kb_paths *paths = &out->scene->paths;
    kb_put_paths(out, paths, paths->first_path[index], paths->first_path[index + 1]);
}

static void put_pairs(kb_writer *out, kb_pairs found) {
    kb_put(out, ", \"pairs\": [");
    for (size_t i = 0; i < found.count && !ferror(out->stream); i++) {
        kb_put_separator(out, i);
        kb_put_bodies(out, (const uint32_t[]){found.pairs[i].a, found.pairs[i].b}, 0, 2);
    }
    kb_put(out, "]");
}

static void put_query(kb_writer *out, uint32_t index) {
    const kb_scene *scene = out->scene;
    const kb_pair_query *pair_queries = scene->pair_queries.at;
    size_t next = out->pair_queries;
    if (next < scene->pair_queries.count && pair_queries[next].index == index) {
        put_pairs(out, pair_queries[out->pair_queries++].found);
        return;
    }
    if (out->sweeps < scene->sweeps.count && scene->sweep_indices.at[out->sweeps] == index) {
        kb_put_sweep_hit(out, &scene->sweep_hits.at[out->sweeps++]);
        return;
    }
    const uint32_t *first = scene->overlaps.first + (index - next - out->sweeps);
    kb_put_key(out, "bodies");
    kb_put_bodies(out, scene->overlaps.bodies, first[0], first[1] - first[0]);
}

bool kb_scene_write_state(const kb_scene *scene, FILE *stream, kb_error *error) {
    kb_writer out = {.scene = scene, .stream = stream};
    kb_scene_counts counts = kb_scene_count(scene);
    fprintf(stream,
            "{\"steps\": %" PRIu64 ", \"substeps\": %u, \"checksum\": \"%016" PRIx64
            "\", \"escaped\": %u",
            counts.steps, counts.substeps, kb_scene_checksum(scene), counts.escaped);
    kb_put_list(&out, "bodies", KB_BODIES, counts.bodies, put_body);
    put_debris(&out, counts.bodies);
    put_sensors(&out);
    kb_put_list(&out, "ropes", KB_ROPES, counts.ropes, put_rope);
    kb_put_list(&out, "joints", KB_JOINTS, counts.joints, put_joint);
    kb_put_list(&out, "beams", KB_BEAMS, counts.beams, put_beam);
    kb_put_list(&out, "queries", KB_QUERIES, counts.queries + counts.pair_queries + counts.sweeps,
                put_query);
    kb_put_rules(&out);
    kb_put(&out, "}\n");
    return kb_scene_check(scene, out.status, "the state", error);
}
