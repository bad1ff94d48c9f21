# Everything but main, so that the tests can link it too.
add_library(harness STATIC
  accuracy_table.c blas.c cases.c check.c common.c contender.c csv.c display.c families.c gate.cu
  gpu.c info.c matrix.cu measure.c names.c once.c options.c output.c problem.c sizes.c stats.c
  stream_check.c sustain.c sweep.c tolerance.c trial.c usage.c verify.c)
target_include_directories(harness PUBLIC . PRIVATE ../kernels)
target_link_libraries(harness PUBLIC rungs CUDA::cudart_static CUDA::cublas CUDA::curand m ${CMAKE_DL_LIBS})

add_executable(sgemm-bench main.c)
target_link_libraries(sgemm-bench PRIVATE harness)
