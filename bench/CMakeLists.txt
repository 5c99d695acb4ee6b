find_package(benchmark REQUIRED)
find_library(INGOT_XSMM xsmm REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cpu_kernels/*.cpp)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
add_executable(cpu_kernels ${sources})
ingot_own_target(cpu_kernels)
target_link_libraries(cpu_kernels PRIVATE ingot::ingot benchmark::benchmark PkgConfig::OpenBLAS ${INGOT_XSMM})
# The peers' own loops and the ceilings get all that this machine has.
set_source_files_properties(cpu_kernels/peers.cpp cpu_kernels/ceilings.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast")
