# The headers that the library is built with.
find_path(XXHASH_INCLUDE_DIR xxhash.h DOC "The folder that holds xxhash.h")
if(NOT EXISTS "${XXHASH_INCLUDE_DIR}/xxhash.h")
    message(FATAL_ERROR "Kinebench needs xxHash's header, xxhash.h. Install it (Debian: "
                        "libxxhash-dev), or set XXHASH_INCLUDE_DIR to its folder.")
endif()

if(NOT sse4 IN_LIST kinebench_wide_isas) # only the x86 back ends use SIMDe
    return()
endif()
set(least_simde 0.7.4)
find_path(SIMDE_INCLUDE_DIR simde/simde-common.h DOC "The folder that holds simde/")
set(simde_header ${SIMDE_INCLUDE_DIR}/simde/simde-common.h)
if(NOT EXISTS ${simde_header})
    message(FATAL_ERROR "Kinebench needs SIMDe ${least_simde} or later. Install it (Debian: "
                        "libsimde-dev), or set SIMDE_INCLUDE_DIR to the folder that holds simde/.")
endif()
file(STRINGS ${simde_header} simde_version REGEX "^#define SIMDE_VERSION_(MAJOR|MINOR|MICRO) ")
string(REGEX MATCHALL "[0-9]+" simde_version "${simde_version}")
list(JOIN simde_version . simde_version)
if(simde_version VERSION_LESS least_simde)
    set(old_simde "${SIMDE_INCLUDE_DIR} has SIMDe ${simde_version}")
    unset(SIMDE_INCLUDE_DIR CACHE) # so that the next run searches again
    message(FATAL_ERROR "Kinebench needs SIMDe ${least_simde} or later, but ${old_simde}. Set "
                        "SIMDE_INCLUDE_DIR to the folder that holds a newer simde/.")
endif()
