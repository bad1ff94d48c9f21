# Tests named host.* need no GPU, cpu.* run on the emulated one, and gpu.* need a real one.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(cpu)

function(add_gpu_test name)
  add_test(NAME gpu.${name} COMMAND ${ARGN})
  # 3 is sgemm-bench's "no usable GPU". One at a time, since some fill the GPU's memory.
  set_tests_properties(gpu.${name} PROPERTIES SKIP_RETURN_CODE 3 RESOURCE_LOCK gpu TIMEOUT 900)
endfunction()

function(add_cpu_test name environment)
  add_test(NAME cpu.${name} COMMAND ${ARGN})
  set_tests_properties(cpu.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

foreach(name IN ITEMS arguments csv options sizes stats tolerance)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE harness_cpu)
  add_test(NAME host.${name} COMMAND test_${name})
endforeach()
target_include_directories(test_arguments PRIVATE ../kernels)

foreach(name IN ITEMS api families products sweep verifier)
  add_executable(test_${name}_cpu test_${name}.c flawed.c host_product.c)
  add_executable(test_${name}_gpu test_${name}.c flawed.c host_product.c)
  target_link_libraries(test_${name}_cpu PRIVATE harness_cpu)
  target_link_libraries(test_${name}_gpu PRIVATE harness)
  add_cpu_test(${name} "" test_${name}_cpu)
  add_gpu_test(${name} test_${name}_gpu)
endforeach()

add_cpu_test(emulator "" test_emulator)
add_cpu_test(products_in_reverse CPU_GPU_ORDER=reverse test_products_cpu)
add_cpu_test(api_on_turing CPU_GPU_MACHINE=turing test_api_cpu)
add_cpu_test(cases "" sgemm-bench-cpu check --random 0)

add_gpu_test(cases sgemm-bench check --random 300)
find_program(COMPUTE_SANITIZER compute-sanitizer HINTS ${CUDAToolkit_BIN_DIR})
foreach(tool IN ITEMS memcheck racecheck)
  add_gpu_test(${tool} ${CMAKE_CURRENT_SOURCE_DIR}/sanitize_on_gpu $<TARGET_FILE:sgemm-bench>
               ${COMPUTE_SANITIZER} ${tool} $<TARGET_FILE:test_products_gpu>)
endforeach()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB python_tests CONFIGURE_DEPENDS test_*.py)
foreach(path IN LISTS python_tests)
  string(REGEX REPLACE "^.*/test_(.*)\\.py$" "host.\\1" name ${path})
  add_test(NAME ${name} COMMAND Python3::Interpreter ${path})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "RUNGS_BUILD=${PROJECT_BINARY_DIR}"
    ENVIRONMENT_MODIFICATION "PYTHONPATH=path_list_prepend:${PROJECT_SOURCE_DIR}/scripts")
endforeach()
