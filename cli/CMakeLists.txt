file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(rewrite ${sources})
rewrite_compile_in_units(rewrite)
target_link_libraries(rewrite PRIVATE rewrite_api CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(rewrite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(rewrite PRIVATE REWRITE_VERSION="${PROJECT_VERSION}")

# The command reads the shipped rules from the source, so editing them needs no rebuild.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/rewrite)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/rules ${PROJECT_BINARY_DIR}/share/rewrite/rules SYMBOLIC)
