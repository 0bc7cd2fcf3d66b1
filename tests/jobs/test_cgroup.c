// Each test lays out a fake /proc and /sys in a folder of its own.
#define _XOPEN_SOURCE 700
#include "cgroup.h"
#include "testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define V2_MOUNT "30 24 0:26 / /sys/cg rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"

static char root[32];

static int make_root(void **state) {
    (void)state;
    snprintf(root, sizeof root, "cgroup-XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void no_files_mean_no_quota(void **state) {
    (void)state;
    assert_int_equal(kb_cgroup_cpu_quota(root), UINT32_MAX);
    put("proc/self/mountinfo", V2_MOUNT "\nnot a mount - \n - cgroup2");
    assert_int_equal(kb_cgroup_cpu_quota(root), UINT32_MAX);
}

static void v2_rounds_up_and_ignores_nonsense(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint32_t cpus;
    } cases[] = {
        {"200000 100000\n", 2},     {"250000 100000\n", 3},
        {"1000 100000", 1},         {"max 100000\n", UINT32_MAX},
        {"100000 0\n", UINT32_MAX}, {"100000\n", UINT32_MAX},
        {"", UINT32_MAX},           {"99999999999999999999999 1\n", UINT32_MAX},
    };
    put("proc/self/mountinfo", V2_MOUNT);
    put("proc/self/cgroup", "0::/\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put("sys/cg/cpu.max", cases[i].text);
        assert_int_equal(kb_cgroup_cpu_quota(root), cases[i].cpus);
    }
}

static void the_tightest_ancestor_binds(void **state) {
    (void)state;
    put("proc/self/mountinfo", V2_MOUNT);
    put("proc/self/cgroup", "1:name=systemd:/other\n0::/a/b:1/c\n");
    put("sys/cpu.max", "100000 100000\n");
    put("sys/cg/other/cpu.max", "100000 100000\n");
    put("sys/cg/a/cpu.max", "300000 100000\n");
    put("sys/cg/a/b:1/cpu.max", "max 100000\n");
    put("sys/cg/a/b:1/c/cpu.max", "800000 100000\n");
    assert_int_equal(kb_cgroup_cpu_quota(root), 3);
    put("sys/cg/a/b:1/c/cpu.max", "100000 50000\n");
    assert_int_equal(kb_cgroup_cpu_quota(root), 2);
}

static void v1_is_found_beside_other_controllers(void **state) {
    (void)state;
    put("proc/self/mountinfo",
        V2_MOUNT "31 24 0:27 / /sys/set rw - cgroup cgroup rw,cpuset\n"
                 "32 24 0:28 / /sys/cpu\\040time rw shared:9 - cgroup cgroup rw,cpuacct,cpu\n");
    put("proc/self/cgroup", "5:cpuset:/x\n4:cpuacct,cpu:/a/b\n0::/\n");
    put("sys/set/a/cpu.cfs_quota_us", "100000\n");
    put("sys/set/a/cpu.cfs_period_us", "100000\n");
    put("sys/cpu time/a/b/cpu.cfs_quota_us", "-1\n");
    put("sys/cpu time/a/b/cpu.cfs_period_us", "100000\n");
    assert_int_equal(kb_cgroup_cpu_quota(root), UINT32_MAX);
    put("sys/cpu time/a/cpu.cfs_quota_us", "250000\n");
    put("sys/cpu time/a/cpu.cfs_period_us", "50000\n");
    assert_int_equal(kb_cgroup_cpu_quota(root), 5);
}

static void a_container_sees_only_its_own_part(void **state) {
    (void)state;
    put("proc/self/mountinfo", "32 24 0:28 /box/7 /sys/cpu ro - cgroup cgroup rw,cpu\n");
    put("sys/cpu/cpu.cfs_quota_us", "400000\n");
    put("sys/cpu/cpu.cfs_period_us", "100000\n");
    put("sys/cpu/in/cpu.cfs_quota_us", "200000\n");
    put("sys/cpu/in/cpu.cfs_period_us", "100000\n");
    put("proc/self/cgroup", "4:cpu:/box/7\n");
    assert_int_equal(kb_cgroup_cpu_quota(root), 4);
    put("proc/self/cgroup", "4:cpu:/box/7/in\n");
    assert_int_equal(kb_cgroup_cpu_quota(root), 2);
    put("proc/self/cgroup", "4:cpu:/box/77\n");
    assert_int_equal(kb_cgroup_cpu_quota(root), UINT32_MAX);
}

#define in_own_root(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        in_own_root(no_files_mean_no_quota),
        in_own_root(v2_rounds_up_and_ignores_nonsense),
        in_own_root(the_tightest_ancestor_binds),
        in_own_root(v1_is_found_beside_other_controllers),
        in_own_root(a_container_sees_only_its_own_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
