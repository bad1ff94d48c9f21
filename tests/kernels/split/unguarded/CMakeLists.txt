# The guard's test once more, on a library whose guard is switched off, where it must fail.

set(kernels ${PROJECT_SOURCE_DIR}/kernels)
add_library(unguarded_cpu OBJECT pack_on_cpu.cpp)
target_link_libraries(unguarded_cpu PUBLIC rungs_cpu)
target_compile_options(unguarded_cpu PRIVATE -Wno-unknown-pragmas)

add_library(unguarded_gpu OBJECT ${kernels}/split/pack.cu)
target_link_libraries(unguarded_gpu INTERFACE
  "$<FILTER:$<TARGET_OBJECTS:rungs>,EXCLUDE,/pack\\.cu\\.o$>")

foreach(machine IN ITEMS cpu gpu)
  target_compile_definitions(unguarded_${machine} PRIVATE RUNGS_WITHOUT_GUARD)
  target_include_directories(unguarded_${machine} PRIVATE ${kernels} ${kernels}/include)
  add_executable(test_unguarded_${machine} ../test_guard.c)
  target_link_libraries(test_unguarded_${machine} PRIVATE unguarded_${machine} support_${machine})
endforeach()
add_cpu_test(unguarded_fails "" test_unguarded_cpu)
add_gpu_test(unguarded_fails test_unguarded_gpu)
set_tests_properties(cpu.unguarded_fails gpu.unguarded_fails PROPERTIES
  PASS_REGULAR_EXPRESSION "wrong.*outlier.*expectations, [1-9][0-9]* failed")
target_include_directories(unguarded_cpu BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/tests/cpu)
