kinebench_glob(sources *.c)
add_library(kinebench_replay STATIC ${sources})
target_link_libraries(kinebench_replay PUBLIC kinebench_scene kinebench_pages)

set(scripts recording.js framing.js survey.js instances.js shapes.js cutaway.js bodies.js scenery.js
            lines.js joints.js sweeps.js effects.js view.js panels.js stream.js keys.js player.js)
list(TRANSFORM scripts PREPEND page/)
kinebench_embed(kinebench_replay kb_replay_script ${scripts})
kinebench_embed(kinebench_replay kb_replay_style page/style.css)
kinebench_embed(kinebench_replay kb_replay_body page/body.html)
