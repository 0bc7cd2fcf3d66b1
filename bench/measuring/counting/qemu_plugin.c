// A qemu plugin that counts the instructions which run from kb_profile_begin to kb_profile_end. At
// exit it prints "count FUNCTION INSTRUCTIONS" for each translated block that ran there. The guest
// must have one thread, and its symbols. bench/count-instructions builds and uses it.
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The part of qemu's plugin interface that is used. Distributions seldom install its header.
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*call)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, void (*call)(unsigned, void *),
                                          int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*call)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
const char *qemu_plugin_insn_symbol(const struct qemu_plugin_insn *instruction);

const int qemu_plugin_version = QEMU_MAJOR_VERSION < 9 ? 1 : 2;

typedef struct block {
    const char *function;
    uint64_t instructions, runs;
    struct block *next;
} block;

static block *blocks;
static bool counting;

static void set_counting(unsigned cpu, void *on) {
    (void)cpu;
    counting = on != NULL;
}

static void count_run(unsigned cpu, void *running) {
    (void)cpu;
    ((block *)running)->runs += counting;
}

static void add_block(uint64_t id, struct qemu_plugin_tb *tb) {
    (void)id;
    const char *function = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(tb, 0));
    block *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = (block){function ? function : "?", qemu_plugin_tb_n_insns(tb), 0, blocks};
    blocks = added;
    if (!strcmp(added->function, "kb_profile_begin"))
        qemu_plugin_register_vcpu_tb_exec_cb(tb, set_counting, 0, added);
    else if (!strcmp(added->function, "kb_profile_end"))
        qemu_plugin_register_vcpu_tb_exec_cb(tb, set_counting, 0, NULL);
    else
        qemu_plugin_register_vcpu_tb_exec_cb(tb, count_run, 0, added);
}

static void print_counts(uint64_t id, void *unused) {
    (void)id, (void)unused;
    for (const block *b = blocks; b; b = b->next)
        if (b->runs > 0)
            printf("count %s %" PRIu64 "\n", b->function, b->runs * b->instructions);
    fflush(stdout);
}

int qemu_plugin_install(uint64_t id, const void *info, int count, char **arguments) {
    (void)info, (void)count, (void)arguments;
    qemu_plugin_register_vcpu_tb_trans_cb(id, add_block);
    qemu_plugin_register_atexit_cb(id, print_counts, NULL);
    return 0;
}
