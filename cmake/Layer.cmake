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
  set_property(DIRECTORY APPEND PROPERTY ingot_layers ingot_${folder})
endfunction()

# Nothing builds all_layers. Through it, the linter reads the libraries' headers once for the CLI
# and the layers. The graph stays apart, since its files' private aliases clash with others' names.
function(ingot_join_layers)
  get_directory_property(layers ingot_layers)
  list(REMOVE_ITEM layers ingot_graph)
  add_library(all_layers OBJECT EXCLUDE_FROM_ALL)
  ingot_own_target(all_layers)
  foreach(target IN LISTS layers ITEMS ingot)
    get_target_property(sources ${target} SOURCES)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    target_sources(all_layers PRIVATE ${sources})
    target_link_libraries(all_layers PRIVATE ${libraries})
  endforeach()
endfunction()
