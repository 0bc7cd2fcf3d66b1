// A game that makes every call of <kinebench/capture.h>. As C and as C++, it writes game.kbcap.
#pragma once

#include <kinebench/capture.h>

static inline bool record_game(kb_capture_writer *writer) {
    const float floor[12] = {-8, 0, -8, -8, 0, 8, 8, 0, 8, 8, 0, -8};
    const uint32_t indices[6] = {0, 1, 2, 0, 2, 3};
    const float a[3] = {4, 0, -8}, b[3] = {4, 8, 0}, c[3] = {4, 0, 8};
    const float zero[3] = {0, 0, 0}, one[3] = {1, 1, 1}, two[3] = {2, 2, 2}, three[3] = {3, 3, 3};
    const float down[3] = {0, -2, 0}, east[3] = {1, 0, 0};
    kb_capture_mesh(writer, floor, 4, indices, 2);
    kb_capture_triangle(writer, a, b, c);
    kb_capture_box(writer, 7, zero, one);
    kb_capture_box(writer, 9, one, two);
    kb_capture_ray(writer, two, down, 50);
    kb_capture_sight_ray(writer, one, east, 4);
    kb_capture_sphere_query(writer, three, 2);
    const bool fine = kb_capture_end_frame(writer);
    kb_capture_box(writer, 9, two, three);
    kb_capture_box_query(writer, two, one);
    return kb_capture_close(writer) && fine;
}

static inline bool record_game_at(const char *path) {
    kb_capture_writer writer;
    return kb_capture_open(&writer, path) && record_game(&writer);
}

static inline bool record_game_on(FILE *stream) {
    kb_capture_writer writer;
    return kb_capture_open_stream(&writer, stream) && record_game(&writer);
}
