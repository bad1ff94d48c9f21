# The CMakeLists.txt of a project in plain C that builds Rungs from REPOSITORY.
cmake_minimum_required(VERSION 3.25)
project(user C)

include(FetchContent)
FetchContent_Declare(rungs GIT_REPOSITORY ${REPOSITORY} GIT_TAG release)
FetchContent_MakeAvailable(rungs)

foreach(library IN ITEMS rungs rungs_static)
  add_executable(${library}_user layouts.c)
  target_link_libraries(${library}_user PRIVATE rungs::${library})
endforeach()
