# Tests spend their time in the libraries, so optimising them would only slow the build.
add_compile_options(-O0)

add_library(rewrite_test_main STATIC unit/main.cpp)
target_link_libraries(rewrite_test_main PUBLIC rewrite_settings doctest::doctest)
target_compile_definitions(rewrite_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# Each script gets the command's path.
file(GLOB scripts CONFIGURE_DEPENDS cli/*.sh project/*.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME script_${name} COMMAND bash ${script} $<TARGET_FILE:rewrite> WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
# The longest test starts first.
set_tests_properties(script_check PROPERTIES COST 100)
add_test(NAME rules COMMAND rewrite test rules examples tests/language WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Each program runs in the source folder, where it finds its fixtures.
function(rewrite_add_unit_tests name sources)
  add_executable(test_${name} ${sources})
  rewrite_compile_in_units(test_${name})
  target_link_libraries(test_${name} PRIVATE rewrite_test_main ${ARGN})
  add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# Two folders of unit/ need a program of their own: one replaces system calls, and one may see only the shared library.
file(GLOB interrupted CONFIGURE_DEPENDS unit/interrupted/*.cpp)
file(GLOB embed CONFIGURE_DEPENDS unit/embed/*.cpp)
file(GLOB others CONFIGURE_DEPENDS unit/*/*.cpp)
list(REMOVE_ITEM others ${interrupted} ${embed})
rewrite_add_unit_tests(unit "${others}" rewrite_dsl rewrite_importers)
rewrite_add_unit_tests(interrupted "${interrupted}" rewrite_importers ${CMAKE_DL_LIBS})
rewrite_add_unit_tests(embed "${embed}" rewrite::rewrite)

add_test(NAME install WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND bash tests/install.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_GENERATOR})
set_property(TEST install PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} "CXXFLAGS=${CMAKE_CXX_FLAGS}")
# That test builds the example. This target only tells clang-tidy its flags.
add_library(embed_example OBJECT EXCLUDE_FROM_ALL ../examples/embed/main.cpp)
target_link_libraries(embed_example PRIVATE rewrite::rewrite)

add_subdirectory(fuzz)

if(REWRITE_SANITIZE)
  # ASan reserves terabytes of addresses, which no cap on memory allows, and a program without it cannot load the library.
  set_tests_properties(script_limits install PROPERTIES DISABLED ON)
  set_tests_properties(script_check PROPERTIES ENVIRONMENT CHECK_EFFORT=0.01)
endif()
