# What users of release 0.1.0 have must still work. Its files are in an archive, made by:
#   git archive 107031d examples kernels/include 'kernels/ladder/0[1-4]_*' data/deepbench/shapes.csv \
#       'results/*.csv' | xz -9 >tests/release/0.1.0.tar.xz
set(release ${CMAKE_CURRENT_BINARY_DIR}/0.1.0)
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/0.1.0.tar.xz DESTINATION ${release})

foreach(machine IN ITEMS cpu gpu)
  add_examples_test(${machine} release_examples ${release}/examples)
  # With the release's headers too, as a program that was compiled then and is linked now.
  add_examples_test(${machine} release_binaries ${release}/examples ${release}/kernels/include)
  add_python_test(${machine} release_kernels user_copies.py)
endforeach()
