#include "measuring/comparing/result_file.h"

#include "fuzz.h"
#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    kb_budget budget = {.limit = FUZZ_BUDGET};
    kb_error error;
    kb_result_file file;
    bool accepted =
        kb_parse_result_file(FUZZ_PATH, (const char *)bytes, size, &budget, &file, &error);
    if (accepted) {
        for (const kb_file_row *row = file.rows; row < file.rows + file.row_count; row++) {
            require(kb_find_file_row(&file, row->name) == row, "a row is found by its name",
                    row->name);
            for (uint32_t i = 0; i < row->times.count; i++)
                require(row->times.at[i] > 0 && row->times.at[i] < INFINITY,
                        "a time is positive and finite", row->name);
        }
        kb_free_result_file(&file);
    }
    require_clean_end(accepted, &error, &budget);
    return 0;
}
