# importers/onnx/onnx.proto is included as "importers/onnx/onnx.pb.h", and imported by the same path.
set(generated_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_dir})
file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.proto)
foreach(proto IN LISTS protos)
  string(REGEX REPLACE "\\.proto$" ".pb" stem ${generated_dir}/${proto})
  add_custom_command(
    OUTPUT ${stem}.cc ${stem}.h
    COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${generated_dir} ${PROJECT_SOURCE_DIR}/${proto}
    DEPENDS ${PROJECT_SOURCE_DIR}/${proto}
    VERBATIM)
  list(APPEND generated_sources ${stem}.cc)
endforeach()

# A target of its own keeps generated code out of our warnings.
add_library(rewrite_protos STATIC ${generated_sources})
target_include_directories(rewrite_protos SYSTEM PUBLIC ${generated_dir})
target_link_libraries(rewrite_protos PUBLIC protobuf::libprotobuf)

rewrite_add_layer(rewrite_importers tensorflow "mxnet tflite")
target_link_libraries(rewrite_importers PUBLIC rewrite_engine PRIVATE rewrite_protos PkgConfig::minizip)
target_link_libraries(rewrite_importers PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(rewrite_importers SYSTEM PUBLIC ${FLATBUFFERS_INCLUDE_DIR})
