# DeepBench's shapes go inside the program, as the numbers of an array.
set(deepbench ${CMAKE_CURRENT_SOURCE_DIR}/../data/deepbench/shapes.csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${deepbench})
file(READ ${deepbench} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
string(REPLACE "0x0d," "" bytes ${bytes}) # from a checkout with CRLF
file(CONFIGURE OUTPUT deepbench_bytes.h CONTENT "${bytes}\n")

# Everything but main, so that the tests can link it too.
file(GLOB sources CONFIGURE_DEPENDS */*.c */*.cu)
list(FILTER sources EXCLUDE REGEX "/plugin/[^/]*$|/commands/main\\.c$")
add_library(harness STATIC ${sources})
target_include_directories(harness PUBLIC . ../kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(harness PUBLIC rungs CUDA::cublas CUDA::cublasLt CUDA::curand m ${CMAKE_DL_LIBS})

add_executable(sgemm-bench commands/main.c)
target_link_libraries(sgemm-bench PRIVATE harness)

# What scripts/compile links a user's file with. The library's objects are for a file that began as
# a copy of one of its kernels.
add_library(rungs_plugin STATIC plugin/intercept.c plugin/launches.c $<TARGET_OBJECTS:rungs>)
target_include_directories(rungs_plugin SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(rungs_plugin PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
add_dependencies(sgemm-bench rungs_plugin)

# And what it links the file with for the CPU, in place of CUDA's runtime. A copy of split-mma needs
# these two kernels as PTX that the interpreter can read.
file(GLOB interpreter CONFIGURE_DEPENDS ptx/*/*.c)
add_library(rungs_interpreter STATIC ${interpreter} core/common.c diagnosis/diagnosis.c
                                     ../kernels/split/pack.cu ../kernels/split/repair.cu)
target_include_directories(rungs_interpreter PRIVATE . ../kernels ../kernels/include)
target_include_directories(rungs_interpreter SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(rungs_interpreter PRIVATE $<$<COMPILE_LANGUAGE:C>:-O3 -ffp-contract=off -frounding-math>
                       $<$<COMPILE_LANGUAGE:CUDA>:--no-compress>)
set_target_properties(rungs_interpreter PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                      CUDA_ARCHITECTURES 80-virtual)
add_dependencies(sgemm-bench rungs_interpreter)

# And how it calls nvcc, a word to a line.
set(nvcc ${CMAKE_CUDA_COMPILER})
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
if(architectures STREQUAL "90a-real;80-virtual")
  set(architectures 90a-real) # a user's file may be for Hopper alone
endif()
foreach(architecture IN LISTS architectures)
  string(REGEX REPLACE "-.*" "" number ${architecture})
  if(NOT architecture MATCHES "-virtual$")
    list(APPEND nvcc -gencode=arch=compute_${number},code=sm_${number})
  endif()
  if(NOT architecture MATCHES "-real$")
    list(APPEND nvcc -gencode=arch=compute_${number},code=compute_${number})
  endif()
endforeach()
list(JOIN nvcc "\n" words)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/nvcc-command.txt CONTENT "${words}\n")
