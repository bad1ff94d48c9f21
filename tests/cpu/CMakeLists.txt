# The library and the harness, from their own sources, on a GPU that the CPU emulates.

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_library(cpu_gpu OBJECT context.cpp curand.cpp fiber.cpp graphs.cpp machine.cpp memory.cpp
                           streams.cpp threads.cpp tensor_cores.cpp)
target_include_directories(cpu_gpu BEFORE PUBLIC .)
target_include_directories(cpu_gpu SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(cpu_gpu PUBLIC ${sanitizers} -O1 -g1 -UNDEBUG -fno-strict-aliasing)
target_link_options(cpu_gpu PUBLIC ${sanitizers})
# Under the sanitizers, switching threads and multiplying tiles would be much of the tests' time.
set_source_files_properties(fiber.cpp threads.cpp tensor_cores.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")

# Shared, and bound to itself, so that the drop-in can stand in front of it as of the real one.
add_library(cublas-cpu SHARED cublas.cpp cublas_forms.cpp cublaslt.cpp)
target_include_directories(cublas-cpu PRIVATE .)
target_include_directories(cublas-cpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(cublas-cpu PRIVATE $<TARGET_PROPERTY:cpu_gpu,COMPILE_OPTIONS>)
target_link_options(cublas-cpu PRIVATE ${sanitizers} LINKER:-Bsymbolic-functions)
# It queues its work in the program's streams, so even a program that uses none must link them.
target_link_options(cublas-cpu INTERFACE LINKER:--undefined=cudaStreamSynchronize)

function(rebuild_for_cpu original)
  get_target_property(folder ${original} SOURCE_DIR)
  get_target_property(sources ${original} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
  set(device_code ${sources})
  list(FILTER device_code INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${device_code} PROPERTIES LANGUAGE CXX
    COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/cuda_runtime.h;-Wno-unknown-pragmas")
  add_library(${original}_cpu STATIC ${sources})
  # This folder comes first, so that the headers in its device/ hide the real ones.
  target_include_directories(${original}_cpu PUBLIC . $<TARGET_PROPERTY:${original},INTERFACE_INCLUDE_DIRECTORIES>
                             PRIVATE $<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${original}_cpu PRIVATE $<TARGET_PROPERTY:${original},COMPILE_DEFINITIONS>)
endfunction()

rebuild_for_cpu(rungs)
rebuild_for_cpu(harness)
set_target_properties(cpu_gpu rungs_cpu PROPERTIES POSITION_INDEPENDENT_CODE ON) # for the BLAS shim
target_link_libraries(rungs_cpu PUBLIC cpu_gpu)
target_link_libraries(harness_cpu PUBLIC rungs_cpu cublas-cpu m ${CMAKE_DL_LIBS})

add_executable(sgemm-bench-cpu ${PROJECT_SOURCE_DIR}/bench/commands/main.c)
target_link_libraries(sgemm-bench-cpu PRIVATE harness_cpu)
set_target_properties(sgemm-bench-cpu PROPERTIES ENABLE_EXPORTS ON) # for the files that it loads

add_executable(test_emulator test_emulator.cpp)
target_include_directories(test_emulator PRIVATE . ../support ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(test_emulator PRIVATE cpu_gpu)
