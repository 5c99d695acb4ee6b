# The settings of every target that is built from ingot's own source.
function(ingot_own_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${INGOT_WERROR}>:-Werror>)
endfunction()

# ingot_layer(FOLDER LINK_ARGUMENTS...) makes the library ingot_FOLDER from the folder's sources.
function(ingot_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  add_library(ingot_${folder} STATIC ${sources})
  ingot_own_target(ingot_${folder})
  target_link_libraries(ingot_${folder} ${ARGN})
endfunction()
