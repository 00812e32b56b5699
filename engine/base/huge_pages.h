// A page fault for each 4 KiB costs more than most work that we then do on the page.
#pragma once

#include <cstddef>

namespace rewrite {

inline constexpr size_t kHugePage = size_t{2} << 20;

/// Asks the system to back the whole huge pages within a fresh block as such. It is free to decline.
void prefer_huge_pages(void* block, size_t bytes);

/// The same for the first megabytes that `malloc` gives from now on. It changes how the whole process allocates, so it
/// is for a `main` to call.
void prefer_huge_heap();

}  // namespace rewrite
