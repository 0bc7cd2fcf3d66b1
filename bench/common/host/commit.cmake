# Writes commit.h in the current folder, and leaves it alone when nothing has changed.
if(EXISTS ${source}/.git)
    execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
                    WORKING_DIRECTORY ${source} OUTPUT_VARIABLE commit
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit)
    set(commit unknown)
endif()
file(CONFIGURE OUTPUT commit.h CONTENT "#define KB_COMMIT \"${commit}\"\n")
