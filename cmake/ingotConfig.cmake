# find_package(ingot) gives the program ingot::cli, the function ingot_add_model and the library
# ingot::ingot. `COMPONENTS cli`, or a project without C++, leaves out the library and its needs.
include("${CMAKE_CURRENT_LIST_DIR}/ingotCli.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddModel.cmake")
if(CMAKE_CXX_COMPILER_LOADED AND NOT "${ingot_FIND_COMPONENTS}" STREQUAL "cli")
  include("${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ingotLibraries.cmake")
endif()
