#include "engine/base/huge_pages.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <memory>

namespace rewrite {

void prefer_huge_pages(void* block, size_t bytes) {
  if (std::align(kHugePage, kHugePage, block, bytes) != nullptr)
    madvise(block, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

void prefer_huge_heap() {
#ifdef M_MMAP_THRESHOLD
  // The block must come from the heap, and stay there once it is free.
  constexpr int kBytes = 8 * kHugePage;
  mallopt(M_MMAP_THRESHOLD, kBytes + kHugePage);
  mallopt(M_TRIM_THRESHOLD, 2 * kBytes);
  void* block = std::malloc(kBytes);
  if (block == nullptr) return;
  prefer_huge_pages(block, kBytes);
  // What lies before the first huge page is kept, and never touched.
  [[maybe_unused]] static void* volatile skipped;
  skipped = std::realloc(block, kHugePage - reinterpret_cast<uintptr_t>(block) % kHugePage);
#endif
}

}  // namespace rewrite
