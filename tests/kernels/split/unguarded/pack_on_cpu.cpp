// CMake gives a file one language in each folder, and here pack.cu's is CUDA.
#include <cuda_runtime.h>

#include "split/pack.cu" // NOLINT(bugprone-suspicious-include)
