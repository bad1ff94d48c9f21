/* What Linux shows of NVIDIA's cards and driver. CUDA's own errors are the same for some drivers
 * that are broken as for a machine that has no GPU. */
#pragma once
#include "core/common.h"

/* `devices` is a folder laid out like /sys/bus/pci/devices. */
bool lists_nvidia_gpu(const char *devices);

bool has_nvidia_gpu(void);

/* NULL if the driver's library is not installed. Otherwise, why CUDA may be unable to use it. */
const char *driver_library_fault(void);
