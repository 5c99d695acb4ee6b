# The files that the compiler carries inside itself and copies into artifacts and reports.
file(GLOB_RECURSE shipped_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     runtime/* backends/kernels/* targets/profiles/* backends/cpu/kernels/* backends/cuda/kernels/*
     backends/triton/kernels/*.py profiler/ceiling_loops.h profiler/report/page/*)
set(embedded_source ${PROJECT_BINARY_DIR}/embedded_files.cpp)
add_custom_command(
  OUTPUT ${embedded_source}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${embedded_source}
          "-DFILES=${shipped_files}" -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${shipped_files} cmake/Embed.cmake
  COMMENT "Embedding the runtime, the kernels and the profiles"
  VERBATIM)
target_sources(ingot_graph PRIVATE ${embedded_source})
set_source_files_properties(${embedded_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
