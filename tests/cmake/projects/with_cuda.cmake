# The CMakeLists.txt of a project with its own nvcc. Were the package to point it at another toolkit,
# it would get the headers of one and the libraries of the other.
cmake_minimum_required(VERSION 3.25)
project(user C CUDA)

find_package(rungs REQUIRED)
if(DEFINED CUDAToolkit_ROOT)
  message(FATAL_ERROR "the package chose the toolkit ${CUDAToolkit_ROOT}")
endif()
add_executable(layouts layouts.c)
target_link_libraries(layouts PRIVATE rungs::rungs)
