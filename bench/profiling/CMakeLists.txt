file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kinebench_profiling STATIC ${sources})
target_link_libraries(kinebench_profiling PUBLIC kinebench_timing)

foreach(marker begin end region)
    target_link_options(kinebench_profiling INTERFACE
                        LINKER:--export-dynamic-symbol=kb_profile_${marker})
endforeach()
