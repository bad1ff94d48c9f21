# Tests named host.* need no GPU, cpu.* run on the emulated one, and gpu.* need a real one.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(cpu)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
list(JOIN CUDAToolkit_INCLUDE_DIRS ":" headers)
set(python_environment RUNGS_BUILD=${PROJECT_BINARY_DIR} RUNGS_CUDA_HEADERS=${headers})

# CTest starts these first, so that no core is left to finish one alone.
set(long_tests "^(host.(wheel|scripts|install|interpreter|user_forms|user_kernels|command_line|shapes)|cpu.(user_kernels|products.*|cases))$")

function(add_timed_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
  if(name MATCHES ${long_tests})
    set_tests_properties(${name} PROPERTIES COST 1000)
  endif()
endfunction()

function(add_gpu_test name)
  add_timed_test(gpu.${name} ${ARGN})
  # 3 is sgemm-bench's "no GPU or driver". One at a time, since some fill the GPU's memory.
  set_tests_properties(gpu.${name} PROPERTIES SKIP_RETURN_CODE 3 RESOURCE_LOCK gpu)
endfunction()

function(add_cpu_test name environment)
  add_timed_test(cpu.${name} ${ARGN})
  set_tests_properties(cpu.${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

# A script that takes "cpu" or "gpu" and any further arguments, or else "host" for one that needs neither.
function(add_python_test machine name script)
  set(command Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  if(machine STREQUAL host)
    add_timed_test(host.${name} ${command} ${ARGN})
  elseif(machine STREQUAL cpu)
    add_cpu_test(${name} "" ${command} cpu ${ARGN})
  else()
    add_gpu_test(${name} ${command} gpu ${ARGN})
  endif()
  set(folders ${PROJECT_SOURCE_DIR}/python:${PROJECT_SOURCE_DIR}/tests/support)
  set_tests_properties(${machine}.${name} PROPERTIES ENVIRONMENT "${python_environment}"
                       ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${folders})
endfunction()

foreach(machine IN ITEMS cpu gpu)
  add_library(support_${machine} STATIC support/cublas_pair.c support/example.c support/flawed.c
                                        support/host_product.c support/pair_arrays.c
                                        support/pair_epilogue.c support/product_pair.c)
  target_include_directories(support_${machine} PUBLIC support ../kernels)
endforeach()
# The sanitizers would make the host's loop a third of some tests' time.
set_source_files_properties(support/host_product.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
target_link_libraries(support_cpu PUBLIC harness_cpu)
target_link_libraries(support_gpu PUBLIC harness)

# add_c_tests(MACHINES FOLDER/NAME...): a program from FOLDER/test_NAME.c, for each of the machines.
function(add_c_tests machines)
  foreach(path IN LISTS ARGN)
    cmake_path(GET path FILENAME name)
    cmake_path(REPLACE_FILENAME path test_${name}.c)
    foreach(machine IN LISTS machines)
      set(program test_${name}_${machine})
      add_executable(${program} ${path})
      if(machine STREQUAL gpu)
        target_link_libraries(${program} PRIVATE support_gpu)
        add_gpu_test(${name} ${program})
      else()
        target_link_libraries(${program} PRIVATE support_cpu)
        add_timed_test(${machine}.${name} ${program})
      endif()
    endforeach()
  endforeach()
endfunction()

add_cpu_test(emulator "" test_emulator)
add_subdirectory(kernels)
add_subdirectory(bench)
add_subdirectory(drop_in)
add_subdirectory(examples)
add_subdirectory(python)
add_subdirectory(release)

file(GLOB_RECURSE python_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS python_tests)
  string(REGEX REPLACE "^(.*/)?test_(.*)\\.py$" "\\2" name ${script})
  add_python_test(host ${name} ${script})
endforeach()
