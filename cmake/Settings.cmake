# Compiler settings and the libraries that every layer shares.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 takes longer to build and runs no faster; the numeric kernels ask for it themselves.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(REWRITE_SANITIZE)
  include(${CMAKE_CURRENT_LIST_DIR}/Sanitizers.cmake)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# A unit takes up to 1.5 GB to compile, and a machine can have more cores than that allows.
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR jobs "1 + ${megabytes} / 2500")
set_property(GLOBAL APPEND PROPERTY JOB_POOLS rewrite_compilers=${jobs})
set(CMAKE_JOB_POOL_COMPILE rewrite_compilers)

add_library(rewrite_settings INTERFACE)
target_include_directories(rewrite_settings INTERFACE ${PROJECT_SOURCE_DIR})
# Fused multiply-adds would make folded weights depend on the processor.
target_compile_options(rewrite_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off $<$<BOOL:${REWRITE_WERROR}>:-Werror>)
target_link_libraries(rewrite_settings INTERFACE fmt::fmt Threads::Threads)

# In a large unit, gcc's garbage collector would walk the same templates many times, and its inliner would run
# out of room before it reached the smallest functions.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(rewrite_settings INTERFACE --param=ggc-min-heapsize=786432 --param=inline-unit-growth=100)
endif()

# Most of a file's time goes into the same headers and templates, so many sources are compiled as one unit. Each
# argument lists the folders of a unit, as in "graph ops", and all other sources make one more.
# Names in anonymous namespaces must therefore differ within a unit.
function(rewrite_compile_in_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  string(REPLACE " " ";" folders "${ARGN}")
  foreach(folder IN LISTS folders)
    if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
      message(FATAL_ERROR "A unit of ${target} lists ${folder}, which is no folder.")
    endif()
  endforeach()
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    string(REGEX MATCH "^[^/]+" folder ${path})
    set(group main)
    foreach(unit IN LISTS ARGN)
      if(" ${unit} " MATCHES " ${folder} ")
        string(REPLACE " " "_" group ${unit})
      endif()
    endforeach()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# A static library of every source below the current folder, in these units.
function(rewrite_add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC rewrite_settings)
  rewrite_compile_in_units(${name} ${ARGN})
endfunction()
