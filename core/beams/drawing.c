#include <kinebench/beams.h>

float kb_path_length(const kb_vec3 *points, uint32_t count) {
    float length = 0;
    for (uint32_t i = 1; points && i < count; i++)
        length += kb_length(kb_sub(points[i], points[i - 1]));
    return length;
}

uint32_t kb_path_for_drawing(const kb_vec3 *points, uint32_t count, kb_vec3 muzzle, float offset,
                             kb_vec3 *drawn) {
    if (!points || !drawn || count == 0)
        return 0;
    for (uint32_t i = 0; i < count; i++)
        drawn[i] = i == 0 ? muzzle : points[i];
    for (; count > 1 && offset > 0; count--) {
        kb_vec3 back = kb_sub(drawn[count - 2], drawn[count - 1]);
        float length = kb_length(back);
        if (length > offset) {
            drawn[count - 1] = kb_add_scaled(drawn[count - 1], back, offset / length);
            break;
        }
        offset -= length;
    }
    return count;
}
