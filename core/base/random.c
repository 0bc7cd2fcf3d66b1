#include <kinebench/math.h>

uint64_t kb_random_bits(kb_random *random) {
    if (!random)
        return 0;
    uint64_t z = random->state += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

uint32_t kb_random_below(kb_random *random, uint32_t bound) {
    return (uint32_t)(((kb_random_bits(random) >> 32) * bound) >> 32);
}

float kb_random_between(kb_random *random, float low, float high) {
    return low + (high - low) * ((float)(kb_random_bits(random) >> 40) * 0x1p-24F);
}

// The sum of twelve uniform numbers (Irwin-Hall) has variance 1, and needs no logarithm from libm.
float kb_random_bell(kb_random *random) {
    float sum = 0;
    for (int i = 0; i < 12; i++)
        sum += kb_random_between(random, -0.5F, 0.5F);
    return sum;
}

kb_vec3 kb_random_point(kb_random *random, kb_vec3 low, kb_vec3 high) {
    float x = kb_random_between(random, low.x, high.x);
    float y = kb_random_between(random, low.y, high.y);
    return kb_v3(x, y, kb_random_between(random, low.z, high.z));
}

// Rejection sampling: a point in the unit ball has a uniform direction. Points near the centre are
// rejected too, because their direction is imprecise.
kb_vec3 kb_random_direction(kb_random *random) {
    if (!random)
        return kb_v3(0, 0, 1);
    for (;;) {
        kb_vec3 v = kb_random_point(random, kb_v3(-1, -1, -1), kb_v3(1, 1, 1));
        float squared = kb_dot(v, v);
        if (squared <= 1 && squared > 0.01F)
            return kb_normalize(v);
    }
}

kb_quat kb_random_rotation(kb_random *random) {
    if (!random)
        return kb_no_rotation();
    for (;;) {
        kb_vec3 v = kb_random_point(random, kb_v3(-1, -1, -1), kb_v3(1, 1, 1));
        float w = kb_random_between(random, -1, 1);
        float squared = kb_dot(v, v) + w * w;
        if (squared <= 1 && squared > 0.01F)
            return kb_quat_normalize((kb_quat){v.x, v.y, v.z, w});
    }
}
