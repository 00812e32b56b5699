#include "engine/base/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace rewrite {

void prefer_huge_pages(void* block, size_t bytes) {
  if (std::align(kHugePage, kHugePage, block, bytes) != nullptr)
    madvise(block, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

}  // namespace rewrite
