#pragma once

#include "transom/export.h"

namespace transom {

/// The most threads that a CPU operation uses, the caller's included.
TRANSOM_API int num_threads();

/// Sets that limit for the whole process. 0 restores the default: `$TRANSOM_NUM_THREADS`, else the
/// processors that affinity and cgroup limits allow.
TRANSOM_API void set_num_threads(int count);

}  // namespace transom
