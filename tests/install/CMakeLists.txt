# A user's project. scripts/check-install builds it outside the checkout.
cmake_minimum_required(VERSION 3.22)
project(user C CXX)
enable_testing()

if(INGOT_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(ingot GIT_REPOSITORY ${INGOT_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(ingot)
else()
  find_package(ingot 0.1 REQUIRED)
endif()

add_executable(cpp_client ../compatibility/clients/v1.cpp)
target_link_libraries(cpp_client PRIVATE ingot::ingot)
add_test(NAME cpp_client COMMAND cpp_client ${CMAKE_CURRENT_SOURCE_DIR}/../compatibility/sample.yaml client_output)

set(digits ${CMAKE_CURRENT_SOURCE_DIR}/../../examples/digits)
ingot_add_model(digits ${digits}/model.onnx STATIC DIMS batch=1:1000)
ingot_add_model(rough-digits ${digits}/model.yaml STATIC TARGET portable PRECISION bf16
                DEPENDS ${digits}/weights.safetensors)
ingot_add_model(shared_digits ${digits}/model.onnx SHARED NAME third OPTIONS --weights external)
add_executable(three_models three_models.c)
target_link_libraries(three_models PRIVATE digits rough-digits shared_digits)
add_test(NAME three_models COMMAND three_models)
