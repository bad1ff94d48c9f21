# It holds all of librungs, so that LD_PRELOAD needs one file. It does not link cuBLAS, but finds
# the one that the program has loaded.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
add_library(rungs_cublas SHARED ${sources} ../kernels/api/cuda_context.c)
target_include_directories(rungs_cublas PRIVATE . ../kernels)
target_link_libraries(rungs_cublas PRIVATE rungs_static ${CMAKE_DL_LIBS})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(rungs_cublas PRIVATE LINKER:--version-script=${exports},--exclude-libs,ALL,--no-undefined)
set_target_properties(rungs_cublas PROPERTIES LINK_DEPENDS ${exports} C_VISIBILITY_PRESET hidden)
target_compile_definitions(rungs_cublas PRIVATE _GNU_SOURCE)
