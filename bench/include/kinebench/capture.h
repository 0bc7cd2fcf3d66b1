// Records an engine's boxes, rays, queries and level in a file, for `kinebench run --capture`.
// Copy this header into the engine. It is C99 and C++, needs only the standard library, and
// allocates nothing. docs/captures.md describes the file, and what is timed on it.
//
//     kb_capture_writer writer;
//     kb_capture_open(&writer, "game.kbcap");
//     kb_capture_mesh(&writer, vertices, vertex_count, indices, triangle_count);
//     each frame: any boxes, rays and queries, in any order; then kb_capture_end_frame(&writer);
//     kb_capture_close(&writer);
//
// One thread at a time may use a writer. After a failure, or once it is closed, calls do nothing.
// So only the result of kb_capture_close needs a check.
#ifndef KINEBENCH_CAPTURE_H
#define KINEBENCH_CAPTURE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define KB_CAPTURE_MAGIC "\211KBCAP\r\n"
#define KB_CAPTURE_VERSION 1U
// A writer fails here. Its file then reads like that of a crashed game.
#define KB_CAPTURE_MAX_BYTES 0x40000000U

// The first word of each record.
enum kb_capture_tag {
    KB_CAPTURE_MESH = 1,
    KB_CAPTURE_BOX = 2,
    KB_CAPTURE_RAY = 3,
    KB_CAPTURE_SIGHT_RAY = 4,
    KB_CAPTURE_SPHERE_QUERY = 5,
    KB_CAPTURE_BOX_QUERY = 6,
    KB_CAPTURE_END_OF_FRAME = 7,
    KB_CAPTURE_END_OF_FILE = 8
};

// The members are private. All zeros is a closed writer.
typedef struct kb_capture_writer {
    FILE *stream;
    long start;     // of the capture in the stream; negative if the stream cannot seek
    uint32_t bytes; // written so far
    bool is_writing, owns_stream, has_open_frame;
} kb_capture_writer;

// Private: writes integers or floats of 32 bits, least significant byte first.
static inline void kb_capture_put(kb_capture_writer *writer, const void *values, uint32_t count) {
    const uint32_t one = 1;
    unsigned char bytes[4];
    memcpy(bytes, &one, 4);
    const bool is_little_endian = bytes[0] == 1;
    if (count > (KB_CAPTURE_MAX_BYTES - writer->bytes) / 4)
        writer->is_writing = false;
    if (!writer->is_writing || count == 0)
        return;
    writer->bytes += 4 * count;
    if (is_little_endian) {
        writer->is_writing = fwrite(values, 4, count, writer->stream) == count;
        return;
    }
    const unsigned char *source;
    memcpy(&source, &values, sizeof source); // needs no cast, in either language
    for (size_t i = 0; i / 4 < count && writer->is_writing; i++)
        writer->is_writing = fputc(source[i ^ 3], writer->stream) != EOF;
}

// Private.
static inline void kb_capture_put_word(kb_capture_writer *writer, uint32_t word) {
    kb_capture_put(writer, &word, 1);
}

// Private: the start of a record of the present frame.
static inline void kb_capture_put_item(kb_capture_writer *writer, uint32_t tag) {
    writer->has_open_frame = true;
    kb_capture_put_word(writer, tag);
}

// Private: hands what is written to the system, where it outlives a crash of the program.
static inline bool kb_capture_flush(kb_capture_writer *writer) {
    writer->is_writing = writer->is_writing && fflush(writer->stream) == 0;
    return writer->is_writing;
}

// Starts a capture on a binary stream, such as a pipe. Closing the writer leaves the stream open.
static inline bool kb_capture_open_stream(kb_capture_writer *writer, FILE *stream) {
    memset(writer, 0, sizeof *writer);
    if (!stream)
        return false;
    writer->stream = stream;
    writer->start = ftell(stream);
    writer->bytes = 8;
    writer->is_writing = fwrite(KB_CAPTURE_MAGIC, 8, 1, stream) == 1;
    kb_capture_put_word(writer, KB_CAPTURE_VERSION);
    kb_capture_put_word(writer, 0); // the size, which only a closed capture has
    return kb_capture_flush(writer);
}

static inline bool kb_capture_open(kb_capture_writer *writer, const char *path) {
    FILE *stream;
#ifdef _MSC_VER
    fopen_s(&stream, path, "wb");
#else
    stream = fopen(path, "wb");
#endif
    const bool opened = kb_capture_open_stream(writer, stream);
    if (stream)
        writer->owns_stream = true;
    return opened;
}

