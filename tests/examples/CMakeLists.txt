# add_examples_test(MACHINE NAME SOURCES [HEADERS]): builds the examples in the folder SOURCES, with
# the folder HEADERS in place of kernels/include if it is given, and runs them.
function(add_examples_test machine name sources)
  set(programs ${CMAKE_CURRENT_BINARY_DIR}/${name}_${machine})
  foreach(example IN ITEMS layouts matrix_vector random_product)
    set(target ${name}_${example}_${machine})
    add_executable(${target} ${sources}/${example}.c)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${example} RUNTIME_OUTPUT_DIRECTORY ${programs})
    target_include_directories(${target} BEFORE PRIVATE ${ARGN})
    if(machine STREQUAL cpu)
      target_link_libraries(${target} PRIVATE rungs_cpu cpu_gpu m)
    else()
      target_link_libraries(${target} PRIVATE rungs CUDA::curand)
    endif()
  endforeach()
  add_python_test(${machine} ${name} ../examples/examples.py ${sources} ${programs})
endfunction()

add_examples_test(cpu examples ${PROJECT_SOURCE_DIR}/examples)
# examples/CMakeLists.txt has built these already.
add_python_test(gpu examples examples.py ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)
