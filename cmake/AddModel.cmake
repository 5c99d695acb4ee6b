# ingot_add_model(<target> <model> [STATIC | SHARED] [NAME <name>] [TARGET <profile>]
#                 [PRECISION <type>] [DIMS <name=size>...] [OPTIONS <flag>...] [DEPENDS <file>...])
#
# Compiles a model as a build step, into a library that <target> links. docs/install.md has more.
function(ingot_add_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg "STATIC;SHARED" "NAME;TARGET;PRECISION" "DIMS;OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ingot_add_model(${target}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(arg_STATIC AND arg_SHARED)
    message(FATAL_ERROR "ingot_add_model(${target}): give STATIC or SHARED, not both")
  endif()
  if(NOT DEFINED arg_NAME)
    string(MAKE_C_IDENTIFIER ${target} arg_NAME)
  endif()
  get_filename_component(model "${model}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.ingot")
  file(MAKE_DIRECTORY "${folder}") # An imported target's include folder must exist.

  set(flags --name ${arg_NAME} ${arg_OPTIONS})
  if(arg_TARGET MATCHES "[./]") # A file, not a built-in name.
    get_filename_component(arg_TARGET "${arg_TARGET}" ABSOLUTE)
    list(APPEND arg_DEPENDS "${arg_TARGET}")
  endif()
  if(arg_TARGET)
    list(APPEND flags --target "${arg_TARGET}")
  endif()
  if(arg_PRECISION)
    list(APPEND flags --precision ${arg_PRECISION})
  endif()
  foreach(dim IN LISTS arg_DIMS)
    list(APPEND flags --dim "${dim}")
  endforeach()

  if(arg_SHARED OR (BUILD_SHARED_LIBS AND NOT arg_STATIC))
    set(library "${folder}/lib${arg_NAME}.so")
    add_library(${target} SHARED IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES IMPORTED_SONAME lib${arg_NAME}.so)
  else()
    set(library "${folder}/lib${arg_NAME}.a")
    list(APPEND flags --static)
    add_library(${target} STATIC IMPORTED GLOBAL)
    target_link_libraries(${target} INTERFACE m -pthread ${CMAKE_DL_LIBS})
    if(--allow-blas IN_LIST arg_OPTIONS)
      target_link_libraries(${target} INTERFACE openblas)
    endif()
  endif()
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${library}"
                                             INTERFACE_INCLUDE_DIRECTORIES "${folder}")

  set(environment "")
  if(CMAKE_CXX_COMPILER_LAUNCHER)
    string(REPLACE ";" "$<SEMICOLON>" launcher "${CMAKE_CXX_COMPILER_LAUNCHER}")
    set(environment "INGOT_COMPILER_LAUNCHER=${launcher}")
  endif()
  add_custom_command(
    OUTPUT "${library}" "${folder}/${arg_NAME}.h"
    COMMAND ${CMAKE_COMMAND} -E env ${environment} $<TARGET_FILE:ingot::cli> compile "${model}"
            -o "${folder}" --quiet ${flags}
    DEPENDS ingot::cli "${model}" ${arg_DEPENDS}
    COMMENT "Compiling the model ${target}"
    VERBATIM)
  add_custom_target(${target}_compile ALL DEPENDS "${library}")
  add_dependencies(${target} ${target}_compile)
endfunction()