// Adds static triangles to the level, which is the same in all frames. `vertices` has x, y and z
// for each vertex, in world space. `indices` has three of those vertices for each triangle.
static inline void kb_capture_mesh(kb_capture_writer *writer, const float *vertices,
                                   uint32_t vertex_count, const uint32_t *indices,
                                   uint32_t triangle_count) {
    if (vertex_count > KB_CAPTURE_MAX_BYTES / 12 || triangle_count > KB_CAPTURE_MAX_BYTES / 12)
        writer->is_writing = false;
    kb_capture_put_word(writer, KB_CAPTURE_MESH);
    kb_capture_put_word(writer, vertex_count);
    kb_capture_put_word(writer, triangle_count);
    kb_capture_put(writer, vertices, 3 * vertex_count);
    kb_capture_put(writer, indices, 3 * triangle_count);
}

// The same for one triangle, whatever the layout of the engine's meshes.
static inline void kb_capture_triangle(kb_capture_writer *writer, const float a[3],
                                       const float b[3], const float c[3]) {
    const float vertices[9] = {a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2]};
    const uint32_t indices[3] = {0, 1, 2};
    kb_capture_mesh(writer, vertices, 3, indices, 1);
}

// A body's AABB in this frame. Give a body the same `id` in every frame: that lets a broadphase
// which keeps a tree move the box, where it would otherwise remove one and add another.
static inline void kb_capture_box(kb_capture_writer *writer, uint32_t id, const float low[3],
                                  const float high[3]) {
    kb_capture_put_item(writer, KB_CAPTURE_BOX);
    kb_capture_put_word(writer, id);
    kb_capture_put(writer, low, 3);
    kb_capture_put(writer, high, 3);
}

// Asks for the closest hit on the level. The direction may have any length but 0. The range is a
// distance, and may be infinite.
static inline void kb_capture_ray(kb_capture_writer *writer, const float origin[3],
                                  const float direction[3], float range) {
    kb_capture_put_item(writer, KB_CAPTURE_RAY);
    kb_capture_put(writer, origin, 3);
    kb_capture_put(writer, direction, 3);
    kb_capture_put(writer, &range, 1);
}

// The same, but it only asks whether there is a hit, as a test for a line of sight does.
static inline void kb_capture_sight_ray(kb_capture_writer *writer, const float origin[3],
                                        const float direction[3], float range) {
    kb_capture_put_item(writer, KB_CAPTURE_SIGHT_RAY);
    kb_capture_put(writer, origin, 3);
    kb_capture_put(writer, direction, 3);
    kb_capture_put(writer, &range, 1);
}

// Asks which of this frame's boxes a sphere touches.
static inline void kb_capture_sphere_query(kb_capture_writer *writer, const float centre[3],
                                           float radius) {
    kb_capture_put_item(writer, KB_CAPTURE_SPHERE_QUERY);
    kb_capture_put(writer, centre, 3);
    kb_capture_put(writer, &radius, 1);
}

// The same for an axis-aligned box.
static inline void kb_capture_box_query(kb_capture_writer *writer, const float centre[3],
                                        const float half_extents[3]) {
    kb_capture_put_item(writer, KB_CAPTURE_BOX_QUERY);
    kb_capture_put(writer, centre, 3);
    kb_capture_put(writer, half_extents, 3);
}

// From here on, the frame survives a crash of the game. False once the writer has failed.
static inline bool kb_capture_end_frame(kb_capture_writer *writer) {
    writer->has_open_frame = false;
    kb_capture_put_word(writer, KB_CAPTURE_END_OF_FRAME);
    return kb_capture_flush(writer);
}

// Ends the last frame, if need be, and the capture. False if anything could not be written.
static inline bool kb_capture_close(kb_capture_writer *writer) {
    if (writer->has_open_frame)
        kb_capture_end_frame(writer);
    kb_capture_put_word(writer, KB_CAPTURE_END_OF_FILE);
    if (kb_capture_flush(writer) && writer->start >= 0) {
        const uint32_t size = writer->bytes;
        const long end = ftell(writer->stream);
        writer->bytes = 12; // where the size goes
        writer->is_writing = fseek(writer->stream, writer->start + 12, SEEK_SET) == 0;
        kb_capture_put_word(writer, size);
        writer->is_writing = writer->is_writing && fseek(writer->stream, end, SEEK_SET) == 0;
    }
    bool written = kb_capture_flush(writer);
    if (writer->owns_stream && fclose(writer->stream) != 0)
        written = false;
    memset(writer, 0, sizeof *writer);
    return written;
}

#endif
