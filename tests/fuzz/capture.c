#include "capture/file.h"

#include "fuzz.h"

// What the reader accepts, every workload must.
static void play(const kb_capture *capture, const kb_workload *captured) {
    kb_workload workload = kb_fit_to_capture(captured, capture);
    kb_workload_setup setup = {.size = kb_capture_size(capture, workload.name), .capture = capture};
    if (setup.size == 0)
        return;
    void *state = NULL;
    kb_workload_result result;
    require(workload.create(&setup, &state) == KB_OK &&
                (!workload.build || workload.build(state) == KB_OK) &&
                kb_workload_iterate(&workload, state, &result) == KB_OK,
            "the capture can be used", workload.name);
    workload.destroy(state);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    kb_budget budget = {.limit = FUZZ_BUDGET};
    kb_runtime memory = kb_budget_runtime(&budget);
    kb_error error;
    kb_capture_file file;
    bool accepted = kb_parse_capture(FUZZ_PATH, bytes, size, &memory, &file, &error);
    if (accepted) {
        play(&file.capture, &kb_captured_pairs);
        play(&file.capture, &kb_captured_queries);
        play(&file.capture, &kb_captured_rays);
        play(&file.capture, &kb_captured_sight_rays);
        kb_free_capture(&memory, &file);
    }
    require_clean_end(accepted, &error, &budget);
    return 0;
}
