# The reference machine's rates are compiled in, so the program needs no file beside it.
set(reference_file ${PROJECT_SOURCE_DIR}/datasets/reference.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${reference_file})
file(READ ${reference_file} reference HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" reference "${reference}")
configure_file(reference.c.in reference.c @ONLY)

kinebench_glob(sources *.c)
add_library(kinebench_results STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/reference.c)
target_link_libraries(kinebench_results PUBLIC kinebench_machine)
