# The Python package's one compiled module. A wheel's build adds it, and it also builds alone.
cmake_minimum_required(VERSION 3.22)
project(ingot_native LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS array_runner.cpp)
target_compile_features(_native PRIVATE cxx_std_20)
target_compile_options(_native PRIVATE -Wall -Wextra $<$<BOOL:${INGOT_WERROR}>:-Werror>)
target_include_directories(_native PRIVATE ../..)
install(TARGETS _native LIBRARY DESTINATION ingot)
