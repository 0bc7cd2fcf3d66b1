#include "variants/checks/checks.h"

#include "geometry/bounds.h"

#include <stdio.h>

kb_checked_solid kb_solid_at(const kb_shapes *shapes, uint32_t body) {
    kb_vec3 axis = kb_view_vector(shapes->rotation, body);
    return (kb_checked_solid){
        .is_sphere = shapes->shape[body] == KB_SHAPE_SPHERE,
        .centre = kb_view_vector(shapes->position, body),
        .half = kb_view_vector(shapes->size, body),
        .axes = kb_quat_axes((kb_quat){axis.x, axis.y, axis.z, shapes->rotation[3][body]}),
    };
}

float kb_signed_distance(const kb_checked_solid *solid, kb_vec3 point) {
    kb_vec3 offset = kb_sub(point, solid->centre);
    if (solid->is_sphere)
        return kb_length(offset) - solid->half.x;
    kb_vec3 beyond = kb_sub(kb_abs(kb_to_local(solid->axes, offset)), solid->half);
    float most = kb_max(kb_max(beyond.x, beyond.y), beyond.z);
    return most < 0 ? most : kb_length(kb_highest(beyond, kb_v3(0, 0, 0)));
}

kb_point_text kb_write_point(kb_vec3 point) {
    kb_point_text text;
    snprintf(text.text, sizeof text.text, "(%.9g, %.9g, %.9g)", point.x, point.y, point.z);
    return text;
}
