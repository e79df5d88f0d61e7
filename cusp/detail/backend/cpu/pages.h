// Large host buffers on large pages.
#pragma once

#include <cusp/detail/config.h>

#if __has_include(<sys/mman.h>)
#  include <sys/mman.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// Touching fresh memory 4 KiB at a time can cost more than the work that fills it. This is only a
// hint, so whether it is taken does not matter.
inline void* prefer_huge_pages(void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (bytes >= 2 * huge_page) {
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
    madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / huge_page * huge_page,
            MADV_HUGEPAGE);
  }
#endif
  return memory;
}

CUSP_NAMESPACE_END
