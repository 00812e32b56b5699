cmake_minimum_required(VERSION 3.22)
project(rewrite VERSION 0.1.0 LANGUAGES NONE)

option(REWRITE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(REWRITE_WERROR "Treat warnings as errors" OFF)
option(REWRITE_SANITIZE "Build with ASan and UBSan, and build the fuzzers; needs clang" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Settings.cmake)

add_subdirectory(engine)
add_subdirectory(dsl)
add_subdirectory(importers)
add_subdirectory(api)
add_subdirectory(cli)
add_subdirectory(embed)
if(SKBUILD)
  add_subdirectory(python)
endif()

if(REWRITE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
