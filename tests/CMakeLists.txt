find_package(GTest REQUIRED)
include(GoogleTest)
set(test_folders INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" INGOT_BINARY_DIR="${PROJECT_BINARY_DIR}"
                 INGOT_CMAKE="${CMAKE_COMMAND}")

# ingot_test(FOLDER LIBRARIES...) makes one test program from the tests in that folder.
function(ingot_test folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  ingot_own_target(${folder}_tests)
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_compile_definitions(${folder}_tests PRIVATE ${test_folders})
  target_link_libraries(${folder}_tests PRIVATE GTest::gmock_main ${ARGN})
  gtest_discover_tests(${folder}_tests TEST_PREFIX ${folder}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
endfunction()

ingot_test(graph ingot_ops)
ingot_test(ops ingot_ops)

add_library(test_support STATIC support/cases.cpp support/fenced_run.cpp support/fills.cpp support/targets.cpp)
configure_file(support/avx512/profile.yaml.in emulated-avx512.yaml @ONLY)
target_compile_definitions(test_support PRIVATE ${test_folders})
ingot_own_target(test_support)
target_link_libraries(test_support PUBLIC ingot::ingot GTest::gmock)
ingot_test(frontends test_support ingot_onnx_messages PkgConfig::YamlCpp)
ingot_test(backends test_support)
target_sources(backends_tests PRIVATE backends/cuda/gpu_model.cpp)
ingot_test(passes test_support)
ingot_test(runtime test_support ingot_onnx_messages)
ingot_test(profiler test_support nlohmann_json::nlohmann_json)
ingot_test(compiler test_support)
ingot_test(cli test_support ingot_onnx_messages nlohmann_json::nlohmann_json)
ingot_test(compatibility test_support)
foreach(user_of_cli backends compatibility compiler cli profiler runtime)
  add_dependencies(${user_of_cli}_tests ingot)
endforeach()

add_executable(cpp_client compatibility/clients/v1.cpp)
target_link_libraries(cpp_client PRIVATE ingot::ingot)
add_test(NAME compatibility.cpp_client
         COMMAND cpp_client ${CMAKE_CURRENT_SOURCE_DIR}/compatibility/sample.yaml client_output)

file(GLOB random_graph_sources CONFIGURE_DEPENDS fuzz/graphs/*.cpp)
add_library(random_graphs STATIC ${random_graph_sources})
ingot_own_target(random_graphs)
target_link_libraries(random_graphs PUBLIC test_support PkgConfig::YamlCpp PRIVATE nlohmann_json::nlohmann_json)
ingot_test(fuzz random_graphs)
add_executable(fuzz_graphs fuzz/fuzz_graphs.cpp)
ingot_own_target(fuzz_graphs)
target_link_libraries(fuzz_graphs PRIVATE random_graphs CLI11::CLI11 spdlog::spdlog)

add_library(reader_fuzzing OBJECT fuzz/fuzz_readers.cpp fuzz/onnx_mutation.cpp)
ingot_own_target(reader_fuzzing)
target_compile_definitions(reader_fuzzing PRIVATE ${test_folders})
target_link_libraries(reader_fuzzing PUBLIC ingot::ingot ingot_onnx_messages spdlog::spdlog)
if(INGOT_SANITIZE)
  add_executable(fuzz_readers)
  target_link_libraries(fuzz_readers PRIVATE reader_fuzzing -fsanitize=fuzzer)
endif()

# Nothing builds this. Through it, the linter reads the libraries' headers once for all the tests.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER test_sources EXCLUDE REGEX "/clients/[^/]+$")
add_library(all_tests OBJECT EXCLUDE_FROM_ALL ${test_sources})
ingot_own_target(all_tests)
target_compile_definitions(all_tests PRIVATE ${test_folders})
target_link_libraries(all_tests PRIVATE random_graphs reader_fuzzing CLI11::CLI11 nlohmann_json::nlohmann_json)

# Nothing links this. It puts the runtime in front of the warnings and the linter.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/*.cpp)
list(FILTER runtime_sources EXCLUDE REGEX "/windows.cpp$")
add_library(ingot_runtime_check OBJECT ${runtime_sources})
ingot_own_target(ingot_runtime_check)
set_target_properties(ingot_runtime_check PROPERTIES UNITY_BUILD OFF) # The devices are alternatives.
