cmake_minimum_required(VERSION 3.25)
project(rungs VERSION 0.2.0 DESCRIPTION "Single-precision matrix products on NVIDIA GPUs"
        LANGUAGES C CXX)

option(RUNGS_TESTS "Build the tests" OFF)
option(RUNGS_WERROR "Make compiler warnings errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  include(cmake/wheel/toolkit.cmake)
endif()
include(cmake/cuda.cmake)
# nvcc finds its own libraries when it links, but the loader must be told where they are.
list(APPEND CMAKE_BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_POSIX_C_SOURCE=200809L>)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  # Line numbers for Nsight, at no cost in speed.
  $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${RUNGS_WERROR})

add_subdirectory(kernels)
if(NOT PROJECT_IS_TOP_LEVEL)
  return() # another project wants only the library
endif()
add_subdirectory(drop_in)
add_subdirectory(bench)
if(SKBUILD)
  include(cmake/wheel/install.cmake)
  return()
endif()
# Fedora would choose lib64. Only a system package needs that, and one name keeps the docs' paths true.
if(NOT DEFINED CMAKE_INSTALL_LIBDIR AND NOT CMAKE_INSTALL_PREFIX MATCHES "^/usr/?$")
  set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go in the prefix")
endif()
include(cmake/install.cmake)
if(RUNGS_TESTS)
  include(CheckLinkerFlag)
  check_linker_flag(C -fsanitize=address,undefined RUNGS_HAS_SANITIZERS)
  if(NOT RUNGS_HAS_SANITIZERS)
    unset(RUNGS_HAS_SANITIZERS CACHE) # so that the next run looks again
    message(FATAL_ERROR "The tests need the compiler's address and undefined-behaviour sanitizers. "
                        "On Fedora: sudo dnf install libasan libubsan")
  endif()
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
