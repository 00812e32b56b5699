// Asks for memory ahead of its use.
#pragma once

namespace rewrite {

inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // gcc takes a function that only prefetches to have no effect, and drops the calls to it.
}

}  // namespace rewrite
