cmake_minimum_required(VERSION 3.22)
project(ingot VERSION 0.1.0 DESCRIPTION "An ahead-of-time inference compiler" LANGUAGES C CXX)

option(INGOT_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(INGOT_BUILD_BENCHMARKS "Build the kernel benchmarks" OFF)
option(INGOT_INSTALL "Add the rules to install and to package" ${PROJECT_IS_TOP_LEVEL})
option(INGOT_SANITIZE "Build with ASan, UBSan and libFuzzer, which takes Clang" OFF)
option(INGOT_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  # The speed is in the emitted code. For the compiler, -O1 builds in half the time of -O3.
  set(CMAKE_CXX_FLAGS_RELEASE "-O1" CACHE STRING "" FORCE)
endif()
if(NOT DEFINED CMAKE_UNITY_BUILD)
  # Most of a file's time goes to the libraries' headers, which a unity build reads far less often.
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
endif()
if(INGOT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
                      -gline-tables-only -Wno-deprecated-declarations)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(INGOT_SANITIZE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/AddModel.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

# These are headers alone, so an installed ingot does not need them.
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
set(boost $<BUILD_INTERFACE:Boost::headers>)
set(json $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

ingot_layer(graph PUBLIC fmt::fmt PRIVATE ${boost} PkgConfig::XxHash)
ingot_layer(ops PUBLIC ingot_graph PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
# Unless it is optimised, Eigen is a hundred times slower.
set_source_files_properties(ops/multiply_matrices.cpp PROPERTIES COMPILE_OPTIONS "-O2;-DEIGEN_NO_DEBUG")
ingot_layer(frontends PUBLIC ingot_ops
            PRIVATE ingot_onnx_messages PkgConfig::YamlCpp PkgConfig::Zip ${json} spdlog::spdlog)
ingot_layer(passes PUBLIC ingot_ops PRIVATE spdlog::spdlog)
ingot_layer(backends PUBLIC ingot_frontends ingot_passes
            PRIVATE PkgConfig::YamlCpp PkgConfig::XxHash ${json} spdlog::spdlog Threads::Threads
                    ${CMAKE_DL_LIBS})
target_compile_definitions(ingot_backends PUBLIC INGOT_VERSION="${PROJECT_VERSION}")
include(cmake/ShippedFiles.cmake)
ingot_layer(profiler PUBLIC ingot_backends
            PRIVATE SQLite::SQLite3 ${json} spdlog::spdlog)
ingot_layer(compiler PUBLIC ingot_profiler PRIVATE spdlog::spdlog)
target_include_directories(ingot_compiler PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(ingot_compiler PROPERTIES EXPORT_NAME ingot)
add_library(ingot::ingot ALIAS ingot_compiler)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(ingot ${cli_sources})
ingot_own_target(ingot)
target_link_libraries(ingot PRIVATE ingot::ingot CLI11::CLI11 ${json} spdlog::spdlog)
set_target_properties(ingot PROPERTIES EXPORT_NAME cli)
add_executable(ingot::cli ALIAS ingot)

if(INGOT_INSTALL)
  include(cmake/Install.cmake)
endif()
if(INGOT_BUILD_TESTS)
  enable_testing()
  ingot_join_layers()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(INGOT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
