# Finds the CUDA toolkit, and settles which GPUs to compile for.

# The GPUs in this machine, where nvcc knows them all; otherwise Turing to Blackwell.
function(rungs_default_architectures result)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE listing)
  string(REGEX MATCHALL "[0-9]+" known "${listing}")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE listing RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${listing}")
  string(REPLACE "." "" present "${present}")
  set(unknown ${present})
  list(REMOVE_ITEM unknown ${known})

  set(wanted 75 80 86 90 100 120)
  if(status EQUAL 0 AND present AND NOT unknown)
    set(wanted ${present})
    list(REMOVE_DUPLICATES wanted)
    list(SORT wanted COMPARE NATURAL)
  endif()
  set(chosen "")
  foreach(architecture IN LISTS wanted)
    if(architecture IN_LIST known)
      list(APPEND chosen ${architecture}-real)
    endif()
  endforeach()
  # The newest also gets PTX, which the driver can compile for a later GPU.
  list(TRANSFORM chosen REPLACE "-real" "" AT -1)
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

set(architectures_given "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}")
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)
if(NOT architectures_given)
  rungs_default_architectures(architectures)
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPUs to compile for" FORCE)
endif()

# The top rungs need instructions that only the 90a target has, so no form of plain 90 may remain.
if(CMAKE_CUDA_ARCHITECTURES STREQUAL "native")
  rungs_default_architectures(CMAKE_CUDA_ARCHITECTURES)
elseif(CMAKE_CUDA_ARCHITECTURES STREQUAL "all")
  set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES_ALL})
elseif(CMAKE_CUDA_ARCHITECTURES STREQUAL "all-major")
  set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES_ALL_MAJOR})
endif()
if("90" IN_LIST CMAKE_CUDA_ARCHITECTURES OR "90-virtual" IN_LIST CMAKE_CUDA_ARCHITECTURES)
  list(APPEND CMAKE_CUDA_ARCHITECTURES 80-virtual) # no later GPU can run 90a's PTX
endif()
list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90(-real|-virtual)?$" "90a-real")
message(STATUS "Rungs: compiling for ${CMAKE_CUDA_ARCHITECTURES} (set by CMAKE_CUDA_ARCHITECTURES)")
set(RUNGS_CUDA_HEADERS "${CUDAToolkit_INCLUDE_DIRS}" CACHE INTERNAL "For scripts/lint")
