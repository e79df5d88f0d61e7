// Named ranges for Nsight Systems. They cost a test of a pointer unless a profiler is attached.
#pragma once

#include <cusp/detail/config.h>

#if CUSP_HAS_KERNELS && !defined(NVTX_DISABLE)
#  include <nvtx3/nvToolsExt.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

class traced_range {
 public:
#if CUSP_HAS_KERNELS && !defined(NVTX_DISABLE)
  explicit traced_range(const char* name) { nvtxRangePushA(name); }
  ~traced_range() { nvtxRangePop(); }
#else
  explicit traced_range(const char*) {}
  ~traced_range() {}  // A destructor makes a variable of this type count as used.
#endif
  traced_range(const traced_range&) = delete;
  traced_range& operator=(const traced_range&) = delete;
};

CUSP_NAMESPACE_END
