#include "scene/mesh_file.h"
#include "scene/obj.h"
#include "scenes.h"

#include <string.h>

#define CORNERS "v 0 0 5\nv 3 0 5\nv 0 2 5\n"

static bool parse(const char *text, size_t size, kb_triangles *obj, kb_error *error) {
    return kb_obj_parse("m.obj", text, size, &kb_heap, obj, error);
}

static void reads_one_triangle_however_it_is_written(void **state) {
    (void)state;
    const char *const texts[] = {
        CORNERS "f 1 2 3\n",
        "\xEF\xBB\xBFv 0 0 5\r\nv 3 0 5\r\nv 0 2 5\r\n\r\nf 1 2 3",
        "v 0 0 5\rv 3 0 5\rv 0 2 5\rf 1 2 3\r",
        "  v\t0. +0 .5e1 1\nv 3 0 5 0.1 0.2 0.3\nv 0 2E0 5 # top\nf  1   2\t3  \n",
        CORNERS "vt 0 1\nvn 0 0 1\nvp 1\nf 1/1 2//1 3/1/1\n",
        CORNERS "f -3 -2/-1 -1\nv 9 9 9\n",
        "f 1 2 3\n" CORNERS,
        CORNERS "f 1 2\nf 3\nf 1 2 3\n",
        "v 0 0 \\\r\n 5\nv 3 0 5\nv 0 2 5\nf 1\\\n2 \\ \n3\\",
        "# from C:\\models\\\n" CORNERS "o caf\xE9\nusemtl a b\ns off\nl 1 2\np 1\nf 1 2 3\n",
        CORNERS "v 6 0 5\nf 1 1 2\nf 1 2 4\nf 1 2 3\nf 1 2 4 2\n",
    };
    const kb_vec3 corners[] = {{0, 0, 5}, {3, 0, 5}, {0, 2, 5}};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        kb_triangles obj;
        kb_error error;
        if (!parse(texts[i], strlen(texts[i]), &obj, &error))
            fail_msg("%zu: %s", i, error.text);
        kb_mesh mesh = kb_mesh_of(&obj);
        assert_int_equal(mesh.triangle_count, 1);
        for (int corner = 0; corner < 3; corner++)
            assert_memory_equal(&mesh.vertices[mesh.indices[corner]], &corners[corner],
                                sizeof(kb_vec3));
        kb_free_triangles(&kb_heap, &obj);
    }
}

static void names_the_line_and_the_cause(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"", "m.obj: line 1: the file ends with no face"},
        {CORNERS "l 1 2\n", "line 4: the file ends with no face"},
        {CORNERS "f 1 2 2\n", "no face that has an area"},
        {CORNERS "f 1 2 4\n", "line 4: vertex index 4 is out of range"},
        {CORNERS "f 1 2 -4\nv 1 1 1\n", "line 4: vertex index -4 is out of range"},
        {CORNERS "f 1 2 4294967299\n", "out of range"},
        {CORNERS "f 1 2 -99999999999999999999\n", "out of range"},
        {CORNERS "f 0 1 2\n", "indices start at 1"},
        {CORNERS "f 1 2 3.0\n", "\"3.0\" is not a vertex index"},
        {CORNERS "f 1 2 3/x\n", "is not a vertex index"},
        {CORNERS "f 1 2 /3\n", "is not a vertex index"},
        {CORNERS "f\nf 1 2 3\n", "line 4: a face needs vertex indices"},
        {CORNERS "f 1 2\n", "line 4: the file ends with no face that has an area"},
        {"\r\n\rv 1 2\n", "line 3: a vertex needs 3 numbers"},
        {"v 1 \\\n2 3\nv 1,5 2 3\n", "line 3: \"1,5\" is not a number"},
        {"v 1 2 nan\n", "is not a number"},
        {"v 1 2 0x10\n", "is not a number"},
        {"v 1 2 3 1e\n", "is not a number"},
        {"v1 2 3\n", "needs a space"},
        {"v 1 2 -1e7\n", "past the coordinate limit"},
    };
    kb_triangles obj;
    kb_error error;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_false(parse(cases[i][0], strlen(cases[i][0]), &obj, &error));
        assert_holds(error.text, cases[i][1]);
    }
    assert_false(parse("\xFF\xFEv\0 \0", 6, &obj, &error));
    assert_holds(error.text, "UTF-16");
}

static void leaks_nothing_when_memory_runs_out(void **state) {
    (void)state;
    for (size_t limit = 0;; limit += 64) {
        kb_budget budget = {.limit = limit};
        kb_triangles obj;
        kb_error error;
        kb_runtime memory = kb_budget_runtime(&budget);
        if (kb_load_triangles(KB_SCENES "corridor.obj", &memory, &obj, &error)) {
            assert_int_equal(kb_mesh_of(&obj).triangle_count, 20);
            kb_free_triangles(&memory, &obj);
            return;
        }
        assert_holds(error.text, "out of memory");
        assert_int_equal(budget.used, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_one_triangle_however_it_is_written),
        cmocka_unit_test(names_the_line_and_the_cause),
        cmocka_unit_test(leaks_nothing_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
