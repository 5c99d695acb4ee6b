# `cmake --install`, and CPack's .deb and tarball. A Python wheel takes the program and its module.
if(SKBUILD)
  add_subdirectory(python/native)
  install(TARGETS ingot RUNTIME DESTINATION ingot/bin)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ingot)

install(TARGETS ingot EXPORT ingotCli)
get_directory_property(layers ingot_layers)
install(TARGETS ${layers}
        EXPORT ingotLibraries INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(set ingotCli ingotLibraries)
  install(EXPORT ${set} NAMESPACE ingot:: DESTINATION ${package_folder})
endforeach()
write_basic_package_version_file(ingotConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ingotConfig.cmake cmake/AddModel.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/ingotConfigVersion.cmake
        DESTINATION ${package_folder})

install(CODE "set(ROOT [[${PROJECT_SOURCE_DIR}]])\nset(OUTPUT [[${PROJECT_BINARY_DIR}/headers]])")
install(SCRIPT cmake/CollectHeaders.cmake)
install(DIRECTORY ${PROJECT_BINARY_DIR}/headers/ TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The ingot project")
set(CPACK_PACKAGE_DESCRIPTION "It compiles a trained model into one small library with a C interface.")
set(CPACK_PACKAGE_FILE_NAME ingot-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS g++)
# For linking with ingot::ingot; and OpenBLAS, for the profiler's baseline and `--allow-blas`.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libcpuinfo-dev, libfmt-dev, libonnx-dev, libopenblas-dev, libprotobuf-dev, libspdlog-dev, libsqlite3-dev, \
libxxhash-dev, libyaml-cpp-dev, libzip-dev, pkg-config")
include(CPack)
