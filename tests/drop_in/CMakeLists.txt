# The drop-in's products, on either GPU, and its loading, which needs none.

foreach(name IN ITEMS cpu cpu_with_drop_in gpu)
  string(SUBSTRING ${name} 0 3 machine)
  add_executable(client_${name} client.c)
  target_link_libraries(client_${name} PRIVATE support_${machine})
endforeach()
get_target_property(sources rungs_cublas SOURCES)
list(REMOVE_ITEM sources cublas/create.c) # the emulated cuBLAS has no symbol versions
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/drop_in/)
target_sources(client_cpu_with_drop_in PRIVATE ${sources})
target_include_directories(client_cpu_with_drop_in PRIVATE $<TARGET_PROPERTY:rungs_cublas,INCLUDE_DIRECTORIES>)
target_compile_definitions(client_cpu_with_drop_in PRIVATE _GNU_SOURCE)
add_python_test(cpu drop_in products.py)
add_python_test(gpu drop_in products.py)

foreach(mark IN ITEMS 121 122 131)
  add_library(cublas-${mark} SHARED marked_cublas.c)
  target_compile_definitions(cublas-${mark} PRIVATE MARK=${mark})
  target_include_directories(cublas-${mark} SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  math(EXPR major "${mark} / 10")
  file(CONFIGURE OUTPUT ${mark}.map CONTENT "libcublas.so.${major} { global: *; };\n")
  target_link_options(cublas-${mark} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${mark}.map)
  add_library(extension_${mark} MODULE extension.c)
  target_compile_options(extension_${mark} PRIVATE -O2) # for its tail calls
  target_link_libraries(extension_${mark} PRIVATE cublas-${mark})
endforeach()
add_python_test(host drop_in loading.py)

add_executable(test_overlap test_overlap.c ${PROJECT_SOURCE_DIR}/drop_in/core/overlap.c)
target_include_directories(test_overlap PRIVATE ../support ${PROJECT_SOURCE_DIR}/drop_in)
target_link_libraries(test_overlap PRIVATE harness_cpu)
add_test(NAME host.overlap COMMAND test_overlap)
