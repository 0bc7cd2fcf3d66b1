# bench/count-instructions builds the plugin for the qemu in hand. This target only keeps it compiling.
if(KINEBENCH_TESTS)
    add_library(kinebench_qemu_plugin OBJECT qemu_plugin.c)
    target_compile_definitions(kinebench_qemu_plugin PRIVATE QEMU_MAJOR_VERSION=7)
endif()
