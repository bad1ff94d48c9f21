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

foreach(name IN ITEMS arguments cost csv diagnosis exam options shapes sizes stats tolerance workload)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE harness_cpu)
  add_test(NAME host.${name} COMMAND test_${name})
endforeach()
target_include_directories(test_arguments PRIVATE ../kernels)
target_include_directories(test_cost PRIVATE ../kernels)

add_library(support_cpu STATIC flawed.c host_product.c product_pair.c)
add_library(support_gpu STATIC flawed.c host_product.c product_pair.c)
target_link_libraries(support_cpu PUBLIC harness_cpu)
target_link_libraries(support_gpu PUBLIC harness)
foreach(name IN ITEMS api choice families guard plans products sweep verifier workspace)
  foreach(machine IN ITEMS cpu gpu)
    add_executable(test_${name}_${machine} test_${name}.c)
    target_link_libraries(test_${name}_${machine} PRIVATE support_${machine})
  endforeach()
  add_cpu_test(${name} "" test_${name}_cpu)
  add_gpu_test(${name} test_${name}_gpu)
endforeach()
# It calls the kernels' launchers, which librungs.so does not export.
target_sources(test_plans_gpu PRIVATE $<TARGET_OBJECTS:rungs>)
target_include_directories(test_plans_gpu PRIVATE ../kernels)
target_include_directories(test_plans_cpu PRIVATE ../kernels)
add_subdirectory(unguarded)

add_cpu_test(emulator "" test_emulator)
add_cpu_test(products_in_reverse CPU_GPU_ORDER=reverse test_products_cpu)
add_cpu_test(plans_in_reverse CPU_GPU_ORDER=reverse test_plans_cpu)
add_cpu_test(guard_in_reverse CPU_GPU_ORDER=reverse test_guard_cpu)
add_cpu_test(choice_on_turing CPU_GPU_MACHINE=turing test_choice_cpu)
add_cpu_test(choice_with_slow_fp64 CPU_GPU_MACHINE=slow-fp64 test_choice_cpu)
add_cpu_test(api_on_turing CPU_GPU_MACHINE=turing test_api_cpu)
add_cpu_test(cases "" sgemm-bench-cpu check --random 0)

add_executable(test_rms_gpu test_rms.c)
target_link_libraries(test_rms_gpu PRIVATE harness)
add_gpu_test(rms test_rms_gpu)
add_gpu_test(cases sgemm-bench check --random 300)
add_gpu_test(hard_cases sgemm-bench check --random 300 --input all
             --kernels fp64-mma,split-fp16,stream-k,sliced,medium-k,auto-fast)
find_program(COMPUTE_SANITIZER compute-sanitizer HINTS ${CUDAToolkit_BIN_DIR})
foreach(tool IN ITEMS memcheck racecheck)
  add_gpu_test(${tool} ${CMAKE_CURRENT_SOURCE_DIR}/sanitize_on_gpu $<TARGET_FILE:sgemm-bench>
               ${COMPUTE_SANITIZER} ${tool} $<TARGET_FILE:test_products_gpu>)
  add_gpu_test(${tool}_of_plans ${CMAKE_CURRENT_SOURCE_DIR}/sanitize_on_gpu $<TARGET_FILE:sgemm-bench>
               ${COMPUTE_SANITIZER} ${tool} $<TARGET_FILE:test_plans_gpu>)
endforeach()
add_gpu_test(memcheck_of_guard ${CMAKE_CURRENT_SOURCE_DIR}/sanitize_on_gpu $<TARGET_FILE:sgemm-bench>
             ${COMPUTE_SANITIZER} memcheck $<TARGET_FILE:test_guard_gpu>)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB python_tests CONFIGURE_DEPENDS test_*.py)
foreach(path IN LISTS python_tests)
  string(REGEX REPLACE "^.*/test_(.*)\\.py$" "host.\\1" name ${path})
  add_test(NAME ${name} COMMAND Python3::Interpreter ${path})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "RUNGS_BUILD=${PROJECT_BINARY_DIR}"
    ENVIRONMENT_MODIFICATION "PYTHONPATH=path_list_prepend:${PROJECT_SOURCE_DIR}/scripts")
endforeach()

add_cpu_test(own_kernels "" Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/own_kernels.py cpu)
add_gpu_test(own_kernels Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/own_kernels.py gpu)
list(JOIN CUDAToolkit_INCLUDE_DIRS ":" headers)
set_tests_properties(cpu.own_kernels gpu.own_kernels PROPERTIES
  ENVIRONMENT "RUNGS_BUILD=${PROJECT_BINARY_DIR};RUNGS_CUDA_HEADERS=${headers}")
