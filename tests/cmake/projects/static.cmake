# The CMakeLists.txt of a project in plain C that links an installed librungs.a.
cmake_minimum_required(VERSION 3.25)
project(user C)

find_package(rungs REQUIRED)
add_executable(layouts layouts.c)
target_link_libraries(layouts PRIVATE rungs::rungs_static)
