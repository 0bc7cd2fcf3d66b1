# Chooses the scripts that the pages are drawn with: the system's if they have the right version, or
# else npm's. For three_js and chart_js it sets NAME_files and NAME_licence, which are empty if that
# page cannot be built.
set(KINEBENCH_THREE_JS "" CACHE FILEPATH "three.min.js, in place of the one that is found")
set(KINEBENCH_ORBIT_JS "" CACHE FILEPATH "OrbitControls.js of three.js, likewise")
set(KINEBENCH_CHART_JS "" CACHE FILEPATH "chart.min.js, in place of the one that is found")

# The first of the files that exists, or "".
function(first_file result)
    set(${result} "" PARENT_SCOPE)
    foreach(file ${ARGN})
        if(EXISTS ${file})
            get_filename_component(file ${file} ABSOLUTE)
            set(${result} ${file} PARENT_SCOPE)
            return()
        endif()
    endforeach()
endfunction()

# Sets `script` to a file whose version is at least LEAST and below BELOW, or to "". PATTERN finds
# the version in its text. A file that the user names in OPTION must be right.
function(choose_script)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;PAGE;OPTION;SYSTEM;NPM;PATTERN;LEAST;BELOW" "")
    set(candidates ${${arg_OPTION}})
    if(NOT candidates)
        get_filename_component(name ${arg_SYSTEM} NAME)
        get_filename_component(folder ${arg_SYSTEM} DIRECTORY)
        find_file(system_script ${name} PATH_SUFFIXES share/javascript/${folder})
        first_file(npm_script ${PROJECT_SOURCE_DIR}/node_modules/${arg_NPM})
        set(candidates ${system_script} ${npm_script})
        list(REMOVE_ITEM candidates system_script-NOTFOUND)
        unset(system_script CACHE)
    endif()

    set(faults "")
    foreach(file ${candidates})
        set(text "")
        if(EXISTS ${file})
            file(READ ${file} text)
        endif()
        if(NOT text MATCHES "${arg_PATTERN}")
            string(APPEND faults " ${file} is not ${arg_NAME}.")
        elseif(CMAKE_MATCH_1 VERSION_LESS arg_LEAST OR NOT CMAKE_MATCH_1 VERSION_LESS arg_BELOW)
            string(APPEND faults " ${file} is version ${CMAKE_MATCH_1}.")
        else()
            set(script ${file} PARENT_SCOPE)
            return()
        endif()
    endforeach()

    set(needs "The ${arg_PAGE} needs ${arg_NAME} ${arg_LEAST} or later, and below ${arg_BELOW}.")
    if(${arg_OPTION})
        message(FATAL_ERROR "${arg_OPTION}: ${needs}${faults}")
    endif()
    message(WARNING "Building without the ${arg_PAGE}. ${needs}${faults} To install it, run "
                    "`npm ci --omit=dev` in ${PROJECT_SOURCE_DIR}, and configure again.")
    set(script "" PARENT_SCOPE)
endfunction()

# Each release of three.js changes its API, so the replay takes only one.
choose_script(NAME three.js PAGE replay OPTION KINEBENCH_THREE_JS LEAST 111 BELOW 112
              SYSTEM three/three.min.js NPM three/build/three.min.js
              PATTERN "[Rr][Ee][Vv][Ii][Ss][Ii][Oo][Nn] ?[=:] ?[\"']([0-9]+)")
set(KINEBENCH_THREE_JS ${script})
set(three_js_files "")
set(three_js_licence "")
if(script)
    get_filename_component(folder ${script} DIRECTORY)
    set(controls examples/js/controls/OrbitControls.js)
    first_file(controls ${KINEBENCH_ORBIT_JS} ${folder}/${controls} ${folder}/../${controls})
    if(NOT controls)
        message(FATAL_ERROR "${script} has no OrbitControls.js near it. Set KINEBENCH_ORBIT_JS.")
    endif()
    set(three_js_files ${script} ${controls})
    first_file(three_js_licence ${folder}/../LICENSE ${folder}/LICENSE
               ${folder}/../../doc/libjs-three/copyright)
endif()

choose_script(NAME Chart.js PAGE report OPTION KINEBENCH_CHART_JS LEAST 3.9 BELOW 4
              SYSTEM chart.js/chart.min.js NPM chart.js/dist/chart.min.js
              PATTERN "Chart\\.js v([0-9.]+)")
set(KINEBENCH_CHART_JS ${script})
set(chart_js_files ${script})
set(chart_js_licence "")
if(script)
    get_filename_component(folder ${script} DIRECTORY)
    first_file(chart_js_licence ${folder}/../LICENSE.md ${folder}/LICENSE.md
               ${folder}/../../doc/libjs-chart.js/copyright)
endif()

# bench/run reads this, to know when to call npm.
if(three_js_files AND chart_js_files)
    set(KINEBENCH_HAS_PAGES ON CACHE INTERNAL "")
else()
    set(KINEBENCH_HAS_PAGES OFF CACHE INTERNAL "")
endif()
