# The shared library and the Python module each take these objects.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(rewrite_embed OBJECT ${sources})
rewrite_compile_in_units(rewrite_embed)
target_link_libraries(rewrite_embed PUBLIC rewrite_api ${CMAKE_DL_LIBS})
target_compile_definitions(rewrite_embed PRIVATE REWRITE_VERSION="${PROJECT_VERSION}")

if(SKBUILD)
  return()
endif()

add_library(rewrite_library SHARED)
add_library(rewrite::rewrite ALIAS rewrite_library)
target_link_libraries(rewrite_library PRIVATE rewrite_embed)
target_link_options(rewrite_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(rewrite_library INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(rewrite_library INTERFACE cxx_std_20)
# A minor version may add members to the public structs, so a program is compiled for one.
set_target_properties(rewrite_library PROPERTIES
  OUTPUT_NAME graph_rewrite EXPORT_NAME rewrite PUBLIC_HEADER graph_rewrite.h
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rewrite)
install(TARGETS rewrite_library EXPORT rewrite INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT rewrite NAMESPACE rewrite:: FILE rewriteConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(rewriteConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rewriteConfigVersion.cmake DESTINATION ${package_dir})

install(TARGETS rewrite DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/rules DESTINATION share/rewrite)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/rewrite)
