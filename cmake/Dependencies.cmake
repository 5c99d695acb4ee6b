# What ingot's libraries link with. An installed package finds them again through this file.
# All are Debian and Ubuntu packages; scripts/install-packages names them.
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(Protobuf REQUIRED IMPORTED_TARGET protobuf) # It knows of Abseil; CMake's module does not.
pkg_check_modules(CpuInfo REQUIRED IMPORTED_TARGET libcpuinfo)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(YamlCpp REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)

# Only ONNX's protobuf messages: the packaged checker and schemas stop at an old opset.
find_library(INGOT_ONNX_PROTO onnx_proto REQUIRED)
if(NOT TARGET ingot_onnx_messages)
  add_library(ingot_onnx_messages INTERFACE IMPORTED)
  target_link_libraries(ingot_onnx_messages INTERFACE ${INGOT_ONNX_PROTO} PkgConfig::Protobuf)
  target_compile_definitions(ingot_onnx_messages INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
endif()
