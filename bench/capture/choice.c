#include "capture/choice.h"

#include "capture/of_scene.h"

#define DEFAULT_SCENE_STEPS 50

bool kb_wants_capture(const kb_options *options) {
    return options->capture ||
           (options->scene && options->given & (KB_OPTION_VARIANT | KB_OPTION_KERNEL));
}

bool kb_choose_scene_steps(const kb_options *options, uint32_t *steps, kb_error *error) {
    *steps = options->given & KB_OPTION_STEPS ? options->steps : DEFAULT_SCENE_STEPS;
    return (*steps > 0 && *steps <= KB_MAX_CAPTURE_FRAMES) ||
           kb_fail(error, "--steps: an iteration takes from 1 to 1,000,000 steps, not %u", *steps);
}

bool kb_refuse_steps(const kb_options *options, kb_error *error) {
    return !(options->given & KB_OPTION_STEPS) ||
           kb_fail(error, "--steps: goes only with --scene; a %s are fixed",
                   options->capture ? "capture's frames" : "workload's steps");
}

kb_text kb_list_captured_work(const kb_capture *capture) {
    kb_text list = {""};
    for (uint32_t i = 0; i < kb_workload_count; i++) {
        size_t length = strlen(list.text);
        if (kb_capture_size(capture, kb_workloads[i]->name) > 0)
            snprintf(list.text + length, sizeof list.text - length, "%s%s", length ? ", " : "",
                     kb_workloads[i]->name);
    }
    return list;
}

static bool check_work(const kb_options *options, const kb_capture *capture, kb_error *error) {
    for (uint32_t i = 0; i < kb_workload_count; i++)
        if (kb_capture_size(capture, kb_workloads[i]->name) > 0 &&
            kb_filter_passes(options, kb_workloads[i]->name))
            return true;
    const char *path = options->capture ? options->capture : options->scene;
    kb_text work = kb_list_captured_work(capture);
    if (!*work.text)
        return kb_fail(
            error, "%s: there is nothing to time: no box, and no ray with a level to hit", path);
    return kb_fail(error, "--filter: \"%s\" matches none of the work in %s, which has %s",
                   options->filter, path, work.text);
}

static bool record_scene(const kb_options *options, kb_capture_file *file, kb_error *error) {
    kb_option generating = options->given & (KB_OPTION_SIZE | KB_OPTION_SEED);
    if (generating)
        return kb_fail(error, "--scene: does not go with %s; the scene is the whole input",
                       kb_first_option_name(generating));
    uint32_t steps;
    return kb_choose_scene_steps(options, &steps, error) &&
           kb_record_scene(options->scene, steps, file, error);
}

bool kb_load_chosen_capture(const kb_options *options, kb_capture_file *file, kb_error *error) {
    *file = (kb_capture_file){0};
    bool loaded = options->capture ? kb_refuse_steps(options, error) &&
                                         kb_load_capture(options->capture, file, error)
                                   : record_scene(options, file, error);
    return loaded && check_work(options, &file->capture, error);
}

void kb_describe_capture(const kb_capture_file *file, json_t *context) {
    json_object_set_new(context, "capture", json_string(file->capture.name));
    json_object_set_new(context, "capture_frames", json_integer(file->capture.frame_count));
    if (file->warnings.count == 0)
        return;
    json_t *warnings = json_array();
    for (uint32_t i = 0; i < file->warnings.count; i++)
        json_array_append_new(warnings, json_string(file->warnings.lines[i].text));
    json_object_set_new(context, "capture_warnings", warnings);
}
