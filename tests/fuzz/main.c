// Without libFuzzer, a target runs once on each file that is named.
#include "common/input.h"
#include "fuzz.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        kb_file_text input;
        kb_error error;
        require(kb_read_input(paths[i], &input, &error), "the input can be read", error.text);
        LLVMFuzzerTestOneInput((const uint8_t *)input.bytes, input.size);
        free(input.bytes);
    }
    return count < 2;
}
