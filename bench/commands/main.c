#include "commands/command.h"
#include "measuring/timing/plan.h"

static const kb_record records[] = {
#include "records.inc" // made from datasets/checksums.csv
    {0},
};

kb_suite kb_program_suite(void) {
    return (kb_suite){kb_workloads, kb_workload_count, records};
}

int main(int count, char **arguments) {
    return (int)kb_main(count, arguments);
}
