if(NOT TARGET kinebench)
    return()
endif()

kinebench_add_suites(kinebench_variants)

# Kernel libraries, as users build them: NAME.so in this folder.
enable_language(CXX)
function(add_kernel_library name)
    add_library(kernel_${name} MODULE ${ARGN})
    set_target_properties(kernel_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} SUFFIX .so)
    target_include_directories(kernel_${name} PRIVATE ${PROJECT_SOURCE_DIR}/bench/include
                               $<TARGET_PROPERTY:kinebench_static,INTERFACE_INCLUDE_DIRECTORIES>)
    target_link_libraries(kernel_${name} PRIVATE m)
endfunction()

add_kernel_library(example ${PROJECT_SOURCE_DIR}/docs/examples/kernel.c)
add_kernel_library(plain libraries/plain.cpp)
add_kernel_library(own libraries/own.c libraries/flaws.c)
target_link_libraries(kernel_own PRIVATE kinebench_static)
add_kernel_library(newer libraries/stub.c)
add_kernel_library(foreign libraries/stub.c)
target_compile_definitions(kernel_foreign PRIVATE kb_kernel_version=something_else)

add_test(NAME variants.libraries
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/libraries.sh $<TARGET_FILE:kinebench>
                 $<IF:$<BOOL:${KINEBENCH_PEERS}>,${PROJECT_BINARY_DIR}/kinebench-peers,none>
                 ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(variants.libraries PROPERTIES TIMEOUT 300 LABELS variants)
