rewrite_add_layer(rewrite_engine
  "base tensor graph ops" primitives "expr facts" "match commit validate driver" verify "edit calibrate batch convert")
target_link_libraries(rewrite_engine PRIVATE PkgConfig::xxhash)
target_include_directories(rewrite_engine SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})

# The loops that touch every weight make a unit of their own, with more optimisation.
set(loops tensor/convert.cpp tensor/norms.cpp tensor/packing.cpp tensor/quantize.cpp expr/tensor_arithmetic.cpp
  primitives/kernels/combine.cpp)
list(TRANSFORM loops PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_library(rewrite_loops OBJECT ${loops})
target_link_libraries(rewrite_loops PRIVATE rewrite_settings)
target_compile_options(rewrite_loops PRIVATE $<$<CONFIG:Release>:-O3>)
rewrite_compile_in_units(rewrite_loops)
get_target_property(sources rewrite_engine SOURCES)
list(REMOVE_ITEM sources ${loops})
set_property(TARGET rewrite_engine PROPERTY SOURCES ${sources} $<TARGET_OBJECTS:rewrite_loops>)

# Unoptimised, the matrix product is too slow to run any model.
set_source_files_properties(primitives/kernels/product.cpp PROPERTIES COMPILE_OPTIONS -O2)
