# The reference BLAS testers, with Rungs preloaded in place of their SGEMM and SGEMV.

foreach(machine IN ITEMS cpu gpu)
  add_library(blas_shim_${machine} MODULE shim.c)
endforeach()
# The emulator's objects reach only a target that names it.
target_link_libraries(blas_shim_cpu PRIVATE rungs_cpu cpu_gpu)
target_link_libraries(blas_shim_gpu PRIVATE rungs)

add_python_test(cpu blas conformance.py)
add_python_test(gpu blas conformance.py)
set_tests_properties(cpu.blas PROPERTIES SKIP_RETURN_CODE 3) # with no testers
