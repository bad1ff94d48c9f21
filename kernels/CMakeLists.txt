# Each file ladder/NN_id.cu is a kernel, and the numbers give their order.
file(GLOB ladder CONFIGURE_DEPENDS ladder/*.cu)
set(entries "")
foreach(path IN LISTS ladder)
  cmake_path(GET path FILENAME file)
  if(NOT file MATCHES "^[0-9][0-9]_([a-z0-9_]+)\\.cu$")
    message(FATAL_ERROR "kernels/ladder/${file}: name it like 10_my_kernel.cu, in lower case")
  endif()
  string(APPEND entries " X(${CMAKE_MATCH_1})")
endforeach()
file(CONFIGURE OUTPUT kernel_list.h CONTENT "#define RUNGS_KERNELS(X)${entries}\n")

add_library(rungs SHARED arguments.c choice.c gpu_query.c last_error.c pieces.c registry.c rungs.c scale.cu
                         cost/medium_k.c cost/sliced.c cost/streaming.c cost/terms.c cost/tiles.c
                         shaped/matrix_vector.cu shaped/medium_k.cu shaped/short_k.cu shaped/sliced.cu
                         shaped/slices.cu shaped/stream_k.cu
                         split/pack.cu split/repair.cu workspace.c ${ladder})
target_include_directories(rungs PUBLIC include PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(rungs PRIVATE RUNGS_VERSION="${PROJECT_VERSION}")
target_link_libraries(rungs PRIVATE CUDA::cudart_static m)
set_target_properties(rungs PROPERTIES C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
if(NOT RUNGS_ALLOW_SPILLS)
  target_compile_options(rungs PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills$<COMMA>--warning-as-error>)
endif()
